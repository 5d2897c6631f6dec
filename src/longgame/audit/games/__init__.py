"""The audit of an installed game, in process."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from longgame.agents import AgentSpec, make_agent, spec_of
from longgame.audit.games import learning_checks as learning
from longgame.audit.games import reward_checks as reward
from longgame.audit.games.runtime_checks import RUNTIME_IDS, runtime_checks
from longgame.audit.games.task_run import TaskFindings, TaskPlan, examine
from longgame.audit.games.trained import TRAINED, judge_rises, measure_rise
from longgame.audit.results import Audit, Check, Status, verdict
from longgame.core import AnyGame, UsageError
from longgame.core.errors import quote, require_between, require_known
from longgame.core.seeds import read_seed
from longgame.core.workers import MAX_WORKERS, run_in_workers

DEFAULT_STEPS = 300_000
DEFAULT_SECONDS = 600
"""Only a slow game meets this limit. The steps end the search first, so that a report repeats."""
MAX_STEPS, MAX_SECONDS, MAX_EPISODES = 10**10, 86_400, 100_000

STATISTICAL = {
    reward.FLOOR_GAP: reward.floor_gap,
    reward.EXPLOITS: reward.exploits,
    reward.SEARCH: reward.search,
    reward.ALIGNMENT: reward.alignment,
    learning.REACHABILITY: learning.reachability,
    learning.SEPARATION: learning.separation,
    learning.HEADROOM: learning.headroom,
    learning.SIGNAL: learning.signal,
}
WATCHED = {
    "runtime.reward_well_formed": (
        "Every return and objective was a finite number.",
        "Guard the division or logarithm that gives it.",
    ),
    "longgame.episode_ends": (
        "Every episode ended.",
        "Give the game a step limit, and mark such an outcome as truncated.",
    ),
}
CHECK_IDS = (*STATISTICAL, *WATCHED, *RUNTIME_IDS, TRAINED)


def audit_game(
    game: AnyGame,
    *,
    tasks: Sequence[str] | None = None,
    seat: str | None = None,
    agent: AgentSpec | None = None,
    before: AgentSpec | None = None,
    episodes: int = 640,
    steps: int = DEFAULT_STEPS,
    seconds: float = DEFAULT_SECONDS,
    seed: int | str = 0,
    workers: int = 1,
    ray: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Audit:
    require_between("The number of episodes", episodes, 10, MAX_EPISODES)
    require_between("The number of steps", steps, 1, MAX_STEPS)
    require_between("The number of workers", workers, 1, MAX_WORKERS)
    if not 0 < seconds <= MAX_SECONDS:
        raise UsageError(f"The seconds must be above 0 and at most {MAX_SECONDS:,}, not {seconds}.")
    if before and not agent:
        raise UsageError("before is what an agent is compared with, so name the agent too.")
    if seat is not None:
        require_known(f"{game.name} seat", seat, game.seats)
    task_ids, bank = game.chosen_tasks(tasks), read_seed(seed)
    seats = (seat,) if seat else game.seats[:1] if agent else game.seats
    count = len(task_ids) * len(seats)
    share = steps // count, seconds * (1 if ray else min(workers, count) / count)
    plans = [
        TaskPlan(game, task, each, bank, episodes, *share) for each in seats for task in task_ids
    ]

    def run(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
        results = []
        for result in run_in_workers(jobs, workers, ray):
            results.append(result)
            if progress:
                progress(len(results), len(jobs))
        return results

    options = ", ".join(f"{key}={v}" for key, v in game.options.model_dump(mode="json").items())
    effort = (
        f"Rules version {game.rules_version}{options and ', with '}{options}. Tasks: "
        f"{', '.join(task_ids)}. Seats: {', '.join(seats)}. Up to {episodes:,} paired seeds of the "
        f"held-out bank {bank} for each comparison."
    )
    if agent:
        specs = spec_of(agent), spec_of(before) if before else None
        for spec in filter(None, specs):
            if make_agent(spec, game, seats[0]).interactive:
                raise UsageError(
                    f"{quote(spec)} is a person, who cannot play episodes side by side."
                )
        rises = run([partial(measure_rise, plan, *specs) for plan in plans])
        return Audit(f"{specs[0]} in {game.name}", [judge_rises(game, specs[0], rises)], effort)
    runtime, *cases = run(
        [
            partial(_guarded_runtime, game, task_ids, bank),
            *(partial(examine, plan) for plan in plans),
        ]
    )
    return Audit(game.name, [*_statistical(game, cases), *_watched(cases), *runtime], effort)


def _guarded_runtime(game: AnyGame, tasks: Sequence[str], bank: int) -> list[Check]:
    try:
        checks = runtime_checks(game, tasks, bank)
        reason = "The game cannot be played to its end."
    except Exception as error:
        checks, reason = [], f"{type(error).__name__}: {error}"
    done = {check.id for check in checks}
    status: Status = "skip" if checks else "error"
    return checks + [Check(each, status, [reason]) for each in RUNTIME_IDS if each not in done]


def _statistical(game: AnyGame, cases: Sequence[TaskFindings]) -> list[Check]:
    """A case that broke leaves no check passed, though the others can still fail one."""
    whole = [case for case in cases if not case.broken]
    reasons = [case.broken.reason for case in cases if case.broken]
    checks = []
    for check_id, judge in STATISTICAL.items():
        check = judge(game, whole) if whole else None
        if check is None or (reasons and check.status != "fail"):
            check = Check(check_id, "error", reasons, {}, "Mend the fault, and audit again.")
        checks.append(check)
    return checks


def _watched(cases: Sequence[TaskFindings]) -> list[Check]:
    episodes = sum(len(results) for case in cases for results in case.results.values())
    checks = []
    for check_id, (held, remedy) in WATCHED.items():
        errors = [case.broken for case in cases if case.broken and case.broken.check == check_id]
        faults = [error.reason for error in errors]
        files = {name: file for error in errors for name, file in error.episodes.items()}
        if faults or episodes:
            said = f"{held} Held over {episodes:,} episodes, and the search."
            checks.append(verdict(check_id, faults, said, {}, remedy, files))
        else:
            checks.append(Check(check_id, "skip", ["No episode could be finished."]))
    return checks
