"""Gaining, swapping and dropping items."""

from longgame.games.loot_survivor.engine.intrinsics import lowest_member, without_lowest
from longgame.games.loot_survivor.engine.items import is_jewelry, recount_bonuses
from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.levelling import go_to_upgrade_or_market
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.tables import (
    HALVES,
    ITEM_ALONE,
    ITEM_COUNT,
    ITEM_RANK,
    ITEM_SLOT,
    ITEM_TYPE,
    NO_ITEM,
    SLOTS,
    item_sets,
)
from longgame.games.loot_survivor.engine.world import BAG_PLACES, COMBAT, World

OUTCLASSED_BY = item_sets(
    ITEM_COUNT + 1,
    lambda rival, item: (
        ITEM_SLOT[item] == ITEM_SLOT[rival]
        and ITEM_TYPE[item] == ITEM_TYPE[rival]
        and ITEM_RANK[item] <= ITEM_RANK[rival]
    ),
)


@rule
def owns(world: World, item: int) -> bool:
    return bool(world.owned[0] & ITEM_ALONE[item, 0] | world.owned[1] & ITEM_ALONE[item, 1])


@rule
def lowest_empty_bag_place(world: World) -> int:
    return lowest_member(~world.filled & BAG_PLACES)


@rule
def put_new_item(world: World, place: int, item: int) -> None:
    """Put an item with no XP and no specials in an empty place."""
    world.item[place] = item
    world.filled |= 1 << place
    world.stale_places |= 1 << place
    _note_owned(world, place)


@rule
def clear_place(world: World, place: int) -> None:
    world.item[place] = NO_ITEM
    world.item_xp[place] = 0
    world.suffix[place] = world.first_name[place] = world.second_name[place] = 0
    world.filled &= ~(1 << place)
    world.stale_places |= 1 << place


@routine
def exchange(world: World, one: int, other: int) -> None:
    """Trade the contents of two places, either of which may be empty."""
    _exchange_values(world.item, one, other)
    _exchange_values(world.item_xp, one, other)
    _exchange_values(world.suffix, one, other)
    _exchange_values(world.first_name, one, other)
    _exchange_values(world.second_name, one, other)
    both = 1 << one | 1 << other
    if world.filled & both != both:
        world.filled ^= both
    world.stale_places |= both
    if is_jewelry(world.item[one]) or is_jewelry(world.item[other]):
        _note_all_owned(world)


@rule
def swap(world: World, position: int) -> None:
    slot = ITEM_SLOT[world.item[SLOTS + position]]
    exchange(world, slot, SLOTS + position)
    world.swap_locks |= 1 << slot
    _leave_bag(world)


@rule
def drop(world: World, position: int) -> None:
    clear_place(world, SLOTS + position)
    _note_all_owned(world)
    _leave_bag(world)


@rule
def swappable_positions(world: World) -> int:
    """The set of bag positions that hold an item whose slot has no swap lock."""
    positions = unchecked = world.filled >> SLOTS
    while unchecked and world.swap_locks:
        position = lowest_member(unchecked)
        unchecked = without_lowest(unchecked)
        locked = world.swap_locks >> ITEM_SLOT[world.item[SLOTS + position]] & 1
        positions ^= locked << position
    return positions


@rule
def _exchange_values(row: Row[int], one: int, other: int) -> None:
    row[one], row[other] = row[other], row[one]


@routine
def _leave_bag(world: World) -> None:
    recount_bonuses(world)
    if world.beast_health > 0:
        world.phase = COMBAT
    else:
        go_to_upgrade_or_market(world)


@rule
def _note_owned(world: World, place: int) -> None:
    item = world.item[place]
    rival = NO_ITEM if place < SLOTS and is_jewelry(item) else item
    for half in range(HALVES):
        world.owned[half] |= ITEM_ALONE[item, half]
        world.outclassed[half] |= OUTCLASSED_BY[rival, half]


@routine
def _note_all_owned(world: World) -> None:
    for half in range(HALVES):
        world.owned[half] = world.outclassed[half] = 0
    places = world.filled
    while places:
        _note_owned(world, lowest_member(places))
        places = without_lowest(places)
