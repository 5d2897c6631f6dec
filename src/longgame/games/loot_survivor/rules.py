"""One world as an immutable state, stepped by the same kernels as a `Batch`."""

import threading
from struct import Struct
from typing import Any, NamedTuple

import numpy as np

from longgame.games.loot_survivor.arrays import BUFFER_TYPES
from longgame.games.loot_survivor.engine.actions import EXPLORE, EXPLORE_MACRO
from longgame.games.loot_survivor.engine.market_generation import MARKET_QUEUE
from longgame.games.loot_survivor.engine.step import Buffers, start_worlds
from longgame.games.loot_survivor.engine.thread_pool import ThreadPool
from longgame.games.loot_survivor.engine.world import WORLD


def _reader(field: str) -> Struct:
    """Reads one number of a record, far sooner than NumPy does."""
    assert WORLD.fields
    kind, offset = WORLD.fields[field][:2]
    return Struct(f"{offset}x{kind.char}")


_OVER, _LEGAL = _reader("over"), _reader("legal")


class State(NamedTuple):
    record: bytes
    obs: bytes
    just_explored: bool = False

    @property
    def world(self) -> Any:
        """The engine's record, read-only, with fields by name as in `engine.world.World`."""
        return np.frombuffer(self.record, WORLD)[0]

    @property
    def is_over(self) -> bool:
        return bool(_OVER.unpack_from(self.record)[0])

    def allows(self, action: int) -> bool:
        return bool(_LEGAL.unpack_from(self.record)[0] >> action & 1)


class _Scratch(threading.local):
    """A batch of one world for each thread. Making one takes far longer than a step."""

    def __init__(self) -> None:
        self.arrays = {name: np.zeros(1, dtype) for name, dtype in BUFFER_TYPES.items()}
        self.buffers, self.queues = Buffers(**self.arrays), np.zeros(1, MARKET_QUEUE)
        self.actions = np.zeros(1, np.int8)
        self.pool = ThreadPool(self.buffers, self.queues, self.actions, autoreset=False)
        self.record = self.arrays["worlds"].view(np.uint8).data
        self.obs = self.arrays["observations"].view(np.uint8).data


_scratch = _Scratch()


def new_state(seed: int, *, macros: bool, flee_gate: bool) -> State:
    record, obs, worlds = _scratch.record, _scratch.obs, _scratch.arrays["worlds"]
    record[:], obs[:] = bytes(len(record)), bytes(len(obs))
    worlds["macros"], worlds["flee_gate"] = macros, flee_gate
    indices, seeds = np.zeros(1, np.int64), np.array([seed], np.uint64)
    start_worlds(_scratch.buffers, _scratch.queues[0], indices, seeds)
    return State(bytes(record), bytes(obs))


def play(state: State, action: int) -> tuple[State, float]:
    """The next state and the XP gained. An illegal action only spends a step."""
    record, obs, arrays = _scratch.record, _scratch.obs, _scratch.arrays
    record[:], obs[:], _scratch.actions[0] = state.record, state.obs, action
    _scratch.pool.step()
    explored = action in (EXPLORE, EXPLORE_MACRO) and not arrays["illegal"][0]
    return State(bytes(record), bytes(obs), explored), float(arrays["reward"][0])


def give_up(state: State) -> State:
    worlds = np.frombuffer(bytearray(state.record), WORLD)
    worlds["over"], worlds["legal"] = 1, 0
    return State(worlds.tobytes(), state.obs)


def reseeded(state: State, seed: int) -> State:
    worlds = np.frombuffer(bytearray(state.record), WORLD)
    worlds["seed"] = worlds["counter"] = seed
    return state._replace(record=worlds.tobytes())
