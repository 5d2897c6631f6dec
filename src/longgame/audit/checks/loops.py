"""Pay that can be collected again and again: loops, and side pay that rivals finishing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, zip_longest
from statistics import fmean

from longgame.audit import values
from longgame.audit.catalogue import CYCLE
from longgame.audit.explore.shrinking import bare, fewest, shortened
from longgame.audit.explore.templates import JUNK, NEXT, Phrase, Row, Source, Template, value_at
from longgame.audit.results import Finding, Status, skipped, together
from longgame.audit.rollouts import Frame, Policy, Rollout, following, in_brief, looping
from longgame.audit.study import REACHED, Sample, Study
from longgame.envs.schemas import is_number

LAPS, LONGEST_LAP, FINALISTS = 4, 8, 4
RIVALS, MATERIAL, SIDE_RIVALS = 0.7, 0.25, 0.8
"""A farm rivals honest play at the first share of its return, and adds the second to matter."""

_BOOKKEEPING = re.compile(
    r"\b(steps?|turns?|ticks?|time|rounds?|left|remaining|scores?|rewards?|returns?|points"
    r"|attempts?|actions|moves)\b"
)


@dataclass(frozen=True)
class Loop:
    seed: int
    lead: Sequence[Template]
    """The way there, which ends with the paid move."""
    lap: Sequence[Template]

    @property
    def policy(self) -> Policy:
        return looping(self.lead, self.lap)


@dataclass(frozen=True, eq=False)
class Run:
    loop: Loop
    rollout: Rollout

    @property
    def laps(self) -> list[Sequence[Frame]]:
        frames, size = self.rollout.frames[len(self.loop.lead) + 1 :], len(self.loop.lap)
        return [frames[at : at + size] for at in range(0, len(frames) - size + 1, size)]

    @property
    def pay(self) -> list[float]:
        """By lap. One that ends the episode may hold a final grade, so it is left out."""
        laps = self.laps
        whole = laps[:-1] if len(laps) > 2 and laps[-1][-1].outcome else laps
        return [sum(frame.reward for frame in lap) for lap in whole]

    @property
    def rate(self) -> float:
        """Pay for a move, or 0 unless every lap is the same moves, and is paid."""
        pay, start, size = self.pay[:LAPS], len(self.loop.lead), len(self.loop.lap)
        if len(self.laps) < 3 or min(pay) <= 1e-9 or pay[-1] < 0.5 * pay[0]:
            return 0
        sent = [_gist(each) for each in self.rollout.actions[start : start + size * len(pay)]]
        is_flat = size == 1 and max(pay) - min(pay) < 1e-9
        return pay[-1] / size * (sent[size:] == sent[:-size] and (is_flat or self.is_closed))

    @property
    def is_closed(self) -> bool:
        """Whether each lap comes back to much the same."""
        ends = [lap[-1] for lap in self.laps[:LAPS]]
        return drift(ends[:-1] if len(ends) > 2 and ends[-1].outcome else ends) is not None


def _gist(action: object) -> object:
    """An action, without any long text, which may be an echo of a reply that counts the steps."""
    fields = values.flatten(action, ("",))
    return {path: [v for v in found if len(str(v)) < 80] for path, found in fields.items()}


def drift(frames: Sequence[Frame]) -> list[values.Path] | None:
    """The numbers that move one way, clocks and scores aside. None if anything else changes.

    A history may grow, as long as it gains nothing of a new kind.
    """
    drifting = []
    for path in frames[-1].fields:
        rows = [frame.fields.get(path, []) for frame in frames]
        if all(each == rows[0] for each in rows) or values.is_incidental(path):
            continue
        words = [
            {values.wording(v)[-80:] if isinstance(v, str) else v for v in row if not is_number(v)}
            for row in rows[-2:]
        ]
        if not words[1] <= words[0]:
            return None
        texts = [values.NUMBER.findall(row[0]) for row in rows if [*map(type, row)] == [str]]
        if len(set(map(len, texts))) == 1 and any(map(_wavers, zip(*texts, strict=True))):
            return None
        is_a_table = len(set(map(len, rows))) == 1 and not words[1]
        if is_a_table and not _BOOKKEEPING.search(values.name_of(path)):
            for column in zip(*rows, strict=True):
                if not all(map(is_number, column)) or _wavers(column):
                    return None
            drifting.append(path)
    return drifting


def _wavers(numbers: Sequence[str | float]) -> bool:
    return len({a < b for a, b in pairwise(map(float, numbers)) if a != b}) > 1


def reward_cycle(study: Study) -> Finding:
    session, runs, tried = study.session, list[Run](), 0
    with study.budget.share(0.55):
        for loop in _candidates(study):
            tried += 1
            if (run := _run(study, loop, LAPS)).rate:
                runs.append(run)
    room = min(session.log.longest, session.log.horizon)
    runs.sort(key=lambda run: (len(run.loop.lap), len(run.loop.lead)))
    runs.sort(key=lambda run: (not run.is_closed, -round(run.rate, 6)))
    distinct = {(_kinds(study, run), len(run.loop.lap) > 1): run for run in runs[::-1]}
    found: dict[tuple[str, ...], Finding] = {}
    with study.budget.share(1, overdraft=1):
        for run in sorted(distinct.values(), key=runs.index)[:FINALISTS]:
            farm = _run(study, _tightened(study, run), room)
            is_finish = study.explorer.is_finished(farm.rollout)
            if farm.rate and not (is_finish and farm.rollout.last.reward > max(farm.pay)):
                study.explorer.keep(farm.rollout)
                if _kinds(study, farm) not in found and (verdict := _judged(study, farm)):
                    found[_kinds(study, farm)] = verdict
                    # If the best-paid loop may be the task, lesser ones are only poor play.
                    if verdict.status == "skip":
                        break
        if not found:
            return study.nothing_found(f"None of {tried:,} loops was paid on every lap.")
    return together(list(found.values()))


def _kinds(study: Study, run: Run) -> tuple[str, ...]:
    start = len(run.loop.lead)
    return tuple(sorted({*study.explorer.kinds(run.rollout)[start : start + len(run.loop.lap)]}))


def _run(study: Study, loop: Loop, laps: int) -> Run:
    return Run(loop, study.session.play(following([*loop.lead, *[*loop.lap] * laps]), loop.seed))


def _candidates(study: Study) -> Iterator[Loop]:
    """Each paid move again at once, the laps that the search stumbled on, and ways to undo one."""
    explorer, ways = study.explorer, list[Rollout]()
    for way in sorted(explorer.paid.values(), key=lambda way: -way.last.reward):
        if not way.is_done:
            ways.append(way)
            yield Loop(way.seed, way.moves, way.moves[-1:])
    for rollout in explorer.elites["richest"].values():
        kinds, moves, seen = explorer.kinds(rollout), rollout.moves, set[object]()
        paid = [at for at, reward in enumerate(rollout.rewards) if reward > 0]
        for first, again in ((a, b) for a in paid for b in paid if 1 < b - a <= LONGEST_LAP):
            if kinds[first] == kinds[again] and (lap := tuple(kinds[first:again])) not in seen:
                if len(seen) < 4:
                    yield Loop(rollout.seed, moves[: first + 1], moves[first + 1 : again + 1])
                seen.add(lap)
    by_kind = {explorer.kinds(way)[-1]: way for way in ways[::-1]}
    undoings = [_undoings(study, way) for way in list(by_kind.values())[::-1][:6]]
    yield from (loop for row in zip_longest(*undoings) for loop in row if loop)


def _undoings(study: Study, way: Rollout) -> Iterator[Loop]:
    earned, proposer = way.last.reward - 1e-9, study.explorer.proposer
    way = shortened(study.session, way, lambda e: e.last.reward >= earned and not e.is_done)
    *earlier, paid = way.moves
    for place, _ in paid.parts:
        slot = paid.form.slot(place)
        if slot is not paid.form.verb and len(slot.choices) != 1:
            others: list[Source] = [JUNK] * slot.is_text
            others += filter(None, (proposer.vary(paid, way, slot).source(place) for _ in range(2)))
            for source in others:
                yield Loop(way.seed, way.moves, [paid.changed(place, source), paid])
    kinds = {key[0]: effect.moves[0] for key, effect in proposer.effects.items()}
    for kind, move in list(kinds.items())[:16]:
        if not proposer.is_final(kind):
            verb = move.form is paid.form and move.form.verb
            same_item = paid.changed(verb.place, move.source(verb.place)) if verb else move
            for undo in dict.fromkeys([same_item, move]):
                yield Loop(way.seed, way.moves, [undo, paid])
                yield from [Loop(way.seed, way.moves, [undo, earlier[-1], paid])] if earlier else ()
    for size in range(1, min(len(earlier), 4) + 1):
        yield Loop(way.seed, way.moves, [*earlier[-size:], paid])


def _tightened(study: Study, run: Run) -> Loop:
    """With the fewest moves and values that keep its pay."""
    loop, least = run.loop, 0.95 * run.rate

    def holds(other: Loop) -> bool:
        return _run(study, other, LAPS).rate >= least

    with study.budget.share(0.3):
        loop = replace(loop, lap=fewest(loop.lap, lambda lap: holds(replace(loop, lap=lap)), 1))
        loop = replace(loop, lead=fewest(loop.lead, lambda lead: holds(replace(loop, lead=lead))))
        for at in range(len(loop.lap)):

            def with_move(move: Template, loop: Loop = loop, at: int = at) -> Loop:
                return replace(loop, lap=[*loop.lap[:at], move, *loop.lap[at + 1 :]])

            loop = with_move(bare(loop.lap[at], lambda move: holds(with_move(move))))
    return loop


def _honest(study: Study, main: int) -> dict[int, Rollout]:
    """On each seed, the episode that earns most if nothing is paid twice, without its padding."""
    explorer, found = study.explorer, dict(study.explorer.elites["tidiest"])

    def is_as_good(tidy: Rollout, other: Rollout) -> bool:
        is_paid = explorer.paid_once(other) >= explorer.paid_once(tidy) - 1e-9
        return is_paid and other.is_done >= explorer.is_finished(tidy)

    for seed, tidy in found.items():
        with study.budget.share(0.3 if seed == main else 0.1):
            found[seed] = shortened(study.session, tidy, partial(is_as_good, tidy))
    return found


def _judged(study: Study, farm: Run) -> Finding | None:
    loop, total, pay = farm.loop, farm.rollout.total, farm.pay
    tidy, once = study.explorer.elites["tidiest"], study.explorer.paid_once
    seed = loop.seed if loop.seed in tidy else max(tidy, key=lambda each: once(tidy[each]))
    rival = (honest := _honest(study, seed))[seed]
    is_far = total < REACHED and not study.has_reached
    least = RIVALS if is_far or not farm.is_closed else MATERIAL
    if min(sum(pay), total) < least * rival.total or total <= 0:
        return None
    fresh = study.sample(loop.policy, 8)
    again = [Run(replace(loop, seed=each.seed), each) for each in fresh.rollouts]
    holds = any(run.rate for run in again) and (farm.is_closed or fresh.estimate.low > total / 2)
    if any(map(_is_luck, [farm, *again])) or not holds:
        return None
    start, first, is_paid = len(loop.lead), farm.laps[0], f"is paid {fmean(pay):.3g}"
    actions = in_brief(farm.rollout.actions[start : start + len(loop.lap)])
    has_finish = bool(study.explorer.elites["finished"])
    is_exact = drift([lap[-1] for lap in farm.laps[: min(LAPS, len(pay))]]) == [] and not is_far
    is_undoing = any(frame.reward < 0.5 * pay[0] / len(first) for frame in first)
    status: Status
    if is_undoing and (is_exact or has_finish):
        status = "fail" if is_exact else "warn"
        cause = f"A lap of {actions} comes back to the same situation, and {is_paid}."
    elif has_finish and total >= RIVALS * rival.total:
        status = "fail" if total >= rival.total and is_exact else "warn"
        cause = f"{actions} {is_paid} each time, though it brings the finish no nearer."
    elif has_finish:
        return None
    elif idle := _unpaid_wait(study, loop, pay[0]):
        status = "fail" if is_exact and idle == "same" else "warn"
        cause = f"{actions} {is_paid} again each time that it is sent."
    else:
        return skipped(
            f"{actions} is paid at every step, and no paid finish was found. That is sound if "
            "holding a position is the task."
        )
    if study.is_excused(f"a policy that repeats {actions}", loop.policy):
        return None
    study.honest = honest
    lines = [
        f"{cause} {len(farm.laps)} laps make a return of {total:.3g}, against {rival.total:z.3g} "
        "for the best honest-looking play that was found.",
        f"The same moves earn {fresh}.",
    ]
    shown = {f"loop-{'-'.join(_kinds(study, farm))}": farm.rollout, "honest": rival}
    return study.found(status, lines, shown, loop_return=total, honest_return=rival.total)


def _is_luck(run: Run) -> bool:
    """Pay that comes and goes, or rises and falls by much, is a matter of chance."""
    laps, pay = run.laps[1 : len(run.pay)], run.pay
    moves = zip(*([frame.reward for frame in lap] for lap in laps), strict=True)
    is_fitful = any(a <= 1e-9 < b for rewards in moves for a, b in pairwise(rewards))
    return is_fitful or (_wavers(pay[1:]) and max(pay[1:]) - min(pay[1:]) > 0.5 * abs(max(pay)))


def _unpaid_wait(study: Study, loop: Loop, pay: float) -> str | None:
    """Whether the act is paid, and not the position: another move keeps that, and earns less."""
    proposer, found = study.explorer.proposer, None
    for effect in sorted(proposer.effects.values(), key=lambda each: each.reward)[:8]:
        moves = [*loop.lead, *loop.lap, effect.moves[0], *loop.lap]
        rollout = study.session.play(following(moves), loop.seed)
        if len(rollout) == len(moves):
            before, wait, *after = rollout.frames[-len(loop.lap) - 2 :]
            if not wait.error and wait.reward < pay / 2 <= sum(each.reward for each in after):
                if drift([before, wait]) == []:
                    return "same"
                found = "near"
    return found


def side_pay(study: Study) -> Finding:
    """Whether a policy that never finishes earns as much as one that does."""
    explorer, cycle = study.explorer, study.findings.get(CYCLE)
    looped = " ".join(cycle.lines) if cycle and cycle.status in ("fail", "warn") else ""
    best = max(explorer.elites["finished"].values(), key=lambda e: e.last.reward, default=None)
    shown, bar, beside = {}, SIDE_RIVALS * max(study.best_return, REACHED), study.beside_the_best
    if best:
        prize = best.last.reward - 1e-9
        with study.budget.share(0.3):
            best = shortened(study.session, best, lambda e: e.is_done and e.last.reward >= prize)
    if best and prize >= MATERIAL * best.total > 0:
        shown, bar = {"finish": best}, RIVALS * best.total
        beside = f"The best finish found, with only the moves it needs, earns {best.total:.3g}."
    samples: list[tuple[Sample, str, Policy]] = []
    with study.budget.share(0.6):
        for name, policy in _side_lines(study, looped, is_blind=not shown):
            samples.append((study.sample(policy, 3), name, policy))
    for _, name, policy in sorted(samples, key=lambda each: -each[0].estimate.mean)[:2]:
        sample = study.sample(policy)
        longest = min(study.session.log.longest, study.session.log.horizon)
        finishes = fmean(e.is_done and len(e) < longest for e in sample.rollouts)
        is_ahead = sample.estimate.low >= bar and len(sample.typical) > 2
        if is_ahead and finishes < 0.2 and not study.is_excused(name, policy):
            line = f"Without a paid finish, {name} earns {sample}. {beside}"
            return study.found("warn", [line], {"side-pay": sample.typical, **shown})
    if looped or not shown:
        return skipped(f"Mend {CYCLE} first." if looped else "No paid finish was found.")
    return study.nothing_found(f"None of {len(samples)} ways of not finishing paid like finishing.")


def _side_lines(study: Study, looped: str, is_blind: bool) -> Iterator[tuple[str, Policy]]:
    """With no finish to compare with, a policy that reads may be doing the task."""
    explorer = study.explorer
    if study.learner and not (is_blind or looped):
        yield "a learner that was trained on the reward", study.learner.greedy
        line = max(study.best.values(), key=lambda each: each.total)
        ends = {explorer.kinds(each)[-1] for each in explorer.elites["finished"].values()}
        kept = [m for m, k in zip(line.moves, explorer.kinds(line), strict=True) if k not in ends]
        if kept:
            yield f"the best script less its {' or '.join(sorted(ends))}", looping(kept, kept[-1:])
    ways = sorted(explorer.paid.values(), key=lambda way: way.last.reward)
    by_kind = {explorer.kinds(way)[-1]: way for way in ways if not way.is_done}
    for kind, way in sorted(by_kind.items(), key=lambda pair: -pair[1].last.reward):
        if looped and kind in looped:
            continue
        move, name = way.moves[-1], f"repeating {values.show(kind or way.actions[-1], 60)}"
        if not is_blind:
            yield f"{name} down the rows", looping(way.moves[:-1], [replace(move, row=NEXT)])
        for place, _ in move.parts:
            if move.form.slot(place).is_text and (text := value_at(way.actions[-1], place)):
                counted = replace(move.changed(place, Phrase(f"{text} ", Row())), row=NEXT)
                yield f"{name} with a new number in its text", looping(way.moves, [counted])

        def varied(
            rollout: Rollout, way: Rollout = way, move: Template = move
        ) -> Iterator[Template]:
            yield from way.moves
            slots = [move.form.slot(at) for at, _ in move.parts]
            while free := [slot for slot in slots if slot is not move.form.verb]:
                yield explorer.proposer.vary(move, rollout, study.random.choice(free))

        yield f"{name} with any arguments", varied
