"""One world as an immutable state, stepped by the same kernels as a `Batch`."""

from typing import Any, NamedTuple

import numpy as np

from longgame.games.loot_survivor.arrays import BUFFER_TYPES
from longgame.games.loot_survivor.engine.actions import EXPLORE, EXPLORE_MACRO
from longgame.games.loot_survivor.engine.market_generation import MARKET_QUEUE
from longgame.games.loot_survivor.engine.step import Buffers, start_worlds, step_worlds
from longgame.games.loot_survivor.engine.world import WORLD


class State(NamedTuple):
    record: bytes
    obs: bytes
    just_explored: bool = False

    @property
    def world(self) -> Any:
        """The engine's record, read-only, with fields by name as in `engine.world.World`."""
        return np.frombuffer(self.record, WORLD)[0]


def new_state(seed: int, *, macros: bool, flee_gate: bool) -> State:
    arrays = _empty_arrays()
    arrays["worlds"]["macros"], arrays["worlds"]["flee_gate"] = macros, flee_gate
    indices, seeds = np.zeros(1, np.int64), np.array([seed], np.uint64)
    start_worlds(Buffers(**arrays), np.zeros(1, MARKET_QUEUE)[0], indices, seeds)
    return State(arrays["worlds"].tobytes(), arrays["observations"].tobytes())


def play(state: State, action: int) -> tuple[State, float]:
    """The next state and the XP gained. An illegal action only spends a step."""
    arrays = _empty_arrays()
    for name, data in (("worlds", state.record), ("observations", state.obs)):
        arrays[name] = np.frombuffer(bytearray(data), BUFFER_TYPES[name])
    step_worlds(Buffers(**arrays), np.zeros(1, MARKET_QUEUE)[0], np.array([action], np.int8), False)
    explored = action in (EXPLORE, EXPLORE_MACRO) and not arrays["illegal"][0]
    after = State(arrays["worlds"].tobytes(), arrays["observations"].tobytes(), explored)
    return after, float(arrays["reward"][0])


def give_up(state: State) -> State:
    worlds = np.frombuffer(bytearray(state.record), WORLD)
    worlds["over"], worlds["legal"] = 1, 0
    return State(worlds.tobytes(), state.obs)


def reseeded(state: State, seed: int) -> State:
    worlds = np.frombuffer(bytearray(state.record), WORLD)
    worlds["seed"] = worlds["counter"] = seed
    return state._replace(record=worlds.tobytes())


def _empty_arrays() -> dict[str, Any]:
    return {name: np.zeros(1, dtype) for name, dtype in BUFFER_TYPES.items()}
