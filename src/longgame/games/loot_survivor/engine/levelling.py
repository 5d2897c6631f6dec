"""XP, levels and stat points."""

from longgame.games.loot_survivor.engine.jit import rule
from longgame.games.loot_survivor.engine.tables import STATS, VITALITY
from longgame.games.loot_survivor.engine.world import (
    HEALTH_PER_VITALITY,
    MARKET,
    UPGRADE,
    World,
    heal,
)

MAX_XP = 32767
MAX_BASE_STAT = 31
LEAST_XP_REWARD = 4
DISCOUNT_PER_LEVEL = 2
MOST_DISCOUNT = 95


@rule
def bounty(power: int) -> int:
    return power // 2


@rule
def xp_reward(power: int, level: int) -> int:
    """What a beast or an obstacle of this power is worth to an adventurer of this level."""
    percent = 100 - min(MOST_DISCOUNT, DISCOUNT_PER_LEVEL * level)
    return max(LEAST_XP_REWARD, bounty(power) * percent // 100)


@rule
def gain_xp(world: World, amount: int) -> None:
    world.xp = min(MAX_XP, world.xp + amount)
    while (world.level + 1) * (world.level + 1) <= world.xp:
        world.level += 1
        world.points += 1


@rule
def raisable_stats(world: World) -> int:
    stats = 0
    for which in range(STATS):
        stats |= (world.base[which] < MAX_BASE_STAT) << which
    return stats


@rule
def go_to_upgrade_or_market(world: World) -> None:
    # With every stat at its limit there would be no legal action, so points then stay unspent.
    world.phase = UPGRADE if world.points > 0 and raisable_stats(world) != 0 else MARKET


@rule
def raise_stat(world: World, which: int) -> None:
    world.base[which] += 1
    world.points -= 1
    heal(world, HEALTH_PER_VITALITY if which == VITALITY else 0)
    go_to_upgrade_or_market(world)
