"""The combat forecast: closed-form averages for a fight with the gear now worn.

Every operand is cast to float32, since Numba would widen `1 - x` or `x * n` to float64. The flee
gate compares the risk with a constant and exact ties occur, so the last bit matters.
"""

from typing import Annotated

import numpy as np

from longgame.games.loot_survivor.engine.damage import (
    LEAST_DAMAGE_FROM_BEAST,
    LEAST_DAMAGE_TO_BEAST,
    force_on_armour,
    jewelry_extra,
    name_bonus,
    strength_bonus,
    ward,
    weapon_force,
)
from longgame.games.loot_survivor.engine.jit import rule
from longgame.games.loot_survivor.engine.records import Float32, Row
from longgame.games.loot_survivor.engine.tables import (
    ARMOUR_SLOTS,
    CHEST,
    PLATINUM_RING,
    RING,
    TITANIUM_RING,
    WEAPON,
)
from longgame.games.loot_survivor.engine.world import World, beast_power, item_power

ROUNDS_CAP = np.float32(10)
DAMAGE_SCALE = np.float32(100)
PERCENT = np.float32(100)


class Forecast:
    """The last ten values of the observation."""

    rounds_to_die: Float32
    rounds_to_kill: Float32
    risk: Float32
    dealt: Float32
    taken: Float32
    taken_by_slot: Annotated[Row[np.float32], (np.float32, ARMOUR_SLOTS)]


@rule
def write_forecast(world: World, forecast: Forecast) -> None:
    dealt = _mean_dealt(world)
    total = np.float32(0)
    for armour in range(ARMOUR_SLOTS):
        on_slot = _mean_taken(world, CHEST + armour)
        forecast.taken_by_slot[armour] = on_slot / DAMAGE_SCALE
        total += on_slot
    taken = total / np.float32(ARMOUR_SLOTS)
    rounds_to_die = np.float32(world.health) / taken
    rounds_to_kill = np.float32(world.beast_health) / dealt
    forecast.rounds_to_die = min(ROUNDS_CAP, rounds_to_die)
    forecast.rounds_to_kill = min(ROUNDS_CAP, rounds_to_kill)
    forecast.risk = min(ROUNDS_CAP, rounds_to_kill / rounds_to_die)
    forecast.dealt = dealt / DAMAGE_SCALE
    forecast.taken = taken / DAMAGE_SCALE


@rule
def clear_forecast(forecast: Forecast) -> None:
    zero = np.float32(0)
    forecast.rounds_to_die = forecast.rounds_to_kill = forecast.risk = zero
    forecast.dealt = forecast.taken = zero
    for armour in range(ARMOUR_SLOTS):
        forecast.taken_by_slot[armour] = zero


@rule
def _blend(plain: int, critical: int, percent: int) -> np.float32:
    chance = np.float32(percent) / PERCENT
    return (np.float32(1) - chance) * np.float32(plain) + chance * np.float32(critical)


@rule
def _mean_dealt(world: World) -> np.float32:
    force = weapon_force(world)
    names = name_bonus(world, WEAPON, force)
    blow = force + strength_bonus(world, force) + names
    plain = max(LEAST_DAMAGE_TO_BEAST, blow - beast_power(world))
    critical = plain + force + jewelry_extra(world, RING, TITANIUM_RING, force)
    ring_extra = jewelry_extra(world, RING, PLATINUM_RING, names)
    return _blend(plain, critical, world.luck) + np.float32(ring_extra)


@rule
def _mean_taken(world: World, slot: int) -> np.float32:
    force = force_on_armour(world, slot, beast_power(world), world.beast_type)
    blow = force + name_bonus(world, slot, force)
    through = max(LEAST_DAMAGE_FROM_BEAST, blow - item_power(world, slot)) - ward(world, slot)
    plain = max(LEAST_DAMAGE_FROM_BEAST, through)
    critical = max(LEAST_DAMAGE_FROM_BEAST, through + force)
    return _blend(plain, critical, min(world.level, 100))
