"""The 57 actions: which are legal, and what each does."""

import numpy as np

from longgame.games.loot_survivor.engine.combat import attack, flee
from longgame.games.loot_survivor.engine.exploring import explore
from longgame.games.loot_survivor.engine.inventory import drop, swap, swappable_positions
from longgame.games.loot_survivor.engine.jit import rule
from longgame.games.loot_survivor.engine.levelling import raisable_stats, raise_stat
from longgame.games.loot_survivor.engine.market import (
    anything_on_offer,
    buy,
    buy_potions,
    can_buy_a_potion,
    positions_on_offer,
)
from longgame.games.loot_survivor.engine.tables import SLOTS, STATS
from longgame.games.loot_survivor.engine.world import (
    BAG_SIZE,
    BUY,
    COMBAT,
    DROP,
    EQUIP,
    MARKET,
    MARKET_SIZE,
    UPGRADE,
    World,
    bag_is_full,
    max_health,
)

EXPLORE, ATTACK, FLEE, OPEN_EQUIP, OPEN_DROP, OPEN_BUY, POTIONS = range(7)
FIGHT_MACRO, FLEE_MACRO, NEVER_LEGAL, EXPLORE_MACRO = range(7, 11)
PICK_BAG = 11
PICK_MARKET = PICK_BAG + BAG_SIZE
RAISE_STAT = PICK_MARKET + MARKET_SIZE
ACTIONS = RAISE_STAT + STATS
MACROS = 1 << FIGHT_MACRO | 1 << FLEE_MACRO | 1 << EXPLORE_MACRO

MOST_MACRO_ROUNDS = 64
MOST_MACRO_EXPLORES = 24
MOST_ATTACKS_AFTER_EXPLORING = 32

SAFE_RISK = np.float32(1.2)
SAFE_BEAST_LEVEL_PERCENT = 110


@rule
def legal_actions(world: World, risk: np.float32) -> int:
    """The set of legal actions. `risk` is the forecast's, and matters only in combat."""
    if world.phase == MARKET:
        legal = 1 << EXPLORE | 1 << EXPLORE_MACRO
        legal |= (swappable_positions(world) != 0) << OPEN_EQUIP
        legal |= bag_is_full(world) << OPEN_DROP
        legal |= anything_on_offer(world) << OPEN_BUY
        legal |= can_buy_a_potion(world) << POTIONS
    elif world.phase == UPGRADE:
        legal = raisable_stats(world) << RAISE_STAT
    elif world.phase == COMBAT:
        legal = 1 << ATTACK | 1 << FIGHT_MACRO
        legal |= (swappable_positions(world) != 0) << OPEN_EQUIP
        legal |= 0 if _flee_gate_is_shut(world, risk) else 1 << FLEE | 1 << FLEE_MACRO
    elif world.phase == BUY:
        legal = positions_on_offer(world) << PICK_MARKET
    elif world.phase == EQUIP:
        legal = swappable_positions(world) << PICK_BAG
    else:
        legal = world.filled >> SLOTS << PICK_BAG
    return legal if world.macros else legal & ~MACROS


@rule
def _flee_gate_is_shut(world: World, risk: np.float32) -> bool:
    """The gate forbids running from a fight that looks safe."""
    is_low_risk = bool(risk <= SAFE_RISK)
    is_healthy = 2 * world.health >= max_health(world)
    is_fair = 100 * world.beast_level <= SAFE_BEAST_LEVEL_PERCENT * world.level
    return world.flee_gate & is_low_risk & is_healthy & is_fair


@rule
def act(world: World, action: int) -> None:
    """Carry out a legal action."""
    if action >= RAISE_STAT:
        raise_stat(world, action - RAISE_STAT)
    elif action >= PICK_MARKET:
        buy(world, action - PICK_MARKET)
    elif action >= PICK_BAG:
        if world.phase == EQUIP:
            swap(world, action - PICK_BAG)
        else:
            drop(world, action - PICK_BAG)
    elif action in (EXPLORE, EXPLORE_MACRO):
        _explore(world, action == EXPLORE_MACRO)
    elif action in (ATTACK, FIGHT_MACRO):
        attack(world, 1 if action == ATTACK else MOST_MACRO_ROUNDS)
    elif action in (FLEE, FLEE_MACRO):
        flee(world, 1 if action == FLEE else MOST_MACRO_ROUNDS)
    elif action == POTIONS:
        buy_potions(world)
    else:
        world.phase = BUY if action == OPEN_BUY else EQUIP if action == OPEN_EQUIP else DROP


@rule
def _explore(world: World, as_macro: bool) -> None:
    # The macro goes on at 0 health, as the original does, so a healing find can revive.
    for _ in range(MOST_MACRO_EXPLORES if as_macro else 1):
        explore(world)
        if world.phase != MARKET:
            break
    if as_macro and world.phase == COMBAT:
        attack(world, MOST_ATTACKS_AFTER_EXPLORING)
