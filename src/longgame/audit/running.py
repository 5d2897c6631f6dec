"""An audit's jobs, one for each task and seat, and their findings put together."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from longgame.agents import make_agent, spec_of
from longgame.audit import catalogue
from longgame.audit.budget import HURRIED, OUT_OF_BUDGET, Budget, SpentError, until
from longgame.audit.examining import Examination
from longgame.audit.explore.tasks import tasks_of
from longgame.audit.games import learning
from longgame.audit.games.case import Case
from longgame.audit.games.conformance import SUITE, check_suite
from longgame.audit.games.target import GameTarget
from longgame.audit.games.trained import judge_rises, measure_rise
from longgame.audit.results import GRAVEST_FIRST, Audit, Check, Finding, moot, skipped
from longgame.audit.session import GoneError
from longgame.audit.settings import Aids, Settings
from longgame.audit.study import Study
from longgame.audit.targets import OutsideTarget, Target
from longgame.core import AnyGame, AnyPlayable, Game, UsageError
from longgame.core.errors import place_of, quote
from longgame.core.workers import run_in_workers
from longgame.envs.external import External
from longgame.envs.settings import read_function

MARGIN = 0.03
"""Of a job's time, which is kept for winding up."""
GAME_SHARE, FEWEST_GAME_STEPS = 0.15, 4_000
"""A game is also played as any environment is, for this part of the search's steps."""
SCOUTING_SHARE = 0.1
"""Of the time, for finding tasks. Those that are found share as many steps as the first has."""


@dataclass
class Outcome:
    """Of one job."""

    where: dict[str, str]
    findings: dict[str, Finding] = field(default_factory=dict)
    objectives: learning.Objectives = field(default_factory=dict)
    reach: str = ""
    episodes: int = 0
    steps: int = 0


