"""Sampling actions from logits, each world from a stream of its own."""

import math

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine.actions import ACTIONS
from longgame.games.loot_survivor.engine.dice import GAMMA, full
from longgame.games.loot_survivor.engine.jit import kernel
from longgame.games.loot_survivor.players import Actions, Counters

NEGLIGIBLE = -40.0
"""A logit this far below the best has a chance too small for 53 random bits to draw."""


def sample(logits: NDArray[np.float32], counters: Counters) -> Actions:
    """Draw from the softmax of masked logits, with one number from each stream."""
    actions = np.zeros(len(logits), np.int64)
    _sample(logits, logits.max(1), counters, actions, np.empty(ACTIONS))
    return actions


@kernel
def _sample(
    logits: NDArray[np.float32],
    best: NDArray[np.float32],
    counters: Counters,
    actions: Actions,
    running: NDArray[np.float64],
) -> None:
    for world in range(len(actions)):
        total = 0.0
        for action in range(ACTIONS):
            gap = logits[world, action] - best[world]
            if gap > NEGLIGIBLE:
                total += math.exp(gap)
            running[action] = total
        drawn = total * (full(counters[world], 1) >> np.uint64(11)) / 2**53
        counters[world] += GAMMA
        chosen = 0
        for action in range(ACTIONS - 1):
            chosen += running[action] <= drawn
        actions[world] = chosen
