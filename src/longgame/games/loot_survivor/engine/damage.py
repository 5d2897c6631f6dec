"""How much a strike does."""

import numpy as np

from longgame.games.loot_survivor.engine.jit import rule
from longgame.games.loot_survivor.engine.tables import (
    AMULET,
    ITEM_TYPE,
    NECK,
    NECKLACE,
    PENDANT,
    PLATINUM_RING,
    RING,
    STRENGTH,
    TITANIUM_RING,
    WEAPON,
    lookup,
)
from longgame.games.loot_survivor.engine.world import (
    World,
    beast_power,
    greatness,
    item_power,
    stat,
)

STRONG, EVEN, WEAK = 1, 0, -1
MATCHUP = np.array(
    [
        # no armour, cloth, hide, metal
        [EVEN, EVEN, EVEN, EVEN],
        [STRONG, EVEN, WEAK, STRONG],  # magic
        [STRONG, STRONG, EVEN, WEAK],  # blade
        [STRONG, WEAK, STRONG, EVEN],  # bludgeon
    ],
    np.int8,
)
NECK_ITEM_THAT_WARDS = lookup([-1, AMULET, PENDANT, NECKLACE])
"""By type of armour."""

FIRST_NAME_FACTOR = 8
SECOND_NAME_FACTOR = 2
JEWELRY_PERCENT_PER_GREATNESS = 3
STRENGTH_TO_DOUBLE = 10
LEAST_DAMAGE_TO_BEAST = 4
LEAST_DAMAGE_FROM_BEAST = 2
LEAST_DAMAGE_FROM_OBSTACLE = 4
SURPRISE_PERCENT = 75


@rule
def force_of(power: int, attack_type: int, defence_type: int) -> int:
    matchup: int = MATCHUP[attack_type, defence_type]
    return power + matchup * (power >> 1)


@rule
def name_bonus(world: World, slot: int, force: int) -> int:
    """What the attacker gains when the beast's names match those of the item in `slot`."""
    if world.beast_first_name == 0:
        return 0
    first = FIRST_NAME_FACTOR * (world.first_name[slot] == world.beast_first_name)
    second = SECOND_NAME_FACTOR * (world.second_name[slot] == world.beast_second_name)
    return (first + second) * force


@rule
def jewelry_extra(world: World, slot: int, item: int, amount: int) -> int:
    """The share of `amount` that `item` adds, if it is worn in `slot`."""
    if world.item[slot] != item:
        return 0
    return amount * JEWELRY_PERCENT_PER_GREATNESS * greatness(world, slot) // 100


@rule
def weapon_force(world: World) -> int:
    return force_of(item_power(world, WEAPON), ITEM_TYPE[world.item[WEAPON]], world.beast_type)


@rule
def strength_bonus(world: World, force: int) -> int:
    return force * stat(world, STRENGTH) // STRENGTH_TO_DOUBLE


@rule
def force_on_armour(world: World, slot: int, power: int, attack_type: int) -> int:
    return force_of(power, attack_type, ITEM_TYPE[world.item[slot]])


@rule
def ward(world: World, slot: int) -> int:
    suitable = NECK_ITEM_THAT_WARDS[ITEM_TYPE[world.item[slot]]]
    return jewelry_extra(world, NECK, suitable, item_power(world, slot))


@rule
def damage_to_beast(world: World, critical: bool) -> int:
    force = weapon_force(world)
    names = name_bonus(world, WEAPON, force)
    blow = force + strength_bonus(world, force) + force * critical + names
    return (
        max(LEAST_DAMAGE_TO_BEAST, blow - beast_power(world))
        + jewelry_extra(world, RING, PLATINUM_RING, names)
        + jewelry_extra(world, RING, TITANIUM_RING, force * critical)
    )


@rule
def damage_from_beast(world: World, slot: int, critical: bool) -> int:
    force = force_on_armour(world, slot, beast_power(world), world.beast_type)
    blow = force + force * critical + name_bonus(world, slot, force)
    return max(LEAST_DAMAGE_FROM_BEAST, blow - item_power(world, slot) - ward(world, slot))


@rule
def damage_from_ambush(world: World, slot: int, critical: bool) -> int:
    return damage_from_beast(world, slot, critical) * SURPRISE_PERCENT // 100


@rule
def damage_from_obstacle(world: World, slot: int, critical: bool, power: int, kind: int) -> int:
    force = force_on_armour(world, slot, power, kind)
    blow = force + force * critical - item_power(world, slot) - ward(world, slot)
    return max(LEAST_DAMAGE_FROM_OBSTACLE, blow) * SURPRISE_PERCENT // 100
