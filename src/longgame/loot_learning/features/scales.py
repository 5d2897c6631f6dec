"""Bringing numbers into a network's range."""

from typing import Annotated

import numpy as np

from longgame.games.loot_survivor.engine.jit import rule
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.tables import FIGHTING_TYPES, SLOTS, STATS

Value = Annotated[float, np.float32]
BySlot = Annotated[Row[float], (np.float32, SLOTS)]
ByStat = Annotated[Row[float], (np.float32, STATS)]
ByType = Annotated[Row[float], (np.float32, FIGHTING_TYPES)]


@rule
def squash(value: float) -> float:
    """Into ±2, with 1 left at 1."""
    return 2 * value / (1 + abs(value))


@rule
def clip(value: float) -> float:
    return max(-2.0, min(2.0, value))
