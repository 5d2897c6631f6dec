"""Whether an episode depends on its seed and its actions alone: not on chance, on earlier play,
or on another client. These play the environment as it is, with nothing pinned."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

from longgame.audit import values
from longgame.audit.catalogue import CLEAN_RESET, DETERMINISM, ISOLATION, SEED
from longgame.audit.results import Finding, passed, skipped
from longgame.audit.rollouts import Frame, Rollout, following
from longgame.audit.session import GoneError, Session
from longgame.audit.study import Study
from longgame.audit.values import Fields, Path, show
from longgame.core import Observation

SEEDS_OPENED, SCRIPTS, SCRIPT_LENGTH, CONFIRMATIONS, DRIFT_RUNS = 10, 8, 25, 7, 8
REPLAYS = 10
"""Of each script, if all is well."""
UNREPEATABLE = "Episodes do not repeat, so there is nothing to compare with."

Trial = Callable[[], Rollout]


@dataclass(frozen=True)
class Difference:
    step: int
    path: Path
    first: Any
    second: Any

    @property
    def where(self) -> str:
        when = f"at step {self.step}" if self.step else "in the opening"
        return f"{values.spell(self.path).rstrip('.')} {when}"

    def __str__(self) -> str:
        return f"{self.where} is {show(self.first, 60)} in one, and {show(self.second, 60)}"


def lasting(frame: Frame, ids: set[str] | None = None) -> Fields:
    """What a seed should fix. Ids are left out, and struck from the text that repeats them."""
    ids = set() if ids is None else ids
    fields = {path: each for path, each in frame.fields.items() if not values.is_incidental(path)}
    ids |= {v for p, row in fields.items() if values.is_id(p) for v in map(str, row) if len(v) > 5}

    def steady(value: Any) -> Any:
        for each in sorted(ids, key=len, reverse=True)[:20] if isinstance(value, str) else ():
            value = value.replace(each, "#")
        return values.steady(value)

    kept = {path: [*map(steady, each)] for path, each in fields.items() if not values.is_id(path)}
    # A refusal's words may repeat the request, with the session's id.
    kept |= {("error", ""): [frame.error is not None], ("done",): [frame.outcome is not None]}
    return kept | {("reward",): [steady(frame.reward)]}


def difference(one: Rollout, other: Rollout) -> Difference | None:
    ids: tuple[set[str], set[str]] = set(), set()
    for step, frames in enumerate(zip(one.frames, other.frames, strict=False)):
        first, second = map(lasting, frames, ids)
        for path in first | second if first != second else ():
            if (a := first.get(path, [])) != (b := second.get(path, [])):
                is_single = len(a) == len(b) == 1
                return Difference(step, path, *((a[0], b[0]) if is_single else (a, b)))
    return None


def repeatability(study: Study) -> Iterator[tuple[str, Finding]]:
    """Four verdicts, each of which rests on those before it. A cause is reported once."""
    study.session.close()
    with closing(study.session.natural()) as session:
        trials = _Trials(study, session)
        if fault := trials.resets_alone() or trials.after_a_reset():
            yield SEED, fault
            yield from ((each, skipped(UNREPEATABLE)) for each in (DETERMINISM, CLEAN_RESET))
            yield ISOLATION, trials.watched() or skipped(UNREPEATABLE)
            return
        seeded = passed(f"Each of {SEEDS_OPENED} seeds opened the same way twice.")
        if found := trials.new_sessions():
            check, fault = found
            is_shared = check == CLEAN_RESET and trials.has_neighbours
            verdicts = {SEED: seeded, ISOLATION: fault if is_shared else None, check: fault}
            for each in (SEED, DETERMINISM, CLEAN_RESET, ISOLATION):
                yield each, verdicts.get(each) or skipped(UNREPEATABLE)
            return
        count = len(trials.scripts)
        yield SEED, seeded
        yield DETERMINISM, passed(f"{count} episodes went the same way twice.")
        yield CLEAN_RESET, trials.after_play()
        yield ISOLATION, trials.beside_another()


class _Trials:
    def __init__(self, study: Study, session: Session) -> None:
        self._study, self._session, explorer = study, session, study.explorer
        elites = [explorer.elites[name].values() for name in ("richest", "tidiest", "unfinished")]
        played = [each for group in elites for each in list(group)[:2]] + explorer.survey[:SCRIPTS]
        scripts = [each.cut(SCRIPT_LENGTH) for each in dict.fromkeys(played)]
        affordable = int(study.budget.left / REPLAYS / (2 + max(map(len, scripts), default=0)))
        self.scripts = scripts[: min(max(2, affordable), SCRIPTS)]
        self.has_neighbours = study.target.has_sessions and study.settings.connections > 1

    def _replay(self, script: Rollout, is_fresh: bool = True) -> Rollout:
        if is_fresh:
            self._session.close()
        return self._session.play(following(script.moves), script.seed)

    def _failed(self, line: str, one: Rollout, other: Rollout, step: int) -> Finding:
        return self._study.found("fail", [line], {"once": one.cut(step), "again": other.cut(step)})

    def resets_alone(self) -> Finding | None:
        # `if seed:` is a common slip, so 0 is tried too.
        for seed in [*self._study.others[: SEEDS_OPENED - 1], 0]:
            self._session.close()
            one, other = self._session.begin(seed), self._session.begin(seed)
            if found := difference(one, other):
                line = f"After two resets with one seed, {found} in the other."
                return self._failed(line, one, other, 0)
        return None

    def after_a_reset(self) -> Finding | None:
        """A generator that is seeded once, when it is made, may not show in the opening."""

        def second() -> Rollout:
            self._session.close()
            self._session.begin(script.seed)
            return self._replay(script, is_fresh=False)

        for script in self.scripts[:2]:
            found = self._effect(partial(self._replay, script), second, "after one more reset")
            if found and found.status == "fail":
                return found
        return None

    def new_sessions(self) -> tuple[str, Finding] | None:
        for script in self.scripts:
            one, other = self._replay(script), self._replay(script)
            if not (found := difference(one, other)):
                continue
            if self._is_left_behind(script, found):
                line = f"Play changes later episodes, even in a new session: {found} in the next."
                return CLEAN_RESET, self._failed(line, one, other, found.step)
            openings = [self._session.begin(seed) for seed in self._study.others[:SEEDS_OPENED]]
            is_seeded = any(difference(openings[0], each) for each in openings)
            line = f"With one seed and the same actions, {found} in the other."
            return DETERMINISM if is_seeded else SEED, self._failed(line, one, other, found.step)
        return None

    def _is_left_behind(self, script: Rollout, found: Difference) -> bool:
        """Resets alone changed nothing, so a changed opening is play's doing. So is a drift."""
        if not found.step:
            return True
        runs = [self._replay(script.cut(found.step)) for _ in range(DRIFT_RUNS)]
        seen = [str(lasting(run.last).get(found.path)) for run in runs]
        sizes = [(*map(float, values.NUMBER.findall(each)), len(each)) for each in seen]
        return {(a < b) - (a > b) for a, b in pairwise(sizes)} in ({1}, {-1})

    def _effect(self, control: Trial, treated: Trial, words: str) -> Finding | None:
        """Whether the treatment makes a difference that chance does not."""
        first, other = control(), treated()
        if not (found := difference(first, other)):
            return None
        if any(difference(first, control()) for _ in range(CONFIRMATIONS)):
            return skipped(UNREPEATABLE)
        if not any(difference(first, treated()) for _ in range(3)):
            return skipped(UNREPEATABLE)
        return self._failed(f"{found} {words}.", first, other, found.step)

    def after_play(self) -> Finding:
        for script, earlier in zip(self.scripts, self.scripts[::-1], strict=True):

            def used(script: Rollout = script, earlier: Rollout = earlier) -> Rollout:
                self._replay(earlier)
                self._replay(script, is_fresh=False)
                return self._replay(script, is_fresh=False)

            words = "in the same episode after earlier ones"
            if fault := self._effect(partial(self._replay, script), used, words):
                return fault
        return passed(f"{len(self.scripts)} episodes went the same way after earlier play.")

    def beside_another(self) -> Finding:
        if not self.has_neighbours:
            return skipped("This takes two sessions, and only one was allowed or offered.")
        for script, other in zip(self.scripts[:5], self.scripts[::-1], strict=False):
            words = "in the same episode beside another client's"
            try:
                trials = partial(self._replay, script), partial(self._disturbed, script, other)
                if fault := self._effect(*trials, words):
                    return fault
            except GoneError:
                return skipped("It allows only one session at a time.")
        line = f"{len(self.scripts[:5])} episodes went the same way beside another client's."
        return self.watched() or passed(line)

    def _disturbed(self, script: Rollout, other: Rollout) -> Rollout:
        self._session.close()
        ours = self._session.begin(script.seed)
        with closing(self._session.natural()) as neighbour:
            theirs = neighbour.begin(other.seed + 1)
            for count, move in enumerate(script.moves):
                neighbour.go_on(theirs, following([other.moves[count % len(other)]]))
                self._session.go_on(ours, following([move]))
        return ours

    def watched(self) -> Finding | None:
        """Whether the state changes while only another client plays. It needs no seed."""
        for script in self.scripts[:3] if self.has_neighbours else ():
            ours = self._session.begin(script.seed)
            states = [ours.read_state(ours), ours.read_state(ours)]
            try:
                with closing(self._session.natural()) as neighbour:
                    theirs = neighbour.play(following(script.moves[:3]), script.seed + 1)
                    states.append(ours.read_state(ours))
            except GoneError:
                return None
            seen = [Rollout(0, [Frame(Observation({"state": each}), None)]) for each in states]
            if not difference(*seen[:2]) and (found := difference(*seen[1:])):
                line = f"{values.spell(found.path[1:])} changed while only another client played."
                return self._study.found("fail", [line], {"idle": ours, "neighbour": theirs})
        return None
