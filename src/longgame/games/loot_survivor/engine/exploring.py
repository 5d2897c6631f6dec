"""Exploring: beasts, obstacles and discoveries."""

import numpy as np

from longgame.games.loot_survivor.engine.damage import damage_from_ambush, damage_from_obstacle
from longgame.games.loot_survivor.engine.intrinsics import has_member
from longgame.games.loot_survivor.engine.inventory import (
    lowest_empty_bag_place,
    owns,
    put_new_item,
)
from longgame.games.loot_survivor.engine.items import award_item_xp
from longgame.games.loot_survivor.engine.jit import rule
from longgame.games.loot_survivor.engine.levelling import (
    gain_xp,
    go_to_upgrade_or_market,
    xp_reward,
)
from longgame.games.loot_survivor.engine.rng import (
    BYTE_VALUES,
    RngState,
    byte,
    hit_location,
    is_critical,
    passes_check,
    short,
    take_draws,
    word,
)
from longgame.games.loot_survivor.engine.tables import (
    BEST_RANK,
    FIRST_NAME_COUNT,
    HALVES,
    INTELLIGENCE,
    ITEM_IDS,
    ITEM_LIST_PRICE,
    ITEM_RANK,
    ITEM_SLOT,
    SECOND_NAME_COUNT,
    WISDOM,
    lookup,
    rank_of_tier,
    read_table,
)
from longgame.games.loot_survivor.engine.world import (
    BEAST,
    COMBAT,
    FOUND_GOLD,
    FOUND_HEALING,
    FOUND_ITEM,
    HEALTH_CAP,
    OBSTACLE,
    World,
    bag_is_full,
    heal,
    hurt,
    stat,
)

# An explore's draws, in order.
EXPLORE_DRAWS = 18
ENCOUNTER_KIND = 1
BEAST_ID, BEAST_HEALTH, BEAST_LEVEL, AMBUSH_LOCATION, AMBUSH_CRITICAL, AMBUSH_CHECK = range(2, 8)
BEAST_FIRST_NAME, BEAST_SECOND_NAME = range(8, 10)
OBSTACLE_ID, OBSTACLE_LEVEL, OBSTACLE_LOCATION, OBSTACLE_CRITICAL, DODGE_CHECK = range(10, 15)
OBSTACLE_NAMING_ROLL = 15
FIND_KIND, FIND_SIZE, FIND_ITEM = range(16, 19)

ENCOUNTER_KINDS = 3

# A beast and an obstacle of the same id have the same type and tier.
_THREATS = read_table("beasts")
THREAT_COUNT = len(_THREATS)
THREAT_RANK = lookup([0, *(rank_of_tier(int(row["tier"])) for row in _THREATS)])
THREAT_TYPE = lookup([0, *(int(row["type"]) for row in _THREATS)])

THREAT_LEVELS_PER_LEVEL = 3
BEAST_HEALTH_PER_LEVEL = 20
NAMED_BEAST_LEVEL = 19
# What is added for an adventurer below level 10, below 20, and so on.
LEVELS_PER_BAND = 10
LEVEL_EXTRA = lookup([0, 0, 10, 20, 40, 80])
HEALTH_EXTRA = lookup([10, 10, 100, 200, 400, 500], np.int16)

DISCOVERY_XP = 1
FIRST_HEALING_ROLL = 114
FIRST_ITEM_ROLL = 229
HEALING_PER_SIZE = 2
RANK_OF_FIND = lookup(1 + np.searchsorted([127, 203, 234, 249], range(BYTE_VALUES), "right"))
_ITEMS_OF_RANK = [[i for i in ITEM_IDS if ITEM_RANK[i] == 1 + r] for r in range(BEST_RANK)]
ITEM_OF_FIND = np.array([np.resize(items, BYTE_VALUES) for items in _ITEMS_OF_RANK], np.int8)
"""By rank less one, and roll."""


