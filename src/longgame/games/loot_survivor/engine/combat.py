"""Attacking and fleeing."""

from longgame.games.loot_survivor.engine.damage import (
    damage_from_beast,
    damage_to_beast,
    jewelry_extra,
)
from longgame.games.loot_survivor.engine.items import award_item_xp
from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.levelling import (
    bounty,
    gain_xp,
    go_to_upgrade_or_market,
    xp_reward,
)
from longgame.games.loot_survivor.engine.market_generation import order_stock
from longgame.games.loot_survivor.engine.rng import (
    byte,
    full,
    hit_location,
    is_critical,
    passes_check,
    short,
    take_draws,
)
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
        rng = take_draws(world, ATTACK_DRAWS)
        damage = damage_to_beast(world, is_critical(byte(rng, OWN_CRITICAL), world.luck))
        if damage >= world.beast_health:
            _kill(world, short(rng, NAMING_ROLL))
            return
        world.beast_health -= damage
        _beast_strikes(world, byte(rng, REPLY_CRITICAL), byte(rng, REPLY_LOCATION))


@rule
def flee(world: World, most_times: int) -> None:
    """Try to flee until it works or the adventurer is dead, at most `most_times`."""
    _pay_swap_penalty(world)
    for _ in range(most_times):
        if world.health == 0:
            return
        rng = take_draws(world, FLEE_DRAWS)
        if passes_check(byte(rng, ESCAPE_CHECK), stat(world, DEXTERITY), world.level):
            world.beast_health = 0
            gain_xp(world, ESCAPE_XP)
            go_to_upgrade_or_market(world)
            return
        _beast_strikes(world, byte(rng, PURSUIT_CRITICAL), byte(rng, PURSUIT_LOCATION))


@rule
def _pay_swap_penalty(world: World) -> None:
    """One free strike for the beast, however many slots were swapped."""
    if world.swap_locks:
        world.swap_locks = 0
        rng = take_draws(world, PENALTY_DRAWS)
        _beast_strikes(world, byte(rng, PENALTY_CRITICAL), byte(rng, PENALTY_LOCATION))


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
        order_stock(world, full(take_draws(world, 1), 1))
