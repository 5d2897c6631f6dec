"""`Batch`: thousands of Loot Survivor worlds, stepped in place."""

import threading
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from longgame.core.errors import require_between, require_flag
from longgame.games.loot_survivor.arrays import (
    BUFFER_TYPES,
    aligned_zeros,
    as_bytes,
    checked_indices,
    checked_integers,
    checked_seeds,
    read_only,
    require_room,
)
from longgame.games.loot_survivor.engine.market_generation import MARKET_QUEUE
from longgame.games.loot_survivor.engine.step import (
    Buffers,
    narrow_actions,
    resume_worlds,
    start_worlds,
)
from longgame.games.loot_survivor.engine.thread_pool import ThreadPool

MAX_THREADS = 256


class Batch:
    """One world for each seed. Every call updates the same arrays, so copy what you keep.

    The arrays are read-only, because a step rewrites only what has changed.

    Without `autoreset`, a finished world ignores its action. With it, the world restarts within
    the same step: `obs` and `mask` show the new game, while `reward`, `xp` and the flags describe
    the one that ended. Results do not depend on `threads`.
    """

    obs: NDArray[np.float32]
    """Shape (worlds, 463)."""
    mask: NDArray[np.bool_]
    """Shape (worlds, 57): the legal actions."""
    reward: NDArray[np.float32]
    """The XP gained in the last step."""
    xp: NDArray[np.int32]
    illegal: NDArray[np.bool_]
    """The last action was not legal, so it spent a step and did nothing else."""
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]

    def __init__(
        self,
        world_seeds: ArrayLike,
        autoreset: bool = False,
        threads: int = 1,
        *,
        macros: bool = True,
        flee_gate: bool = True,
    ) -> None:
        seeds = checked_seeds("world_seeds", world_seeds)
        require_between("threads", threads, 1, MAX_THREADS)
        self._allocate(len(seeds), require_flag("autoreset", autoreset), int(threads))
        self._arrays["worlds"]["macros"] = require_flag("macros", macros)
        self._arrays["worlds"]["flee_gate"] = require_flag("flee_gate", flee_gate)
        start_worlds(self._buffers, self._queue, np.arange(len(seeds)), seeds)

    def __len__(self) -> int:
        return len(self._actions)

    def step(self, actions: ArrayLike) -> None:
        """Play one action in each world. A number outside 0 to 56 is an illegal action."""
        chosen: Any = np.ascontiguousarray(
            checked_integers("actions", actions, len(self)), np.int64
        )
        with self._lock:
            narrow_actions(chosen, self._actions)
            self._pool.step()

    def reset(self, indices: ArrayLike, seeds: ArrayLike) -> None:
        """Start new games in some worlds."""
        chosen = checked_indices(indices, len(self), distinct=True)
        world_seeds = checked_seeds("seeds", seeds, len(chosen))
        with self._lock:
            start_worlds(self._buffers, self._queue, chosen, world_seeds)

    def copy(self, indices: ArrayLike | None = None) -> Self:
        """A new batch of some worlds, repeats allowed, or of all. Their futures come along."""
        every = np.arange(len(self))
        chosen = every if indices is None else checked_indices(indices, len(self), distinct=False)
        twin = object.__new__(type(self))
        twin._allocate(len(chosen), self._autoreset, self._threads)
        with self._lock:
            for name, array in self._arrays.items():
                as_bytes(array).take(chosen, out=as_bytes(twin._arrays[name]), mode="clip")
        return twin

    def reseed(self, indices: ArrayLike, seeds: ArrayLike) -> None:
        """Give some worlds new dice and new future markets. Nothing in view changes."""
        chosen = checked_indices(indices, len(self), distinct=True)
        world_seeds = checked_seeds("seeds", seeds, len(chosen))
        with self._lock:
            self._arrays["worlds"]["seed"][chosen] = world_seeds
            self._arrays["worlds"]["counter"][chosen] = world_seeds

    def __getstate__(self) -> dict[str, Any]:
        return {"arrays": self._arrays, "autoreset": self._autoreset, "threads": self._threads}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._allocate(len(state["arrays"]["worlds"]), state["autoreset"], state["threads"])
        for name, array in self._arrays.items():
            array[:] = state["arrays"][name]

    def _allocate(self, worlds: int, autoreset: bool, threads: int) -> None:
        require_room(worlds)
        self._autoreset, self._threads = autoreset, threads
        self._lock = threading.Lock()
        self._arrays = {name: aligned_zeros(worlds, dtype) for name, dtype in BUFFER_TYPES.items()}
        self._buffers = Buffers(**self._arrays)
        self._actions = aligned_zeros(worlds, np.int8)
        queues = aligned_zeros(threads, MARKET_QUEUE)
        self._queue = queues[0]
        self._pool = ThreadPool(self._buffers, queues, self._actions, autoreset)

        self.obs = read_only(self._arrays["observations"].view(np.float32).reshape(worlds, -1))
        self.mask = read_only(self._arrays["masks"].view(np.bool_).reshape(worlds, -1))
        self.reward = read_only(self._arrays["reward"])
        self.xp = read_only(self._arrays["xp"])
        self.illegal = read_only(self._arrays["illegal"])
        self.terminated = read_only(self._arrays["terminated"])
        self.truncated = read_only(self._arrays["truncated"])


def world_records(batch: Batch) -> NDArray[Any]:
    """The engine's records, secrets included, for a trainer's rewards and statistics."""
    return read_only(batch._arrays["worlds"])


def load_worlds(batch: Batch, indices: NDArray[np.int64], records: NDArray[Any]) -> None:
    """Go on with some games from their records, which are trusted to be the engine's own."""
    chosen = checked_indices(indices, len(batch), distinct=True)
    with batch._lock:
        as_bytes(batch._arrays["worlds"])[chosen] = as_bytes(records)
        resume_worlds(batch._buffers, chosen)
