"""Starting a game."""

import numpy as np

from longgame.games.loot_survivor.engine.intrinsics import lowest_member
from longgame.games.loot_survivor.engine.inventory import clear_place, put_new_item
from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.market_generation import order_stock
from longgame.games.loot_survivor.engine.rng import full, take_draws, word
from longgame.games.loot_survivor.engine.tables import (
    BOOK,
    CLUB,
    HALVES,
    SHORT_SWORD,
    STATS,
    WAND,
    WEAPON,
    lookup,
)
from longgame.games.loot_survivor.engine.world import NO_ENCOUNTER, UPGRADE, World, max_health

NEW_GAME_DRAWS = 16
MARKET_KEY, WEAPON_DRAW, FIRST_STAT_DRAW = 2, 3, 4
STARTING_WEAPONS = lookup([WAND, BOOK, CLUB, SHORT_SWORD])
STARTING_XP = 4
STARTING_LEVEL = 2
STARTING_GOLD = 40
STARTING_POINTS = 1
STARTING_WOUND = 10

RESTART_SALT = np.uint64(0x5EED0FA11EDCA5E5)
# Restarts stay inside `core.seeds.TRAINING_RANGE`, so they never meet a held-out world.
FIRST_RESTART_SEED = np.uint64(1 << 62)


@routine
def start_game(world: World, seed: np.uint64) -> None:
    """Start afresh in a record that is all zeros or holds an old game. Its options stay."""
    while world.filled:
        clear_place(world, lowest_member(world.filled))
    for half in range(HALVES):
        world.owned[half] = world.outclassed[half] = world.purchase_locks[half] = 0
    for which in range(STATS):
        world.base[which] = world.bonus[which] = 0
    world.steps = world.naming_seed = world.swap_locks = world.beast_health = 0
    world.encounter = NO_ENCOUNTER
    world.over = False

    world.seed = world.counter = seed
    rng = take_draws(world, NEW_GAME_DRAWS)
    order_stock(world, full(rng, MARKET_KEY))
    put_new_item(world, WEAPON, STARTING_WEAPONS[word(rng, WEAPON_DRAW) % len(STARTING_WEAPONS)])
    for draw in range(FIRST_STAT_DRAW, NEW_GAME_DRAWS + 1):
        world.base[word(rng, draw) % STATS] += 1
    world.xp, world.level = STARTING_XP, STARTING_LEVEL
    world.gold, world.points = STARTING_GOLD, STARTING_POINTS
    world.health = max_health(world) - STARTING_WOUND
    world.phase = UPGRADE


@rule
def restart_seed(seed: np.uint64) -> np.uint64:
    """The seed of a world's next game, which depends on that of its last game alone."""
    return FIRST_RESTART_SEED | full(seed ^ RESTART_SALT, 1) >> np.uint64(2)
