"""Whole numbers, read back from an observation by compiled players."""

import math
from typing import NamedTuple

import numpy as np

from longgame.games.loot_survivor.engine.jit import routine
from longgame.games.loot_survivor.engine.levelling import MAX_BASE_STAT, MAX_XP
from longgame.games.loot_survivor.engine.observation import (
    BEAST_LEVEL_SCALE,
    GOLD_SCALE,
    GREATNESS_SCALE,
    Observation,
    SeenItem,
)
from longgame.games.loot_survivor.engine.tables import BEST_RANK, CHARISMA
from longgame.games.loot_survivor.engine.world import HEALTH_CAP


class Status(NamedTuple):
    health: int
    max_health: int
    level: int
    gold: int
    charisma: int


@routine
def whole(scaled: np.float32, scale: int) -> int:
    return int(scaled * scale + 0.5)


@routine
def read_status(seen: Observation) -> Status:
    return Status(
        whole(seen.health, HEALTH_CAP),
        whole(seen.max_health, HEALTH_CAP),
        int(math.sqrt(whole(seen.xp, MAX_XP))),
        whole(seen.gold, GOLD_SCALE),
        read_stat(seen, CHARISMA),
    )


@routine
def read_stat(seen: Observation, which: int) -> int:
    return whole(seen.stats[which], MAX_BASE_STAT)


@routine
def read_greatness(item: SeenItem) -> int:
    return 1 + whole(item.greatness, GREATNESS_SCALE)


@routine
def read_beast_power(seen: Observation) -> int:
    level = round(math.pow(BEAST_LEVEL_SCALE, seen.beast.level)) - 1
    return whole(seen.beast.rank, BEST_RANK) * level
