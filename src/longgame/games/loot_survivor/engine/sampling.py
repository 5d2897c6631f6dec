"""Uniformly random legal actions for a whole batch."""

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine.actions import ACTIONS
from longgame.games.loot_survivor.engine.intrinsics import (
    count_members,
    lowest_member,
    without_lowest,
)
from longgame.games.loot_survivor.engine.jit import kernel
from longgame.games.loot_survivor.engine.rng import GAMMA, word


@kernel
def sample_legal(
    mask: NDArray[np.bool_], counters: NDArray[np.uint64], actions: NDArray[np.int64]
) -> None:
    """Choose for each world as `Stream.choice` would, from a stream with that world's counter."""
    for index in range(len(actions)):
        legal = 0
        for action in range(ACTIONS):
            legal |= mask[index, action] << action
        if legal:
            for _ in range(word(counters[index], 1) % count_members(legal)):
                legal = without_lowest(legal)
            counters[index] += GAMMA
            actions[index] = lowest_member(legal)
