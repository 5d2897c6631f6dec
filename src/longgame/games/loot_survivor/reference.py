"""The `reference` script, compiled. It reads only the observation and the mask.

It weighs everything in points of health. It has no memory, so when it opens a menu, it works out
the same choice again inside.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine import actions as action
from longgame.games.loot_survivor.engine.damage import (
    LEAST_DAMAGE_TO_BEAST,
    STRENGTH_TO_DOUBLE,
    force_of,
)
from longgame.games.loot_survivor.engine.forecast import DAMAGE_SCALE
from longgame.games.loot_survivor.engine.items import is_jewelry
from longgame.games.loot_survivor.engine.jit import kernel, routine
from longgame.games.loot_survivor.engine.levelling import bounty
from longgame.games.loot_survivor.engine.market import potion_price, price
from longgame.games.loot_survivor.engine.observation import (
    Observation,
    SeenItem,
    Status,
    read_beast_power,
    read_greatness,
    read_stat,
    read_status,
    whole,
)
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.tables import (
    CHARISMA,
    DEXTERITY,
    ITEM_RANK,
    ITEM_SLOT,
    ITEM_TYPE,
    NO_ITEM,
    SLOTS,
    STATS,
    STRENGTH,
    VITALITY,
    WEAPON,
)
from longgame.games.loot_survivor.engine.world import (
    BAG_SIZE,
    BUY,
    COMBAT,
    EQUIP,
    HEALTH_CAP,
    MARKET,
    MARKET_SIZE,
    PLACES,
    UPGRADE,
)

Legal = NDArray[np.bool_]


class Weights(NamedTuple):
    """The script's constants, as `scripts/tune_reference.py` found them on training seeds."""

    # A stat is raised while it is below `per_level * level + base`. Spare points go to vitality.
    dexterity_per_level: float = 0.625
    dexterity_base: float = 0.842
    charisma_per_level: float = 0.442
    charisma_base: float = 0.381
    strength_per_level: float = 0.0449
    # An item is worth `rank * (greatness + growth)`, times the weight of its kind.
    weapon_weight: float = 4.49
    weapon_growth: float = 7.67
    armour_weight: float = 0.357
    armour_growth: float = 10.2
    bare_slot_bonus: float = 42.2
    jewelry_worth: float = 20.9
    # Gold is worth more when a purchase would leave less than this many potions' worth.
    gold_worth: float = 0.825
    scarce_gold_worth: float = 2.68
    potions_in_reserve: float = 25.2
    heal_before_shopping: float = 0.758
    """The share of full health below which potions come first."""
    # A kill is worth a base, and more for each potion that its gold buys. A loss counts for more
    # as it nears death.
    kill_per_potion: float = 5.35
    kill_base: float = 113.0
    fight_fear: float = 1.18
    flight_fear: float = 1.57
    swap_margin: float = 6.39


@kernel
def choose_actions(
    observations: Row[Observation], mask: Legal, weights: Weights, actions: Row[int]
) -> None:
    for index in range(len(actions)):
        seen, legal = observations[index], mask[index]
        if seen.health == 0:
            continue
        status = read_status(seen)
        if seen.phase == MARKET:
            choice = _at_market(seen, legal, status, weights)
        elif seen.phase == COMBAT:
            choice = _in_combat(seen, legal, status, weights)
        elif seen.phase == UPGRADE:
            choice = action.RAISE_STAT + _stat_to_raise(seen, legal, status, weights)
        elif seen.phase == BUY:
            choice = action.PICK_MARKET + _best_purchase(seen, legal, status, weights)[0]
        elif seen.phase == EQUIP:
            choice = action.PICK_BAG + _best_swap(seen, legal, weights)[0]
        else:
            choice = action.PICK_BAG + _least_used(seen)
        actions[index] = choice


@routine
def _stat_to_raise(seen: Observation, legal: Legal, status: Status, weights: Weights) -> int:
    best, most_wanted = 0, -math.inf
    for which in range(STATS):
        if which == DEXTERITY:
            target = weights.dexterity_per_level * status.level + weights.dexterity_base
            target = min(target, status.level + 1)
        elif which == CHARISMA:
            target = weights.charisma_per_level * status.level + weights.charisma_base
        else:
            target = weights.strength_per_level * status.level * (which == STRENGTH)
        wanted = 1e-3 if which == VITALITY else target - read_stat(seen, which)
        if legal[action.RAISE_STAT + which] and wanted > most_wanted:
            best, most_wanted = which, wanted
    return best


@routine
def _at_market(seen: Observation, legal: Legal, status: Status, weights: Weights) -> int:
    if legal[action.POTIONS] and status.health < weights.heal_before_shopping * status.max_health:
        return action.POTIONS
    # Shopping with a full bag is the free loop, so the bag is never left full.
    if legal[action.OPEN_DROP]:
        return action.OPEN_DROP
    if legal[action.OPEN_EQUIP] and _best_swap(seen, legal, weights)[1] > 0:
        return action.OPEN_EQUIP
    if legal[action.OPEN_BUY] and _best_purchase(seen, legal, status, weights)[1] > 0:
        return action.OPEN_BUY
    return action.POTIONS if legal[action.POTIONS] else action.EXPLORE


