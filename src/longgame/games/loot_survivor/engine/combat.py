"""Attacking and fleeing."""

from longgame.games.loot_survivor.engine.damage import (
    damage_from_beast,
    damage_to_beast,
    jewelry_extra,
)
from longgame.games.loot_survivor.engine.dice import (
    byte,
    full,
    hit_location,
    is_critical,
    passes_check,
    short,
    take_dice,
)
from longgame.games.loot_survivor.engine.items import award_item_xp
from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.levelling import (
    bounty,
    gain_xp,
    go_to_upgrade_or_market,
    xp_reward,
)
from longgame.games.loot_survivor.engine.stocking import order_stock
from longgame.games.loot_survivor.engine.tables import DEXTERITY, GOLD_RING, RING
from longgame.games.loot_survivor.engine.world import World, beast_power, hurt, stat

# The draws of each event, in order.
PENALTY_DRAWS = 2
PENALTY_CRITICAL, PENALTY_LOCATION = range(1, PENALTY_DRAWS + 1)
ATTACK_DRAWS = 4
NAMING_ROLL, OWN_CRITICAL, REPLY_CRITICAL, REPLY_LOCATION = range(1, ATTACK_DRAWS + 1)
FLEE_DRAWS = 3
ESCAPE_CHECK, PURSUIT_CRITICAL, PURSUIT_LOCATION = range(1, FLEE_DRAWS + 1)

ITEM_XP_PER_KILL_XP = 2
ESCAPE_XP = 1


@routine
def attack(world: World, most_times: int) -> None:
    """Attack until the beast or the adventurer is dead, at most `most_times`."""
    _pay_swap_penalty(world)
    for _ in range(most_times):
        if world.health == 0:
            return
        dice = take_dice(world, ATTACK_DRAWS)
        damage = damage_to_beast(world, is_critical(byte(dice, OWN_CRITICAL), world.luck))
        if damage >= world.beast_health:
            _kill(world, short(dice, NAMING_ROLL))
            return
        world.beast_health -= damage
        _beast_strikes(world, byte(dice, REPLY_CRITICAL), byte(dice, REPLY_LOCATION))


@rule
def flee(world: World, most_times: int) -> None:
    """Try to flee until it works or the adventurer is dead, at most `most_times`."""
    _pay_swap_penalty(world)
    for _ in range(most_times):
        if world.health == 0:
            return
        dice = take_dice(world, FLEE_DRAWS)
        if passes_check(byte(dice, ESCAPE_CHECK), stat(world, DEXTERITY), world.level):
            world.beast_health = 0
            gain_xp(world, ESCAPE_XP)
            go_to_upgrade_or_market(world)
            return
        _beast_strikes(world, byte(dice, PURSUIT_CRITICAL), byte(dice, PURSUIT_LOCATION))


@rule
def _pay_swap_penalty(world: World) -> None:
    """One free strike for the beast, however many slots were swapped."""
    if world.swap_locks:
        world.swap_locks = 0
        dice = take_dice(world, PENALTY_DRAWS)
        _beast_strikes(world, byte(dice, PENALTY_CRITICAL), byte(dice, PENALTY_LOCATION))


@rule
def _beast_strikes(world: World, critical_roll: int, location_roll: int) -> None:
    critical = is_critical(critical_roll, world.level)
    hurt(world, damage_from_beast(world, hit_location(location_roll), critical))


@rule
def _kill(world: World, naming_roll: int) -> None:
    gold = bounty(beast_power(world))
    world.gold += gold + jewelry_extra(world, RING, GOLD_RING, gold)
    reward = xp_reward(beast_power(world), world.level)
    gain_xp(world, reward)
    award_item_xp(world, ITEM_XP_PER_KILL_XP * reward, naming_roll)
    world.beast_health = 0
    go_to_upgrade_or_market(world)
    # The original's test for a new level. It differs from the plain one only at the XP cap.
    if world.xp - reward < world.level * world.level:
        order_stock(world, full(take_dice(world, 1), 1))
