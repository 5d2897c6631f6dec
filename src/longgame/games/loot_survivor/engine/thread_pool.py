"""Stepping one batch on any number of threads, with one kernel, so that the rules compile once.

A step of thousands of worlds takes less than a millisecond, and waking a thread takes a good part
of that. So workers spin in compiled code between steps, and sleep only after a pause. Work is
claimed in small chunks, so a worker that is asleep or has lost its core is not waited for.
"""

import math
import threading
import weakref
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from longgame.games.loot_survivor.engine.intrinsics import (
    CACHE_LINE,
    Counters,
    atomic_add,
    atomic_exchange,
    atomic_load,
    yield_thread,
)
from longgame.games.loot_survivor.engine.jit import announced, kernel, routine
from longgame.games.loot_survivor.engine.market_generation import MarketQueue
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.step import Buffers, advance, fill_orders

# The rows of the counters. Each thread's share has a cursor: its first world not yet claimed.
ROUND, WORLDS_STEPPED, FIRST_CURSOR = range(3)
LEADER = 0
CHUNKS_PER_SHARE = 32
SMALLEST_CHUNK = 64
SPIN_TURNS = 4000
"""How often an idle worker yields before it sleeps: a millisecond or two."""


class StepJob(NamedTuple):
    batch: Buffers
    queues: Row[MarketQueue]
    """One for each thread."""
    actions: Row[int]
    autoreset: bool
    counters: Counters
    share_size: int
    chunk_size: int


class ThreadPool:
    """The calling thread and its workers, which end when the pool is collected."""

    def __init__(
        self, batch: Buffers, queues: Row[MarketQueue], actions: Row[int], autoreset: bool
    ) -> None:
        threads = len(queues)
        share_size = SMALLEST_CHUNK * math.ceil(len(actions) / threads / SMALLEST_CHUNK)
        chunk_size = max(SMALLEST_CHUNK, share_size // CHUNKS_PER_SHARE)
        counters = np.zeros((FIRST_CURSOR + threads, CACHE_LINE // 8), np.int64)
        counters[FIRST_CURSOR:] = len(actions)
        self._job = StepJob(batch, queues, actions, autoreset, counters, share_size, chunk_size)
        self._asleep: list[SimpleQueue[bool]] = []
        for thread in range(1, threads):
            wake: SimpleQueue[bool] = SimpleQueue()
            self._asleep.append(wake)
            worker = threading.Thread(
                target=_run_worker, args=(self._job, thread, wake, self._asleep), daemon=True
            )
            worker.start()
            weakref.finalize(self, _stop_worker, worker, wake)

    def step(self) -> None:
        for _ in range(len(self._asleep)):
            self._asleep.pop().put(True)
        _work(self._job, LEADER)


def _run_worker(
    job: StepJob, thread: int, wake: SimpleQueue[bool], asleep: list[SimpleQueue[bool]]
) -> None:
    while wake.get():
        _work(job, thread)
        asleep.append(wake)


def _stop_worker(worker: threading.Thread, wake: SimpleQueue[bool]) -> None:
    wake.put(False)
    if worker is not threading.current_thread():
        worker.join()


@announced
@kernel
def _work(job: StepJob, thread: int) -> None:
    """Lead one step to its end, or help with every step until there is a pause."""
    if thread == LEADER:
        # A worker that is late from the last round may start at once: the actions are in place.
        for share in range(len(job.queues)):
            atomic_exchange(job.counters, FIRST_CURSOR + share, share * job.share_size)
        rounds = atomic_add(job.counters, ROUND, 1) + 1
        _claim_chunks(job, thread)
        while atomic_load(job.counters, WORLDS_STEPPED) < rounds * len(job.actions):
            yield_thread()
        return
    last_round = idle_turns = 0
    while idle_turns < SPIN_TURNS:
        this_round = atomic_load(job.counters, ROUND)
        if this_round > last_round:
            _claim_chunks(job, thread)
            last_round, idle_turns = this_round, 0
        else:
            yield_thread()
            idle_turns += 1


@routine
def _claim_chunks(job: StepJob, thread: int) -> None:
    """Step a thread's own share, which is still in its core's cache, then what others have left."""
    threads, queue = len(job.queues), job.queues[thread]
    stepped = 0
    for turn in range(threads):
        share = (thread + turn) % threads
        end = min((share + 1) * job.share_size, len(job.actions))
        while True:
            start = atomic_add(job.counters, FIRST_CURSOR + share, job.chunk_size)
            if start >= end:
                break
            stop = min(start + job.chunk_size, end)
            advance(job.batch, queue, job.actions, job.autoreset, start, stop)
            stepped += stop - start
    fill_orders(job.batch, queue)
    atomic_add(job.counters, WORLDS_STEPPED, stepped)
