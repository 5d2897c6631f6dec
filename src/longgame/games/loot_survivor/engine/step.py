"""Starting and stepping many worlds, for both `Batch` and the `Game`."""

from typing import NamedTuple

import numpy as np

from longgame.games.loot_survivor.engine.actions import ACTIONS, NEVER_LEGAL, act
from longgame.games.loot_survivor.engine.intrinsics import has_member, prefetch
from longgame.games.loot_survivor.engine.jit import announced, kernel, routine, rule
from longgame.games.loot_survivor.engine.market_generation import (
    MarketQueue,
    stock_market,
    take_order,
)
from longgame.games.loot_survivor.engine.new_game import restart_seed, start_game
from longgame.games.loot_survivor.engine.observation import (
    BEAST_OFFSET,
    BUSIEST_BYTES,
    MARKET_OFFSET,
    Mask,
    Observation,
    observe,
)
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.sha512 import hash_lanes
from longgame.games.loot_survivor.engine.simd import LANES
from longgame.games.loot_survivor.engine.world import ALL_SHELVES, BAG_PLACES, WORN_PLACES, World

STEP_LIMIT = 2048
LOOK_AHEAD = 8
"""How many worlds ahead of the one being stepped to fetch an observation and a mask."""


class Buffers(NamedTuple):
    """The arrays of a batch, each with one entry for each world."""

    worlds: Row[World]
    observations: Row[Observation]
    masks: Row[Mask]
    reward: Row[float]
    xp: Row[int]
    illegal: Row[bool]
    terminated: Row[bool]
    truncated: Row[bool]


@announced
@kernel
def start_worlds(
    batch: Buffers, queue: MarketQueue, indices: Row[int], seeds: Row[np.uint64]
) -> None:
    for order in range(len(indices)):
        index = indices[order]
        world = batch.worlds[index]
        start_game(world, seeds[order])
        batch.reward[index] = 0
        batch.xp[index] = world.xp
        batch.illegal[index] = batch.terminated[index] = batch.truncated[index] = False
        _finish_step(batch, queue, index)
    fill_orders(batch, queue)


@kernel
def resume_worlds(batch: Buffers, indices: Row[int]) -> None:
    """Bring the other arrays up to date with some records that were written from outside."""
    for order in range(len(indices)):
        index = indices[order]
        world = batch.worlds[index]
        world.stale_places, world.stale_shelves = WORN_PLACES | BAG_PLACES, ALL_SHELVES
        world.stale_beast = True
        batch.reward[index] = 0
        batch.xp[index] = world.xp
        batch.illegal[index] = False
        batch.terminated[index] = world.health == 0
        batch.truncated[index] = world.over & (world.health > 0)
        observe(world, batch.observations[index], batch.masks[index])


@kernel
def narrow_actions(given: Row[int], actions: Row[int]) -> None:
    """Copy actions into bytes, which threads pass more cheaply. A non-action becomes illegal."""
    for index in range(len(actions)):
        actions[index] = given[index] if 0 <= given[index] < ACTIONS else NEVER_LEGAL


@routine
def advance(
    batch: Buffers, queue: MarketQueue, actions: Row[int], autoreset: bool, start: int, stop: int
) -> None:
    """Step a run of worlds. Some may be left waiting in the queue, for `fill_orders`."""
    for index in range(start, stop):
        world, action = batch.worlds[index], actions[index]
        if world.over:
            batch.reward[index] = 0
            batch.illegal[index] = False
            continue
        ahead = min(index + LOOK_AHEAD, len(actions) - 1)
        prefetch(batch.observations[ahead], 0, BUSIEST_BYTES)
        prefetch(batch.masks[ahead], 0, ACTIONS)
        xp_before = world.xp
        is_legal = take_step(world, action)
        is_dead = world.health == 0

        batch.reward[index] = world.xp - xp_before
        batch.xp[index] = world.xp
        batch.illegal[index] = not is_legal
        batch.terminated[index] = is_dead
        batch.truncated[index] = world.over & (not is_dead)
        if autoreset and world.over:
            start_game(world, restart_seed(world.seed))
        _finish_step(batch, queue, index)


@rule
def take_step(world: World, action: int) -> bool:
    """Whether it was legal. The world takes no other until it is stocked and observed."""
    is_legal = has_member(world.legal, action)
    if is_legal:
        act(world, action)
    world.steps += 1
    world.over = (world.health == 0) | (world.steps >= STEP_LIMIT)
    return is_legal


@rule
def _finish_step(batch: Buffers, queue: MarketQueue, index: int) -> None:
    """Observe a world now, or, if it has ordered a stock, once the order is filled.

    The delay changes nothing, since no rule runs between a restock and the end of its step.
    """
    world = batch.worlds[index]
    if not world.market_due:
        observe(world, batch.observations[index], batch.masks[index])
        return
    take_order(queue, world, index)
    prefetch(batch.observations[index], MARKET_OFFSET, BEAST_OFFSET)
    if queue.waiting == LANES:
        fill_orders(batch, queue)


@routine
def fill_orders(batch: Buffers, queue: MarketQueue) -> None:
    if queue.waiting:
        hash_lanes(queue.words)
    for lane in range(queue.waiting):
        index = queue.world_index[lane]
        stock_market(batch.worlds[index], queue, lane)
        observe(batch.worlds[index], batch.observations[index], batch.masks[index])
    queue.waiting = 0
