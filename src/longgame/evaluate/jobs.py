"""Running many episodes, in this process or in several."""

import multiprocessing
import signal
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, fields
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from longgame.core import AgentError, AnyGame, Tally
from longgame.evaluate.seating import make_agents
from longgame.match import Match, play_matches

Tallies = NDArray[np.void]
"""A row for each episode, with the fields of `Tally` as floats."""

_TALLY = np.dtype([(field.name, np.float64) for field in fields(Tally)])
_tally_row = attrgetter(*(field.name for field in fields(Tally)))


@dataclass(frozen=True)
class Job:
    """Some episodes, with agents made afresh for them, so that it runs the same anywhere."""

    game: AnyGame
    task: str
    seat: str
    """The seat whose results are wanted."""
    specs: Mapping[str, str]
    seeds: Sequence[int]


def run_job(job: Job) -> Tallies:
    agents = make_agents(job.game, job.specs)
    tallies = job.game.play_batched(job.task, job.seeds, agents[job.seat])
    if tallies is None:
        matches = [Match(job.game, job.task, seed) for seed in job.seeds]
        play_matches(matches, agents)
        tallies = [match.tally(job.seat) for match in matches]
    return np.array([_tally_row(tally) for tally in tallies], _TALLY)


def run_jobs(jobs: Sequence[Job], workers: int) -> Iterator[Tallies]:
    """The jobs' results, in order."""
    if workers == 1:
        yield from map(run_job, jobs)
        return
    # Forking is unsafe once a library has started threads.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(min(workers, len(jobs)), context, _end_quietly_on_interrupt)
    try:
        yield from pool.map(run_job, jobs)
    except BrokenProcessPool:
        raise AgentError(
            "A worker process died. Run with one worker to see why. A script that asks for "
            'several needs an `if __name__ == "__main__":` guard.'
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _end_quietly_on_interrupt() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
