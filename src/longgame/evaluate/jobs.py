"""Running many episodes, in this process or in several."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from operator import attrgetter
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from longgame.core import AgentError, AnyGame, Tally
from longgame.evaluate.seating import make_agents
from longgame.match import Match, play_matches

T = TypeVar("T")

Tallies = NDArray[np.void]
"""A row for each episode, with the fields of `Tally`, and of its metrics. Numbers are floats."""

_NUMBERS = ("episode_return", "objective", "moves", "illegal", "overrides", "truncated")
_numbers_of = attrgetter(*_NUMBERS)


@dataclass(frozen=True)
class Job:
    """Some episodes, with agents made afresh for them, so that it runs the same anywhere."""

    game: AnyGame
    task: str
    seat: str
    """The seat whose results are wanted."""
    specs: Mapping[str, str]
    seeds: Sequence[int]

    @property
    def spec(self) -> str:
        return self.specs[self.seat]


def run_job(job: Job) -> Tallies:
    agents = make_agents(job.game, job.specs)
    tallies = job.game.play_batched(job.task, job.seeds, agents[job.seat])
    if tallies is None:
        matches = [Match(job.game, job.task, seed) for seed in job.seeds]
        play_matches(matches, agents)
        tallies = [match.tally(job.seat) for match in matches]
    return as_array(tallies)


def as_array(tallies: Sequence[Tally]) -> Tallies:
    metrics = list(tallies[0].metrics)
    layout = [
        *((name, float) for name in _NUMBERS),
        ("first_error", object),
        ("metrics", [(name, float) for name in metrics]),
    ]
    rows = [
        (*_numbers_of(tally), tally.first_error, tuple([tally.metrics[name] for name in metrics]))
        for tally in tallies
    ]
    return np.array(rows, layout)


def run_jobs(jobs: Sequence[Job], workers: int) -> Iterator[Tallies]:
    return run_in_workers([partial(run_job, job) for job in jobs], workers)


def run_in_workers(jobs: Sequence[Callable[[], T]], workers: int) -> Iterator[T]:
    """The jobs' results, in order."""
    if workers == 1:
        yield from (job() for job in jobs)
        return
    # Forking is unsafe once a library has started threads.
    context = multiprocessing.get_context("spawn")
    lifeline, our_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(min(workers, len(jobs)), context, _live_on, (lifeline,))
    try:
        with _interrupts_held():
            futures = [pool.submit(job) for job in jobs]
        for future in futures:
            yield future.result()
        pool.shutdown()
    except BrokenProcessPool:
        raise AgentError(
            "A worker process died. Run with one worker to see why. A script that asks for "
            'several needs an `if __name__ == "__main__":` guard.'
        ) from None
    finally:
        our_end.close()
        pool.shutdown()
        lifeline.close()


def _live_on(lifeline: Connection) -> None:
    """End this worker as soon as its parent gives up or dies, which closes the line."""

    def watch() -> None:
        wait([lifeline])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes started meanwhile never see Ctrl-C, so they print no tracebacks for it."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
