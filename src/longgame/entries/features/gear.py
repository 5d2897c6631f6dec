"""Features of what is worn and carried."""

from typing import Annotated

import numpy as np

from longgame.entries.features.scales import BySlot, ByStat, ByType, Value, squash
from longgame.games.loot_survivor.engine.damage import NECK_ITEM_THAT_WARDS
from longgame.games.loot_survivor.engine.items import SUFFIX_GREATNESS
from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.observation import Observation, SeenItem
from longgame.games.loot_survivor.engine.reading import Status, read_greatness
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.tables import (
    ARMOUR_SLOTS,
    CHEST,
    GOLD_RING,
    ITEM_RANK,
    ITEM_SLOT,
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
