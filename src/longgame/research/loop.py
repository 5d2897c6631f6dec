"""The loop: hand the trials that are due to free runners, until none is left."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from pathlib import Path

from longgame.core.episode import Json
from longgame.core.errors import require_between, require_known
from longgame.core.files import Saves
from longgame.core.workers import MAX_WORKERS, Workers, open_workers, usable_cores
from longgame.research.ledger import PUBLIC, RUN, VERDICT, ResearchError
from longgame.research.plan import BASELINE, RUNGS, SUBMIT
from longgame.research.report import Findings, findings_of, write_report
from longgame.research.rungs import distillation, missing_trials, winning_run
from longgame.research.study import Listener, Study, opened
from longgame.research.trials import Runner, Trial, run_trial

REREAD_SECONDS = 5
"""How soon a free runner takes up a treatment that was added to the plan."""


def research(
    plan: Path | str,
    out: Path | str | None = None,
    *,
    until: str = SUBMIT,
    workers: int | None = None,
    gpus: int = 0,
    ray: str | None = None,
    progress: Listener | None = None,
) -> Findings:
    """Take a plan up to the rung `until`. If `out` holds that study, it resumes.

    `progress` is called with each new line of the ledger.
    """
    require_known("rung", until, RUNGS)
    require_between("The number of GPUs", gpus, 0, MAX_WORKERS)
    count = gpus or (usable_cores() if workers is None else workers)
    require_between("The number of workers", count, 1, MAX_WORKERS)
    folder = Path("runs", Path(plan).stem) if out is None else Path(out)
    rungs = RUNGS[: RUNGS.index(until) + 1]
    saves, left = Saves(), list[Trial]()
    with opened(plan, folder, progress) as study:
        if not study.ledger.first(PUBLIC):
            with saves.attempt(), open_workers(count, ray, gpu=bool(gpus)) as pool:
                run = partial(_run_all, study, pool, _runners(pool.size, bool(gpus), ray))
                left = run(lambda: missing_trials(study.plan, study.ledger, rungs))
                if not left and until == SUBMIT:
                    left = _submit(study, run, ray)
        # A report never tells of a line that the ledger's file lacks.
        if not saves.failure:
            with saves.attempt():
                write_report(study.ledger)
        return saves.finish(findings_of(study.ledger, [trial.folder for trial in left]))


def _runners(count: int, gpu: bool, ray: str | None) -> list[Runner]:
    """On a cluster, Ray gives each job its core and its GPU."""
    if ray is not None:
        return [Runner(None, "cuda" if gpu else "cpu")] * count
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    # With fewer runners than cores, other work may hold one, so the system does the choosing.
    places = cores if len(cores) == count else [None] * count
    return [Runner(core, f"cuda:{at}" if gpu else "cpu") for at, core in enumerate(places)]


def _run_all(
    study: Study, pool: Workers, runners: Sequence[Runner], due: Callable[[], list[Trial]]
) -> list[Trial]:
    """Return the trials that the plan's budget has no room for."""
    free, running = list(runners), dict[Future[Json], tuple[Trial, Runner]]()
    while True:
        if verdict := study.ledger.first(VERDICT, arm=BASELINE, kept=False):
            raise ResearchError(f"The baseline fails the {verdict['rung']}. {verdict['reason']}")
        begun = [trial for trial, _ in running.values()]
        waiting = [trial for trial in due() if trial.folder not in {t.folder for t in begun}]
        room = study.plan.terms.max_steps - study.spent - sum(trial.steps for trial in begun)
        while free and waiting and waiting[0].steps <= room:
            trial, runner = waiting.pop(0), free.pop(0)
            study.begin(trial)
            job = partial(run_trial, study.folder, study.plan.terms.seed, trial, runner)
            running[pool.submit(job)], room = (trial, runner), room - trial.steps
        if not running:
            return waiting
        ended, _ = wait(running, REREAD_SECONDS, FIRST_COMPLETED)
        for future in ended:
            free.append(running.pop(future)[1])
            study.record(future.result())
        study.reread_plan()


def _submit(
    study: Study, run: Callable[[Callable[[], list[Trial]]], list[Trial]], ray: str | None
) -> list[Trial]:
    winner = winning_run(study.plan, study.ledger)
    network = study.folder / winner["file"]
    if not winner["is_archive"]:
        trial = distillation(study.plan, network, winner["sha256"])
        if left := run(lambda: [] if study.ledger.first(RUN, **trial.key) else [trial]):
            return left
        winner = next(study.ledger.find(RUN, **trial.key))
    if "failure" in winner or winner["truncated"]:
        why = (
            winner.get("failure") or "Some of its games were truncated, which would disqualify it."
        )
        raise ResearchError(
            f"The entry in {study.folder / winner['rung']} cannot be submitted. {why} To distil "
            "the winner again, outside the study: longgame train loot-distil --out DIR --set "
            f"teacher=entry:{network} loop_weight=1"
        )
    study.submit(winner, ray)
    return []