def run(subject: AnyPlayable, settings: Settings) -> Audit:
    began, is_game = time.time(), isinstance(subject, Game)
    tasks, deadline = subject.chosen_tasks(settings.tasks), began + settings.seconds
    is_one_seat = settings.seat or settings.agent or not is_game
    seats = [subject.chosen_seat(settings.seat)] if is_one_seat else list(subject.seats)
    cases = [(task, seat) for seat in seats for task in tasks]
    if settings.agent:
        assert isinstance(subject, Game)
        return _trained(subject, settings, cases, deadline)
    quiet, steps = replace(settings, progress=None), settings.steps // len(cases)
    lanes = len(cases) if settings.ray else settings.workers
    given = settings if len(cases) == 1 and not is_game and lanes == 1 else quiet
    jobs: list[Callable[[], list[Outcome]]] = [
        partial(_examine, subject, given, *case, steps, deadline, -((at - len(cases)) // lanes))
        for at, case in enumerate(cases)
    ]
    if isinstance(subject, Game):
        jobs.insert(0, partial(_suite, subject, tasks, settings.seed, began + settings.seconds / 2))
    outcomes = [each for job in _run(jobs, settings, is_counted=given is quiet) for each in job]
    if is_game:
        by_seat: dict[str, dict[str, learning.Objectives]] = {seat: {} for seat in seats}
        for each in (each for each in outcomes if each.objectives):
            by_seat[each.where["seat"]][each.where["task"]] = each.objectives
        outcomes[0].findings[catalogue.SEPARATION] = learning.separation(by_seat)
    checks = [_merged(check, outcomes, is_game) for check in catalogue.CHECKS]
    if isinstance(subject, Game):
        return Audit(subject.name, checks, _effort(subject, settings, cases))
    episodes, steps = (sum(getattr(each, n) for each in outcomes) for n in ("episodes", "steps"))
    effort = (
        f"{episodes:,} episodes in {steps:,} steps and {time.time() - began:.0f} seconds, from a "
        f"budget of {settings.steps:,} and {settings.seconds:g}, with seed {settings.seed}."
    )
    reaches = [_placed(each, each.reach, len(cases) > 1) for each in outcomes if each.reach]
    if glanced := [each.where["task"] for each in outcomes[1:] if each.episodes and not each.reach]:
        reaches.append(
            f"A pass is for {outcomes[0].where['task']} alone. It took a short look at "
            f"{', '.join(glanced)}: give one as --reset, or as --option if the class takes it, for "
            "a whole audit of it."
        )
    return Audit(subject.name, checks, effort, reach=" ".join(reaches))


def _run(
    jobs: Sequence[Callable[[], Any]], settings: Settings, is_counted: bool = True
) -> list[Any]:
    results = []
    for result in run_in_workers(jobs, settings.workers, settings.ray):
        results.append(result)
        if settings.progress and is_counted:
            settings.progress(len(results), len(jobs))
    return results


def _effort(game: AnyGame, settings: Settings, cases: Sequence[tuple[str, str]]) -> str:
    options = ", ".join(f"{key}={v}" for key, v in game.options.model_dump(mode="json").items())
    tasks, seats = (", ".join(dict.fromkeys(each)) for each in zip(*cases, strict=True))
    return (
        f"Rules version {game.rules_version}{options and ', with '}{options}. Tasks: {tasks}. "
        f"Seats: {seats}. Up to {settings.episodes:,} paired seeds of the held-out bank "
        f"{settings.seed} for each comparison."
    )


def _trained(
    game: AnyGame, settings: Settings, cases: Sequence[tuple[str, str]], deadline: float
) -> Audit:
    assert settings.agent
    specs = spec_of(settings.agent), spec_of(settings.before) if settings.before else None
    for spec in filter(None, specs):
        if make_agent(spec, game, cases[0][1]).interactive:
            raise UsageError(f"{quote(spec)} is a person, who cannot play episodes side by side.")
    arguments = settings.seed, settings.episodes, *specs
    jobs = [partial(measure_rise, Case(game, *case, None, deadline), *arguments) for case in cases]
    check = Check(catalogue.TRAINED, "skip", [OUT_OF_BUDGET])
    with suppress(SpentError):
        check = judge_rises(game, specs[0], _run(jobs, settings))
    return Audit(f"{specs[0]} in {game.name}", [check], _effort(game, settings, cases))


def _suite(game: AnyGame, tasks: Sequence[str], bank: int, deadline: float) -> list[Outcome]:
    found = dict.fromkeys(SUITE, skipped(OUT_OF_BUDGET))
    try:
        until(deadline, lambda: check_suite(game, tasks, bank, found))
    except Exception as error:
        found[catalogue.CONFORMANCE] = Finding("error", [f"It broke at {place_of(error)}"])
    return [Outcome({}, dict(found))]


def _examine(
    subject: AnyPlayable,
    settings: Settings,
    task: str,
    seat: str,
    steps: int,
    deadline: float,
    turns_left: int,
) -> list[Outcome]:
    """It has an even share of the time that is left, with those that wait for its worker."""
    seconds = (deadline - time.time()) / turns_left
    deadline = time.time() + seconds * (1 - MARGIN)
    reference = read_function("reference", settings.reference)
    aids = Aids(reference, read_function("success test", settings.success))
    target: Target
    if isinstance(subject, External):
        target = OutsideTarget(subject, task, seat, aids)
    else:
        assert isinstance(subject, Game)
        target = GameTarget(Case(subject, task, seat, None, deadline))
    examinations: list[tuple[str, Examination]] = []
    scouting = Budget(steps, time.time() + seconds * SCOUTING_SHARE)

    def work() -> None:
        # An aid is written for one task.
        tasks, is_aided = [task], target.has_reference or target.has_objective
        if list(subject.tasks) == ["default"] and not is_aided:
            with suppress(GoneError):
                tasks = tasks_of(target, scouting, settings.reset or ())
        for at, target.task in enumerate(tasks):
            share = 1 / max(2, len(tasks) - 1) if at else 1
            own = max(FEWEST_GAME_STEPS, GAME_SHARE * steps) if target.is_game else share * steps
            time_left = (deadline - time.time()) / (len(tasks) - at if at else 1)
            budget = Budget(int(own), time.time() + time_left)
            study = Study(target, settings, budget, steps)
            examinations.append((target.task, Examination(study, aids, report(at, len(tasks)))))
            examinations[-1][1].run()

    def report(at: int, count: int) -> Callable[[float], None]:
        tell = settings.progress or (lambda *_: None)
        return lambda part: tell(int(100 * (at + min(part, 1)) / count), 100)

    try:
        is_hurried = not until(deadline + seconds * MARGIN / 2, work) or scouting.is_hurried
        is_hurried |= any(each.study.budget.is_hurried for _, each in examinations)
        outcomes = [_outcome(*each, is_hurried, at > 0) for at, each in enumerate(examinations)]
    finally:
        for budget in [scouting, *(each.study.budget for _, each in examinations)]:
            budget.stop()
        target.close()
    stuck = Finding("error", [f"No episode could be started in {seconds:.0f} seconds."])
    return outcomes or [Outcome({"task": task}, {catalogue.STARTUP: stuck})]


def _outcome(task: str, examination: Examination, is_hurried: bool, is_extra: bool) -> Outcome:
    """A task that the audit found for itself gets a short look, which can only raise alarms."""
    study, findings = examination.study, examination.findings()
    if is_extra:
        alarms = {check: f for check, f in findings.items() if f.status in ("fail", "warn")}
        findings = dict.fromkeys(catalogue.CHECKS, moot("")) | alarms
    elif is_hurried and not study.target.is_game:
        findings |= {check: skipped(HURRIED) for check, f in findings.items() if f.is_by_search}
    panel = study.panel if study.target.is_game else None
    played = {n: each for n, each in panel.played().items() if n in panel.honest} if panel else {}
    where = {"task": task} | ({"seat": study.target.seat} if study.target.shows_seat else {})
    objectives = {name: each.objectives for name, each in played.items()}
    counts = study.session.log.episodes, int(study.budget.used)
    return Outcome(where, findings, objectives, "" if is_extra else study.reach, *counts)


def _placed(outcome: Outcome, line: str, is_needed: bool) -> str:
    return f"{', '.join(outcome.where.values())}: {line}" if outcome.where and is_needed else line


def _merged(check: str, outcomes: Sequence[Outcome], is_game: bool) -> Check:
    """The gravest status stands, so a check passes only if it does on every task and seat."""
    entry, cases = catalogue.CHECKS[check], [each for each in outcomes if each.where]
    if entry.needs_game and not is_game:
        return Check(check, "skip", [catalogue.NEEDS_GAME])
    found = [(each, each.findings[check]) for each in outcomes if check in each.findings]
    if not any(each.where == {} for each, _ in found) or check == catalogue.SEED:
        unjudged = (each for each in cases if check not in each.findings)
        found += [(each, skipped(_why_not(each))) for each in unjudged]
    found = [pair for pair in found if pair[1].applies] or found
    status = min((each.status for _, each in found), key=GRAVEST_FIRST.index)
    chosen = [(outcome, each) for outcome, each in found if each.status == status]
    is_shared = len(chosen) == len(found) and len({tuple(each.lines) for _, each in chosen}) == 1
    is_placed = len(cases) > 1 and not (is_shared and (is_game or found[0][0] is cases[0]))
    lines = [_placed(outcome, line, is_placed) for outcome, each in chosen for line in each.lines]
    if status == "pass" and len(found) > 1 and not is_shared:
        notes = (line for _, each in chosen for line in each.lines[1:])
        lines = [f"{entry.holds}, on every task and seat.", *notes]
    rows = [outcome.where | each.measured for outcome, each in found if each.measured]
    measured = {"cases": rows} if is_game or len(found) > 1 else found[0][1].measured
    files = {name: file for _, each in chosen for name, file in each.episodes.items()}
    remedy = None if status in ("pass", "skip") else entry.remedy
    return Check(check, status, list(dict.fromkeys(lines)), measured if rows else {}, remedy, files)


def _why_not(outcome: Outcome) -> str:
    for check in (catalogue.STARTUP, catalogue.AVAILABILITY):
        if (found := outcome.findings.get(check)) and found.status == "error":
            return f"It could not be played. See {check}."
    return OUT_OF_BUDGET
