"""Features of health, gold and stats."""

import math
from typing import Annotated

import numpy as np

from longgame.games.loot_survivor.engine.actions import FLEE, POTIONS
from longgame.games.loot_survivor.engine.jit import routine
from longgame.games.loot_survivor.engine.levelling import MAX_XP
from longgame.games.loot_survivor.engine.market import (
    POTION_DISCOUNT_PER_CHARISMA,
    POTION_HEALING,
    potion_price,
)
from longgame.games.loot_survivor.engine.observation import (
    POINTS_SCALE,
    Observation,
    Status,
    read_stat,
    whole,
)
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.tables import CHARISMA, STATS
from longgame.games.loot_survivor.engine.world import BUY
from longgame.games.loot_survivor.players import Legal
from longgame.loot_learning.features.scales import ByStat, Value, clip, squash


class Adventurer:
    phase: Annotated[Row[float], (np.float32, BUY + 1)]
    allowed: Annotated[Row[float], (np.float32, POTIONS - FLEE + 1)]
    """Fleeing, the three menus, and potions."""
    level: Value
    progress: Value
    """Towards the next level."""
    depth: Value
    """Threats grow suddenly at level 20."""
    health: Value
    health_share: Value
    health_for_level: Value
    max_health_for_level: Value
    gold: Value
    spare_gold: Value
    """What would be left after healing fully."""
    potion_price: Value
    reserve: Value
    """The health that the gold could buy."""
    points: Value
    luck: Value
    stats: ByStat
    stats_for_level: ByStat
    stat_margins: ByStat
    """Above or below the value at which a check always passes, or a potion costs 1."""


@routine
def describe_adventurer(seen: Observation, legal: Legal, status: Status, out: Adventurer) -> None:
    level = status.level
    out.phase[int(seen.phase)] = 1
    for action in range(FLEE, POTIONS + 1):
        out.allowed[action - FLEE] = legal[action]
    out.level = level / 8 - 1.5
    out.progress = 2 * (whole(seen.xp, MAX_XP) - level * level) / (2 * level + 1) - 1
    out.depth = max(0.0, min(1.0, (level - 17) / 3))
    out.health = math.log((status.health + 5) / 100)
    out.health_share = 3 * status.health / status.max_health - 2
    out.health_for_level = 2 * squash(status.health / (12 * level)) - 2
    out.max_health_for_level = 3 * squash(status.max_health / (16 * level)) - 3
    each = potion_price(level, status.charisma)
    out.gold = math.log((status.gold + 4) / 24)
    out.spare_gold = squash(
        (status.gold - each * ((status.max_health - status.health) // POTION_HEALING)) / 30
    )
    out.potion_price = squash((each - 1) / 2)
    out.reserve = 2 * squash(POTION_HEALING * (status.gold // each) / (2 * status.max_health)) - 1
    out.points = squash(whole(seen.points, POINTS_SCALE) / 2)
    out.luck = 3 * float(seen.luck)
    for which in range(STATS):
        value = read_stat(seen, which)
        out.stats[which] = value / 6 - 1
        reach = POTION_DISCOUNT_PER_CHARISMA * value + 1 if which == CHARISMA else value
        out.stats_for_level[which] = 3 * min(1.0, reach / level) - 1.5
        out.stat_margins[which] = clip((reach - level) / 3)
