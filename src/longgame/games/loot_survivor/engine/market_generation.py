"""Stocking a market from the SHA-512 digest of the world's seed and a key.

Hashing is the dearest thing that a step can do, so a rule only *orders* a stock. The step loop
gathers the orders of several worlds in a `MarketQueue`, and hashes them together.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine.intrinsics import (
    CACHE_LINE,
    count_members,
    lowest_member,
    without_lowest,
)
from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.records import Int64, Row, layout
from longgame.games.loot_survivor.engine.sha512 import ROUNDS
from longgame.games.loot_survivor.engine.simd import LANES
from longgame.games.loot_survivor.engine.tables import (
    HALF_SIZE,
    ITEM_ALONE,
    ITEM_COUNT,
    NO_ITEM,
    lookup,
)
from longgame.games.loot_survivor.engine.world import ALL_SHELVES, MARKET_SIZE, World

DIGEST_BYTES_READ = 31
ITEM_OF_BYTE = lookup([1 + b % ITEM_COUNT if b < 2 * ITEM_COUNT else NO_ITEM for b in range(256)])
SET_OF_BYTE = ITEM_ALONE[list(ITEM_OF_BYTE)]

# The original keeps the stock in a Python set, so the shelf order is that of CPython's hash
# table. From 19 items on, the table has more cells than there are ids: the order is ascending.
FEWEST_IN_ASCENDING_ORDER = 19
FIRST_TABLE_CELLS = 8
FIRST_TABLE_ITEMS = 5
SECOND_TABLE_CELLS = 32
PROBE_RUN = 10
PERTURB_SHIFT = 5


class MarketQueue:
    """One thread's waiting orders, and room to fill them."""

    words: Annotated[NDArray[np.uint64], (np.uint64, (ROUNDS, LANES))]
    """A column for each order: its message, and after hashing, its digest."""
    world_index: Annotated[Row[int], (np.int64, LANES)]
    waiting: Int64
    named: Annotated[Row[int], (np.int8, MARKET_SIZE)]
    cells: Annotated[Row[int], (np.int8, SECOND_TABLE_CELLS)]


MARKET_QUEUE = layout(MarketQueue, pad_to=CACHE_LINE)


@rule
def order_stock(world: World, key: np.uint64) -> None:
    world.market_key = key
    world.market_due = True


@rule
def take_order(queue: MarketQueue, world: World, world_index: int) -> None:
    lane = queue.waiting
    queue.words[0, lane] = world.seed
    queue.words[1, lane] = world.market_key
    queue.world_index[lane] = world_index
    queue.waiting += 1


@rule
def stock_market(world: World, queue: MarketQueue, lane: int) -> None:
    """Fill the shelves from the digest in one lane."""
    low = high = 0
    for index in range(DIGEST_BYTES_READ):
        named = _digest_byte(queue, lane, index)
        if index < MARKET_SIZE or count_members(low) + count_members(high) < MARKET_SIZE:
            low |= SET_OF_BYTE[named, 0]
            high |= SET_OF_BYTE[named, 1]
    world.stock[0], world.stock[1] = low, high
    world.market_due = False
    world.stale_shelves = ALL_SHELVES
    if count_members(low) + count_members(high) >= FEWEST_IN_ASCENDING_ORDER:
        _shelve_ascending(world, low, high)
    else:
        _shelve_in_table_order(world, queue, lane)


@rule
def _digest_byte(queue: MarketQueue, lane: int, index: int) -> int:
    return np.int64(queue.words[index // 8, lane]) >> (56 - 8 * (index % 8)) & 0xFF  # type: ignore[return-value]


@rule
def _shelve_ascending(world: World, low: int, high: int) -> None:
    # Always 25 turns of the loop: one that stopped early would be mispredicted.
    for position in range(MARKET_SIZE):
        next_high = HALF_SIZE + lowest_member(high) if high else NO_ITEM
        world.market[position] = lowest_member(low) if low else next_high
        high = high if low else without_lowest(high)
        low = without_lowest(low)


@routine
def _shelve_in_table_order(world: World, queue: MarketQueue, lane: int) -> None:
    count = low = high = 0
    for index in range(DIGEST_BYTES_READ):
        named = _digest_byte(queue, lane, index)
        queue.named[count] = ITEM_OF_BYTE[named]
        low |= SET_OF_BYTE[named, 0]
        high |= SET_OF_BYTE[named, 1]
        count = count_members(low) + count_members(high)
    _put_in_table_order(queue, min(count, FIRST_TABLE_ITEMS), FIRST_TABLE_CELLS)
    if count >= FIRST_TABLE_ITEMS:
        _put_in_table_order(queue, count, SECOND_TABLE_CELLS)
    for position in range(MARKET_SIZE):
        world.market[position] = queue.named[position] if position < count else NO_ITEM


@rule
def _put_in_table_order(queue: MarketQueue, count: int, size: int) -> None:
    """Reorder the first `count` named items as a hash table of `size` cells would list them."""
    taken = 0
    for index in range(count):
        item = queue.named[index]
        cell = _free_cell(taken, item, size)
        taken |= 1 << cell
        queue.cells[cell] = item
    for index in range(count):
        queue.named[index] = queue.cells[lowest_member(taken)]
        taken = without_lowest(taken)


@rule
def _free_cell(taken: int, item: int, size: int) -> int:
    anchor, perturb = item % size, item
    while True:
        run = PROBE_RUN if anchor + PROBE_RUN <= size else 1
        candidates = ((1 << run) - 1) << anchor & ~taken
        if candidates:
            return lowest_member(candidates)
        perturb >>= PERTURB_SHIFT
        anchor = (5 * anchor + 1 + perturb) % size