@routine
def _gain_from_wearing(seen: Observation, item: int, greatness: int, weights: Weights) -> float:
    worn = seen.places[ITEM_SLOT[item]]
    if is_jewelry(item):
        return weights.jewelry_worth if worn.id == NO_ITEM else 0.0
    if ITEM_SLOT[item] == WEAPON:
        weight, growth = weights.weapon_weight, weights.weapon_growth
    else:
        weight, growth = weights.armour_weight, weights.armour_growth
    new = ITEM_RANK[item] * (greatness + growth)
    old = ITEM_RANK[int(worn.id)] * (read_greatness(worn) + growth)
    return weight * (new - old) + (weights.bare_slot_bonus if worn.id == NO_ITEM else 0.0)


@routine
def _best_purchase(
    seen: Observation, legal: Legal, status: Status, weights: Weights
) -> tuple[int, float]:
    """The market position with the most gain over its price, and that gain."""
    reserve = weights.potions_in_reserve * potion_price(status.level, status.charisma)
    best, most_gain = 0, -math.inf
    for position in range(MARKET_SIZE):
        item = int(seen.market[position].id)
        cost = price(item, status.charisma)
        if item == NO_ITEM or cost > status.gold:
            continue
        scarce = min(cost, max(0.0, reserve + cost - status.gold))
        gain = _gain_from_wearing(seen, item, 1, weights)
        gain -= weights.gold_worth * cost + weights.scarce_gold_worth * scarce
        if gain > most_gain and _seems_on_offer(seen, legal, position):
            best, most_gain = position, gain
    return best, most_gain


@routine
def _seems_on_offer(seen: Observation, legal: Legal, position: int) -> bool:
    """Inside the menu the mask says. Outside it, look for a rival."""
    if seen.phase == BUY:
        return bool(legal[action.PICK_MARKET + position])
    item = seen.market[position]
    for place in range(PLACES):
        rival = seen.places[place]
        if rival.slot == item.slot and rival.type == item.type and rival.rank >= item.rank:
            return False
    return True


@routine
def _best_swap(seen: Observation, legal: Legal, weights: Weights) -> tuple[int, float]:
    """The bag position that is best to swap in, and the gain: in a fight, of rounds saved."""
    best, most_gain = 0, -math.inf
    for position in range(BAG_SIZE):
        item = seen.places[SLOTS + position]
        if item.id == NO_ITEM or (seen.phase == EQUIP and not legal[action.PICK_BAG + position]):
            continue
        if seen.beast_health == 0:
            gain = _gain_from_wearing(seen, int(item.id), read_greatness(item), weights)
        elif ITEM_SLOT[int(item.id)] == WEAPON:
            gain = _rounds_to_kill(seen, seen.places[WEAPON]) - _rounds_to_kill(seen, item)
        else:
            gain = 0.0
        if gain > most_gain:
            best, most_gain = position, gain
    return best, most_gain


@routine
def _least_used(seen: Observation) -> int:
    least = 0
    for position in range(BAG_SIZE):
        if seen.places[SLOTS + position].xp < seen.places[SLOTS + least].xp:
            least = position
    return least


@routine
def _rounds_to_kill(seen: Observation, weapon: SeenItem) -> float:
    power = ITEM_RANK[int(weapon.id)] * read_greatness(weapon)
    force = force_of(power, ITEM_TYPE[int(weapon.id)], int(seen.beast.type))
    blow = force + force * read_stat(seen, STRENGTH) // STRENGTH_TO_DOUBLE
    damage = max(LEAST_DAMAGE_TO_BEAST, blow - read_beast_power(seen))
    return float(math.ceil(whole(seen.beast_health, HEALTH_CAP) / damage))


@routine
def _felt(loss: float, status: Status, fear: float) -> float:
    share = loss / status.health
    return loss * (1 + fear * share * share)


@routine
def _in_combat(seen: Observation, legal: Legal, status: Status, weights: Weights) -> int:
    strike = float(seen.forecast.taken * DAMAGE_SCALE)
    strikes_taken = _rounds_to_kill(seen, seen.places[WEAPON]) - 1
    plan = action.ATTACK
    if legal[action.OPEN_EQUIP]:
        # A swap gives the beast one free strike.
        strikes_saved = _best_swap(seen, legal, weights)[1] - 1
        if strikes_saved * strike > weights.swap_margin:
            plan, strikes_taken = action.OPEN_EQUIP, strikes_taken - strikes_saved
    escape_chance = min(1.0, read_stat(seen, DEXTERITY) / status.level)
    if not legal[action.FLEE] or escape_chance == 0:
        return plan
    potions_won = bounty(read_beast_power(seen)) / potion_price(status.level, status.charisma)
    prize = weights.kill_per_potion * potions_won + weights.kill_base
    fight = _felt(strikes_taken * strike, status, weights.fight_fear) - prize
    flight = _felt((1 / escape_chance - 1) * strike, status, weights.flight_fear)
    return plan if fight <= flight else action.FLEE
