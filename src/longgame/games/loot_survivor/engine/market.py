"""Buying items and potions."""

from longgame.games.loot_survivor.engine.intrinsics import has_member
from longgame.games.loot_survivor.engine.inventory import (
    exchange,
    lowest_empty_bag_place,
    put_new_item,
)
from longgame.games.loot_survivor.engine.jit import rule
from longgame.games.loot_survivor.engine.tables import (
    BEST_RANK,
    CHARISMA,
    HALVES,
    ITEM_ALONE,
    ITEM_LIST_PRICE,
    ITEM_RANK,
    ITEM_SLOT,
    NO_ITEM,
    PRICE_PER_RANK,
    SLOTS,
    item_sets,
)
from longgame.games.loot_survivor.engine.world import (
    MARKET,
    MARKET_SIZE,
    World,
    bag_is_full,
    max_health,
    stat,
)

POTION_HEALING = 10
POTION_DISCOUNT_PER_CHARISMA = 2

ITEMS_OF_SLOT = item_sets(SLOTS, lambda slot, item: ITEM_SLOT[item] == slot)
ITEMS_UP_TO_RANK = item_sets(BEST_RANK + 1, lambda rank, item: ITEM_RANK[item] <= rank)


@rule
def price(item: int, charisma: int) -> int:
    return max(1, ITEM_LIST_PRICE[item] - charisma)


@rule
def potion_price(level: int, charisma: int) -> int:
    return max(1, level - POTION_DISCOUNT_PER_CHARISMA * charisma)


@rule
def _items_on_offer(world: World, half: int) -> int:
    """One half of the set of items that are stocked, affordable, and not barred."""
    spending_power = world.gold + stat(world, CHARISMA) if world.gold > 0 else 0
    affordable: int = ITEMS_UP_TO_RANK[min(BEST_RANK, spending_power // PRICE_PER_RANK), half]
    barred = world.owned[half] | world.outclassed[half] | world.purchase_locks[half]
    return world.stock[half] & affordable & ~barred


@rule
def anything_on_offer(world: World) -> bool:
    return _items_on_offer(world, 0) | _items_on_offer(world, 1) != 0


@rule
def positions_on_offer(world: World) -> int:
    low, high = _items_on_offer(world, 0), _items_on_offer(world, 1)
    positions = 0
    for position in range(MARKET_SIZE):
        item = world.market[position]
        positions |= (low & ITEM_ALONE[item, 0] | high & ITEM_ALONE[item, 1] != 0) << position
    return positions


@rule
def buy(world: World, position: int) -> None:
    """Buy an item that is on offer, and wear it at once."""
    world.phase = MARKET
    item = world.market[position]
    slot = ITEM_SLOT[item]
    if has_member(world.filled, slot):
        if bag_is_full(world):
            # The mask allows this purchase though it fails: the game's one free loop.
            return
        exchange(world, slot, lowest_empty_bag_place(world))
    put_new_item(world, slot, item)
    world.gold -= price(item, stat(world, CHARISMA))
    world.market[position] = NO_ITEM
    world.stale_shelves |= 1 << position
    for half in range(HALVES):
        world.stock[half] &= ~ITEM_ALONE[item, half]
        world.purchase_locks[half] |= ITEMS_OF_SLOT[slot, half]


@rule
def can_buy_a_potion(world: World) -> bool:
    is_needed = max_health(world) - world.health >= POTION_HEALING
    return is_needed & (world.gold >= potion_price(world.level, stat(world, CHARISMA)))


@rule
def buy_potions(world: World) -> None:
    """Buy as many as the gold allows, wasting none."""
    each = potion_price(world.level, stat(world, CHARISMA))
    potions = min((max_health(world) - world.health) // POTION_HEALING, world.gold // each)
    world.gold -= potions * each
    world.health += potions * POTION_HEALING
