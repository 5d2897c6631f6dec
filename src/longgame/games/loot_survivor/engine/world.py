"""The state of one game, and the values that follow directly from it."""

from typing import Annotated

import numpy as np

from longgame.games.loot_survivor.engine.intrinsics import CACHE_LINE
from longgame.games.loot_survivor.engine.jit import rule
from longgame.games.loot_survivor.engine.records import (
    Flag,
    Index,
    Int8,
    Int16,
    Int32,
    Int64,
    Row,
    UInt64,
    layout,
)
from longgame.games.loot_survivor.engine.tables import (
    GREATNESS,
    HALVES,
    ITEM_RANK,
    SLOTS,
    STATS,
    VITALITY,
)

UPGRADE, MARKET, DROP, EQUIP, COMBAT, BUY = range(6)
NO_ENCOUNTER, BEAST, OBSTACLE, FOUND_GOLD, FOUND_HEALING, FOUND_ITEM = range(6)

# A *place* holds one owned item: the worn slots come first, and then the bag's positions.
BAG_SIZE = 15
PLACES = SLOTS + BAG_SIZE
WORN_PLACES = (1 << SLOTS) - 1
BAG_PLACES = ((1 << BAG_SIZE) - 1) << SLOTS
MARKET_SIZE = 25
ALL_SHELVES = (1 << MARKET_SIZE) - 1

BASE_HEALTH = 100
HEALTH_PER_VITALITY = 15
HEALTH_CAP = 1023

ItemSet = Annotated[Row[int], (np.int64, HALVES)]
Stats = Annotated[Row[int], (np.int8, STATS)]
ByPlace = Annotated[Row[int], (np.uint8, PLACES)]


class World:
    """One game. The fields that most steps use come first, to share cache lines."""

    counter: UInt64
    """The counter of a SplitMix64 generator."""
    legal: Int64
    """The set of legal actions."""
    gold: Int32
    filled: Int32
    """The set of places that hold an item."""
    stale_places: Int32
    """The set of places whose observation is out of date."""
    stale_shelves: Int32
    """The same for positions in the market."""
    xp: Int16
    level: Int16
    health: Int16
    points: Int16
    luck: Int16
    steps: Int16
    swap_locks: Int16
    """The set of slots swapped since the last explore, attack or flee attempt."""
    phase: Int8
    over: Flag
    base: Stats
    bonus: Stats
    macros: Flag
    flee_gate: Flag
    stale_beast: Flag
    """The observation shows a beast, so it must be rewritten even if there is none now."""
    market_due: Flag
    """The market awaits the stock that `market_key` names."""
    encounter: Int8
    """What the last explore met. With `encounter_id`, it is for display only."""
    encounter_id: Int8

    stock: ItemSet
    owned: ItemSet
    outclassed: ItemSet
    """The items that an owned rival keeps off offer."""
    purchase_locks: ItemSet
    """The items of the slots bought for since the last explore."""

    beast_health: Int16
    """A beast is present while this is above 0."""
    beast_full_health: Int16
    beast_level: Int16
    beast_rank: Int8
    beast_type: Index
    beast_first_name: Int8
    beast_second_name: Int8
    naming_seed: Int32

    item: ByPlace
    item_xp: Annotated[Row[int], (np.uint16, PLACES)]
    suffix: ByPlace
    first_name: ByPlace
    second_name: ByPlace
    market: Annotated[Row[int], (np.uint8, MARKET_SIZE)]
    seed: UInt64
    market_key: UInt64


WORLD = layout(World, pad_to=CACHE_LINE)


@rule
def stat(world: World, which: int) -> int:
    return world.base[which] + world.bonus[which]


@rule
def health_at_vitality(vitality: int) -> int:
    return min(HEALTH_CAP, BASE_HEALTH + HEALTH_PER_VITALITY * vitality)


@rule
def max_health(world: World) -> int:
    return health_at_vitality(stat(world, VITALITY))


@rule
def heal(world: World, amount: int) -> None:
    world.health = min(world.health + amount, max_health(world))


@rule
def hurt(world: World, damage: int) -> None:
    world.health = max(0, world.health - damage)


@rule
def greatness(world: World, place: int) -> int:
    return GREATNESS[world.item_xp[place]]


@rule
def item_power(world: World, place: int) -> int:
    """0 for an empty place."""
    return ITEM_RANK[world.item[place]] * greatness(world, place)


@rule
def beast_power(world: World) -> int:
    return world.beast_rank * world.beast_level


@rule
def bag_is_full(world: World) -> bool:
    return world.filled & BAG_PLACES == BAG_PLACES
