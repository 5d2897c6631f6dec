"""Random numbers.

SplitMix64's nth draw depends only on its counter plus n. So an event takes all of its draws at
once, by moving the counter, and then works out only those that it uses.
"""

import numpy as np

from longgame.games.loot_survivor.engine.jit import rule
from longgame.games.loot_survivor.engine.tables import ARMOUR_SLOTS, CHEST
from longgame.games.loot_survivor.engine.world import World

RngState = np.uint64
"""The counter as it was before an event's first draw."""

GAMMA = np.uint64(0x9E3779B97F4A7C15)
FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
BYTE_VALUES = 256


@rule
def take_draws(world: World, draws: int) -> RngState:
    rng = world.counter
    world.counter = rng + GAMMA * np.uint64(draws)
    return rng


@rule
def full(rng: RngState, draw: int) -> np.uint64:
    """All 64 bits of an event's draw number `draw`, from 1."""
    bits = rng + GAMMA * np.uint64(draw)
    bits = (bits ^ (bits >> np.uint64(30))) * FIRST_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(27))) * SECOND_MULTIPLIER
    return bits ^ (bits >> np.uint64(31))


@rule
def word(rng: RngState, draw: int) -> int:
    return np.int64(full(rng, draw) >> np.uint64(32))  # type: ignore[return-value]


@rule
def short(rng: RngState, draw: int) -> int:
    return word(rng, draw) & 0xFFFF


@rule
def byte(rng: RngState, draw: int) -> int:
    return word(rng, draw) & 0xFF


@rule
def is_critical(roll: int, percent: int) -> bool:
    return 100 * roll < BYTE_VALUES * percent


@rule
def passes_check(roll: int, stat_value: int, level: int) -> bool:
    return stat_value >= level or stat_value > level * roll // (BYTE_VALUES - 1)


@rule
def hit_location(roll: int) -> int:
    return CHEST + roll % ARMOUR_SLOTS