@rule
def explore(world: World) -> None:
    world.swap_locks = 0
    for half in range(HALVES):
        world.purchase_locks[half] = 0
    level = world.level
    rng = take_draws(world, EXPLORE_DRAWS)
    kind = BEAST + word(rng, ENCOUNTER_KIND) % ENCOUNTER_KINDS
    if kind == BEAST:
        _meet_beast(world, rng)
    elif kind == OBSTACLE:
        _meet_obstacle(world, rng)
    else:
        _discover(world, rng)
    # A point that an item yields without a new level waits for a later visit to Upgrade.
    if world.level > level:
        go_to_upgrade_or_market(world)


@rule
def _band(world: World) -> int:
    return min(world.level // LEVELS_PER_BAND, len(LEVEL_EXTRA) - 1)


@rule
def _threat_level(world: World, roll: int) -> int:
    return 1 + roll % (THREAT_LEVELS_PER_LEVEL * world.level) + LEVEL_EXTRA[_band(world)]


@rule
def _meet_beast(world: World, rng: RngState) -> None:
    beast = 1 + word(rng, BEAST_ID) % THREAT_COUNT
    world.encounter, world.encounter_id = BEAST, beast
    world.phase = COMBAT
    world.beast_rank, world.beast_type = THREAT_RANK[beast], THREAT_TYPE[beast]
    world.beast_level = _threat_level(world, short(rng, BEAST_LEVEL))
    health = 1 + short(rng, BEAST_HEALTH) % (BEAST_HEALTH_PER_LEVEL * world.level)
    health = min(HEALTH_CAP, health + HEALTH_EXTRA[_band(world)])
    world.beast_health = world.beast_full_health = health
    world.beast_first_name = world.beast_second_name = 0
    if world.beast_level >= NAMED_BEAST_LEVEL:
        world.beast_first_name = 1 + byte(rng, BEAST_FIRST_NAME) % FIRST_NAME_COUNT
        world.beast_second_name = 1 + byte(rng, BEAST_SECOND_NAME) % SECOND_NAME_COUNT
    if not passes_check(byte(rng, AMBUSH_CHECK), stat(world, WISDOM), world.level):
        slot = hit_location(byte(rng, AMBUSH_LOCATION))
        critical = is_critical(byte(rng, AMBUSH_CRITICAL), world.level)
        hurt(world, damage_from_ambush(world, slot, critical))


@rule
def _meet_obstacle(world: World, rng: RngState) -> None:
    obstacle = 1 + word(rng, OBSTACLE_ID) % THREAT_COUNT
    world.encounter, world.encounter_id = OBSTACLE, obstacle
    power = THREAT_RANK[obstacle] * _threat_level(world, short(rng, OBSTACLE_LEVEL))
    if not passes_check(byte(rng, DODGE_CHECK), stat(world, INTELLIGENCE), world.level):
        slot = hit_location(byte(rng, OBSTACLE_LOCATION))
        critical = is_critical(byte(rng, OBSTACLE_CRITICAL), world.level)
        hurt(world, damage_from_obstacle(world, slot, critical, power, THREAT_TYPE[obstacle]))
    if world.health > 0:
        reward = xp_reward(power, world.level)
        gain_xp(world, reward)
        award_item_xp(world, reward, short(rng, OBSTACLE_NAMING_ROLL))


@rule
def _discover(world: World, rng: RngState) -> None:
    kind, size = byte(rng, FIND_KIND), byte(rng, FIND_SIZE)
    if kind < FIRST_HEALING_ROLL:
        world.encounter = FOUND_GOLD
        world.gold += 1 + size % world.level
    elif kind < FIRST_ITEM_ROLL:
        world.encounter = FOUND_HEALING
        heal(world, HEALING_PER_SIZE * (1 + size % world.level))
    else:
        _find_item(world, ITEM_OF_FIND[RANK_OF_FIND[size] - 1, byte(rng, FIND_ITEM)])
    gain_xp(world, DISCOVERY_XP)


@rule
def _find_item(world: World, item: int) -> None:
    world.encounter, world.encounter_id = FOUND_ITEM, item
    slot = ITEM_SLOT[item]
    slot_is_taken = has_member(world.filled, slot)
    if owns(world, item) or (slot_is_taken and bag_is_full(world)):
        world.encounter = FOUND_GOLD
        world.gold += ITEM_LIST_PRICE[item]
    else:
        put_new_item(world, lowest_empty_bag_place(world) if slot_is_taken else slot, item)
