"""Features of the stats that items have yet to give, which decide how deep a game can go."""

from typing import Annotated

import numpy as np

from longgame.entries.features.scales import BySlot, ByStat, Value
from longgame.games.loot_survivor.engine.items import SUFFIX_GREATNESS, SUFFIX_XP
from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.observation import Observation, SeenItem
from longgame.games.loot_survivor.engine.reading import Status, read_greatness
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.tables import (
    ITEM_SLOT,
    MAX_ITEM_XP,
    SLOTS,
    STATS,
    SUFFIX_BONUS,
)
from longgame.games.loot_survivor.engine.world import PLACES

SUDDEN_LEVELS = (30, 40)
"""At each, as at 20, threats grow suddenly."""


class Growth:
    depth: Annotated[Row[float], (np.float32, len(SUDDEN_LEVELS))]
    ripeness: BySlot
    """How near a worn item is to its suffix, or -1 once it has it."""
    near_stats: ByStat
    """What those suffixes will add, each weighed by how near it is."""
    near_points: Value
    """How near the items with a suffix are to the stat point at greatness 20."""
    spent_slots: Value
    """Those whose item has nothing more to give."""
    shelved_stats: ByStat
    """What the bag's items have earned. A swap or a drop would end all but VIT and CHA."""


class Forgone:
    """What the worn item was about to give, if another takes its place."""

    suffix: Value
    point: Value


@rule
def _ripeness(item: SeenItem) -> float:
    """From 0 for a new item to 1 just before its suffix, and 0 again after."""
    is_earned = read_greatness(item) >= SUFFIX_GREATNESS
    return 0.0 if is_earned else float(item.xp) * (MAX_ITEM_XP / SUFFIX_XP)


@rule
def _nearness_to_point(item: SeenItem) -> float:
    """From 0 at its suffix to 1 just before greatness 20, and 0 elsewhere."""
    share = (MAX_ITEM_XP * float(item.xp) - SUFFIX_XP) / (MAX_ITEM_XP - SUFFIX_XP)
    return share if 0 < share < 1 else 0.0


@routine
def describe_growth(seen: Observation, status: Status, out: Growth) -> None:
    for index, sudden in enumerate(SUDDEN_LEVELS):
        out.depth[index] = max(0.0, min(1.0, 1 + (status.level - sudden) / 3))
    for slot in range(SLOTS):
        item = seen.places[slot]
        near = _ripeness(item)
        out.ripeness[slot] = -1.0 if read_greatness(item) >= SUFFIX_GREATNESS else near
        out.near_points += 0.4 * _nearness_to_point(item)
        out.spent_slots += 0.3 * (item.xp == 1)
        for which in range(STATS):
            out.near_stats[which] += near * SUFFIX_BONUS[int(item.suffix), which] / 4
    for place in range(SLOTS, PLACES):
        item = seen.places[place]
        if read_greatness(item) >= SUFFIX_GREATNESS:
            for which in range(STATS):
                out.shelved_stats[which] += SUFFIX_BONUS[int(item.suffix), which] / 8


@routine
def describe_forgone(seen: Observation, place: int, out: Forgone) -> None:
    item = seen.places[place] if place < PLACES else seen.market[place - PLACES]
    worn = seen.places[ITEM_SLOT[int(item.id)]]
    out.suffix, out.point = 2 * _ripeness(worn), 2 * _nearness_to_point(worn)
