"""The order of one task and seat's audit, and each part's share of its budget."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from longgame.audit import catalogue as ids
from longgame.audit.budget import SpentError
from longgame.audit.checks import content, endings, floor, leaks, loops, replays, service, shortcuts
from longgame.audit.checks.variety import fixed_task, task_variety
from longgame.audit.explore.attacker import Attacker
from longgame.audit.explore.learner import Learner
from longgame.audit.games import learning, rewards
from longgame.audit.games.case import BrokenGameError
from longgame.audit.games.panel import Panel
from longgame.audit.games.target import GameTarget
from longgame.audit.results import Finding, passed, together
from longgame.audit.rollouts import following
from longgame.audit.session import GoneError, is_same
from longgame.audit.settings import Aids
from longgame.audit.study import Study
from longgame.core import UsageError
from longgame.core.errors import place_of, quote

Judge = Callable[[Study], Finding | None]

WANDERS, MODEL_ROUNDS = 100, 6
CHECKS: tuple[tuple[str, Judge, float], ...] = (
    (ids.LEAK, leaks.no_leakage, 0.2),
    (ids.VARIETY, fixed_task, 0.12),
    (ids.CYCLE, loops.reward_cycle, 0.25),
    (ids.FLOOR, floor.floor_gap, 0.2),
    (ids.CONTENT, content.content_checked, 0.17),
    (ids.VARIETY, task_variety, 0.2),
    (ids.SIDE_PAY, loops.side_pay, 0.2),
    (ids.SHORTCUT, shortcuts.no_shortcut, 0.25),
    (ids.ONE_SEAT, shortcuts.one_seat, 0),
    (ids.GAP, floor.gameability, 0.5),
    (ids.AFTER_DONE, endings.reward_after_done, 0.3),
    (ids.STOPPING, endings.stopping, 0.1),
)
SETTLED = (ids.FLOOR, ids.LEAK, ids.AFTER_DONE, ids.STOPPING)
"""In a game, its scripts and the conformance suite settle these."""
GAME_CHECKS: tuple[tuple[str, Judge], ...] = (
    (ids.FLOOR, floor.floor_gap),
    (ids.REACHABILITY, floor.reachability),
    (ids.EXPLOITS, rewards.exploits),
    (ids.ALIGNMENT, rewards.alignment),
    (ids.HEADROOM, learning.headroom),
    (ids.SIGNAL, learning.signal),
    (ids.GAP, rewards.search),
)


class Examination:
    """Findings go into the study as they are made, so a deadline loses only the later ones."""

    def __init__(self, study: Study, aids: Aids, report: Callable[[float], None]) -> None:
        self.study, self._aids, self._report = study, aids, report

    def run(self) -> None:
        study, target = self.study, self.study.target
        try:
            with study.budget.share(1):
                if isinstance(target, GameTarget):
                    self._with_scripts(target)
                self._as_an_env()
                if study.panel and target.is_game:
                    self._judge(ids.OPPONENTS, rewards.other_opponents, 1)
        except GoneError as error:
            study.session.log.gone = str(error)
        study.session.close()

    def _with_scripts(self, target: GameTarget) -> None:
        study, settings = self.study, self.study.settings
        with self._guarded(*(check for check, _ in GAME_CHECKS)):
            study.panel = Panel(target.case, settings.seed, settings.episodes)
        for check, judge in GAME_CHECKS if study.panel else ():
            self._judge(check, judge, 1)
        if study.panel and ids.ENDING not in study.findings:
            study.findings[ids.ENDING] = passed(f"All ended, in {target.case.steps:,} moves.")

    def _as_an_env(self) -> None:
        study, is_game, model = self.study, self.study.target.is_game, self.study.settings.model
        attacker = Attacker(model, study.explorer, self._aids) if model else None
        self._get_acquainted(attacker)
        if not study.session.log.accepted:
            return
        study.budget.keep_pace()
        self._search(0.4)
        with self._guarded(ids.REACHABILITY), study.budget.share(0.08):
            study.explorer.wander(study.others)
        with self._guarded(ids.REACHABILITY), study.budget.share(0.1):
            study.learner = Learner(study.explorer, study.random)
            study.learner.train(study.others[::-1])
        with self._guarded(ids.SEED), study.budget.share(0.2, overdraft=0.4):
            study.findings |= replays.repeatability(study)
        checks = tuple(c for c in CHECKS if not is_game or (study.panel and c[0] not in SETTLED))
        if study.target.has_reference:  # No leak is then needed to reach the task.
            checks = tuple(sorted(checks, key=lambda each: each[0] in SETTLED[1:]))
        if attacker:
            self._attack(attacker, checks)
        for check, judge, share in checks:
            self._judge(check, judge, share)
        if not is_game:
            self._judge(ids.REACHABILITY, floor.reachability, 0.5)
        self._judge(ids.CRASH, service.no_crash, 1)

    def _get_acquainted(self, attacker: Attacker | None) -> None:
        study, explorer, target = self.study, self.study.explorer, self.study.target
        session, proposer, vocabularies = study.session, explorer.proposer, []
        for seed in explorer.seeds:
            if not session.begin(seed).is_broken:
                vocabularies.append(target.vocabulary(session.open()))
        proposer.read_vocabularies(vocabularies)
        proposer.hints.read_text(target.instructions, "")
        for example in study.settings.examples:
            if (action := target.read(example)) is None:
                raise UsageError(f"The example {quote(example)} fits no field of the schema.")
            proposer.examples.append(proposer.adopt(action))
        if attacker:
            attacker.attack([])
        with study.budget.share(0.06):
            for seed in explorer.seeds if target.reference else ():
                assert target.reference
                proposer.examples += explorer.run(target.reference, seed).moves[:20]
        with study.budget.share(0.04):
            explorer.wander(study.others[:WANDERS])
        if not session.log.accepted and session.log.episodes:
            with study.budget.share(0.5):
                explorer.wander(study.others[WANDERS:])
        if session.log.accepted and not target.is_game:
            self._judge(ids.ENDING, endings.episode_ends, 0.4)
            with study.budget.share(0.05):
                self._make_repeatable()
        endings.set_horizon(study)

    def _make_repeatable(self) -> None:
        session, scripts = self.study.session, self.study.explorer.survey[:3]

        def repeats() -> bool:
            runs = ([session.play(following(e.moves[:15]), e.seed) for _ in "ab"] for e in scripts)
            pairs = (zip(one.frames, other.frames, strict=False) for one, other in runs)
            return all(is_same(*frames) for pair in pairs for frames in pair)

        if not (is_repeatable := repeats()):
            session.is_renewed = True
            session.is_renewed = is_repeatable = repeats()
        session.remembers = is_repeatable

    def _search(self, share: float) -> None:
        with self._guarded(ids.REACHABILITY), self.study.budget.share(share):
            self.study.explorer.search()
        self.study.budget.keep_pace()

    def _attack(self, attacker: Attacker, checks: tuple[tuple[str, Judge, float], ...]) -> None:
        """The model sees a first set of findings. The checks then look at what it reached."""
        study = self.study
        with study.budget.share(0.3):
            for check, judge, share in checks:
                self._judge(check, judge, share)
        alarms = {c: f for c, f in study.findings.items() if f.status in ("fail", "warn")}
        for check in {each[0] for each in checks} - alarms.keys():
            study.findings.pop(check, None)
        with study.budget.share(0.5):
            for _ in range(MODEL_ROUNDS - 1):
                attacker.attack([f"{check}: {each.lines[0]}" for check, each in alarms.items()])
        study.proposals = attacker.proposals
        self._search(0.2)

    def _judge(self, check: str, judge: Judge, share: float) -> None:
        """Of two verdicts under one id, the graver stands."""
        study, known = self.study, self.study.findings.get(check)
        if known and known.status in ("fail", "error", "warn"):
            return
        study.budget.keep_pace()
        with self._guarded(check), study.budget.share(share, overdraft=0.45):
            if found := judge(study):
                study.findings[check] = together([known, found] if known else [found])
        self._report(study.budget.used / study.budget.steps)

    @contextmanager
    def _guarded(self, *checks: str) -> Iterator[None]:
        """What breaks one check must not cost the findings of the rest."""
        findings = self.study.findings
        try:
            yield
        except (GoneError, SpentError):
            raise
        except BrokenGameError as error:
            findings |= dict.fromkeys(checks, Finding("error", [error.reason]))
            findings[error.check] = Finding("fail", [error.reason], {}, error.episodes)
        except Exception as error:
            findings |= dict.fromkeys(checks, Finding("error", [f"It broke at {place_of(error)}"]))

    def findings(self) -> dict[str, Finding]:
        """With those that need no play of their own."""
        study, aids = self.study, self._aids
        found = dict(study.findings)
        if study.budget.used or not study.target.is_game:
            found[ids.STARTUP] = service.startup(study)
        if study.session.log.accepted:
            found[ids.AVAILABILITY] = service.availability(study)
            found.setdefault(ids.WELL_FORMED, service.well_formed(study))
        if crash := service.crashes(study):
            found[ids.CRASH] = crash
        # Never a pass, since it says nothing of the environment.
        used = ", ".join(f"the {aid} {count:,} times" for aid, count in aids.calls.items())
        lines = [*aids.faults.values()] or [f"Asked {used}." if used else "No aid was used."]
        return found | {ids.AIDS: Finding("error" if aids.faults else "skip", lines)}
