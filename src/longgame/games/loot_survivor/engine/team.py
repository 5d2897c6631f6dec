"""Stepping one batch on several threads.

A step of thousands of worlds takes less than a millisecond, and waking a thread takes a good part
of that. So helpers linger in compiled code between steps, and sleep only after a pause. Work is
claimed in small chunks, so a helper that is asleep or has lost its core is not waited for.
"""

import math
import threading
import weakref
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from longgame.games.loot_survivor.engine.atomics import Counters, add, give_way, read, replace
from longgame.games.loot_survivor.engine.jit import announced, kernel, routine
from longgame.games.loot_survivor.engine.prefetch import CACHE_LINE
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.step import Buffers, advance, fill_orders
from longgame.games.loot_survivor.engine.stocking import Depot

# The rows of the board. Each thread's share has a cursor: its first world not yet claimed.
ROUND, WORLDS_STEPPED, FIRST_CURSOR = range(3)
LEADER = 0
CHUNKS_PER_SHARE = 32
SMALLEST_CHUNK = 64
LINGER_TURNS = 4000
"""How often an idle helper gives way before it sleeps: a millisecond or two."""


class Job(NamedTuple):
    batch: Buffers
    depots: Row[Depot]
    """One for each thread."""
    actions: Row[int]
    autoreset: bool
    board: Counters
    share_size: int
    chunk_size: int


class Team:
    """The calling thread and its helpers, which end when the team is collected."""

    def __init__(
        self, batch: Buffers, depots: Row[Depot], actions: Row[int], autoreset: bool
    ) -> None:
        threads = len(depots)
        share_size = SMALLEST_CHUNK * math.ceil(len(actions) / threads / SMALLEST_CHUNK)
        chunk_size = max(SMALLEST_CHUNK, share_size // CHUNKS_PER_SHARE)
        board = np.zeros((FIRST_CURSOR + threads, CACHE_LINE // 8), np.int64)
        board[FIRST_CURSOR:] = len(actions)
        self._job = Job(batch, depots, actions, autoreset, board, share_size, chunk_size)
        self._asleep: list[SimpleQueue[bool]] = []
        for member in range(1, threads):
            bell: SimpleQueue[bool] = SimpleQueue()
            self._asleep.append(bell)
            helper = threading.Thread(
                target=_help, args=(self._job, member, bell, self._asleep), daemon=True
            )
            helper.start()
            weakref.finalize(self, _dismiss, helper, bell)

    def step(self) -> None:
        for _ in range(len(self._asleep)):
            self._asleep.pop().put(True)
        _take_part(self._job, LEADER)


def _help(job: Job, member: int, bell: SimpleQueue[bool], asleep: list[SimpleQueue[bool]]) -> None:
    while bell.get():
        _take_part(job, member)
        asleep.append(bell)


def _dismiss(helper: threading.Thread, bell: SimpleQueue[bool]) -> None:
    bell.put(False)
    if helper is not threading.current_thread():
        helper.join()


@announced
@kernel
def _take_part(job: Job, member: int) -> None:
    """Lead one step to its end, or help with every step until there is a pause."""
    if member == LEADER:
        # A helper that is late from the last round may start at once: the actions are in place.
        for share in range(len(job.depots)):
            replace(job.board, FIRST_CURSOR + share, share * job.share_size)
        rounds = add(job.board, ROUND, 1) + 1
        _claim_chunks(job, member)
        while read(job.board, WORLDS_STEPPED) < rounds * len(job.actions):
            give_way()
        return
    last_round = idle_turns = 0
    while idle_turns < LINGER_TURNS:
        this_round = read(job.board, ROUND)
        if this_round > last_round:
            _claim_chunks(job, member)
            last_round, idle_turns = this_round, 0
        else:
            give_way()
            idle_turns += 1


@routine
def _claim_chunks(job: Job, member: int) -> None:
    """Step a thread's own share, which is still in its core's cache, then what others have left."""
    threads, depot = len(job.depots), job.depots[member]
    stepped = 0
    for turn in range(threads):
        share = (member + turn) % threads
        end = min((share + 1) * job.share_size, len(job.actions))
        while True:
            start = add(job.board, FIRST_CURSOR + share, job.chunk_size)
            if start >= end:
                break
            stop = min(start + job.chunk_size, end)
            advance(job.batch, depot, job.actions, job.autoreset, start, stop)
            stepped += stop - start
    fill_orders(job.batch, depot)
    add(job.board, WORLDS_STEPPED, stepped)
