"""Features of what is worn and carried, and of the stats that it has yet to give."""

from typing import Annotated

import numpy as np

from longgame.games.loot_survivor.engine.damage import NECK_ITEM_THAT_WARDS
from longgame.games.loot_survivor.engine.items import SUFFIX_GREATNESS, SUFFIX_XP
from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.observation import (
    Observation,
    SeenItem,
    Status,
    read_greatness,
)
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.tables import (
    ARMOUR_SLOTS,
    CHEST,
    GOLD_RING,
    ITEM_RANK,
    ITEM_SLOT,
    MAX_ITEM_XP,
    NECK,
    NO_ITEM,
    RING,
    SILVER_RING,
    SLOTS,
    STATS,
    SUFFIX_BONUS,
    TITANIUM_RING,
    WEAPON,
)
from longgame.games.loot_survivor.engine.world import PLACES
from longgame.loot_learning.features.scales import BySlot, ByStat, ByType, Value, squash

USEFUL_RINGS = (SILVER_RING, TITANIUM_RING, GOLD_RING)
ByRing = Annotated[Row[float], (np.float32, len(USEFUL_RINGS))]


class Gear:
    ranks: BySlot
    greatness: BySlot
    armour_types: ByType
    armour: Value
    weakest_armour: Value
    bare_slots: Value
    warded: Value
    """How much of the armour the neck item suits."""
    ring: ByRing
    weapons: ByType
    """The strongest of each type, worn or carried."""
    weapon: Value
    named: Value
    """Whether suffixes are on view."""
    coming_stats: ByStat
    """What the worn items will add once they earn their suffixes."""
    bag: Value


@rule
def power_of(item: SeenItem) -> int:
    return ITEM_RANK[int(item.id)] * read_greatness(item)


@rule
def suits(neck_item: int, armour: SeenItem) -> bool:
    return NECK_ITEM_THAT_WARDS[int(armour.type)] == neck_item


@routine
def describe_gear(seen: Observation, status: Status, out: Gear) -> None:
    for slot in range(SLOTS):
        item = seen.places[slot]
        out.ranks[slot] = 2.5 * float(item.rank) - 1
        out.greatness[slot] = 2.5 * float(item.greatness) - 1
        if item.suffix > 0 and read_greatness(item) < SUFFIX_GREATNESS:
            for which in range(STATS):
                out.coming_stats[which] += SUFFIX_BONUS[int(item.suffix), which] / 4
    total, weakest = 0, power_of(seen.places[CHEST])
    for slot in range(CHEST, CHEST + ARMOUR_SLOTS):
        item = seen.places[slot]
        total, weakest = total + power_of(item), min(weakest, power_of(item))
        if item.id == NO_ITEM:
            out.bare_slots += 0.5
        else:
            out.armour_types[int(item.type) - 1] += 0.4
            out.warded += 0.4 * suits(int(seen.places[NECK].id), item)
    out.armour = total / ARMOUR_SLOTS / (1.5 * status.level) - 1
    out.weakest_armour = weakest / (1.5 * status.level) - 0.5
    for index, ring in enumerate(USEFUL_RINGS):
        out.ring[index] = seen.places[RING].id == ring
    out.weapon = 2 * squash(power_of(seen.places[WEAPON]) / (3 * status.level)) - 2
    out.named = bool(seen.places[WEAPON].suffix > 0)
    for place in range(PLACES):
        item = seen.places[place]
        if item.id == NO_ITEM:
            continue
        out.bag += 0.2 * (place >= SLOTS)
        if ITEM_SLOT[int(item.id)] == WEAPON:
            kind = int(item.type) - 1
            out.weapons[kind] = max(out.weapons[kind], squash(power_of(item) / (3 * status.level)))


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
