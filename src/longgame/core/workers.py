"""Where jobs run: in this process, in several, or on a Ray cluster.

A job is a function that can be pickled, and whose result depends on nothing but itself. So it gives
the same result anywhere, and a cluster can run it again when it loses a machine.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, TypeVar

from longgame.core.errors import WorkerError
from longgame.core.extras import needing_extra

T = TypeVar("T")

MAX_WORKERS = 256
JOBS_AHEAD = 16
"""For each worker. More would only hold memory."""


class Workers(NamedTuple):
    submit: Callable[[Callable[[], Any]], Future[Any]]
    size: int
    """How many jobs can run at once."""


def run_in_workers(
    jobs: Sequence[Callable[[], T]], workers: int, ray: str | None = None
) -> Iterator[T]:
    """The jobs' results, in order."""
    if not jobs or (workers == 1 and ray is None):
        yield from (job() for job in jobs)
        return
    with open_workers(min(workers, len(jobs)), ray) as pool:
        submitted = map(pool.submit, jobs)
        pending = deque(islice(submitted, JOBS_AHEAD * pool.size))
        while pending:
            yield pending.popleft().result()
            pending.extend(islice(submitted, 1))


@contextmanager
def open_workers(count: int, ray: str | None = None, *, gpu: bool = False) -> Iterator[Workers]:
    """`count` processes, or else the cluster at `ray`. Unfinished jobs end with the block."""
    if ray is not None:
        with needing_extra("ray"):
            from longgame.core.cluster import cluster
        with cluster(ray, gpu) as (submit, size):
            yield Workers(submit, size)
        return
    # Forking is unsafe once a library has started threads.
    context = multiprocessing.get_context("spawn")
    lifeline, our_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, _live_on, (lifeline,))

    def start(job: Callable[[], T]) -> Future[T]:
        with _interrupts_held():
            return pool.submit(job)

    try:
        yield Workers(start, count)
        pool.shutdown()
    except BrokenProcessPool:
        raise WorkerError(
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


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
