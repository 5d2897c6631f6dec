"""Features of what could be bought or put on between fights."""

from longgame.entries.features.gear import power_of
from longgame.entries.features.scales import BySlot, Value, squash
from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.market import price
from longgame.games.loot_survivor.engine.observation import Observation
from longgame.games.loot_survivor.engine.reading import Status
from longgame.games.loot_survivor.engine.tables import (
    ITEM_RANK,
    ITEM_SLOT,
    NECK,
    NO_ITEM,
    SLOTS,
    WEAPON,
)
from longgame.games.loot_survivor.engine.world import MARKET_SIZE, PLACES


class Shop:
    upgrades: BySlot
    """The most rank that can be gained with the gold held."""
    armour_upgrade: Value
    fills_armour: Value
    fills_jewelry: Value
    """For a bare slot that can be filled: more, the cheaper that is."""
    dearer_weapon: Value
    """The rank that more gold would gain."""
    swap_for_power: Value
    swap_for_rank: Value


@rule
def _rank_gain(seen: Observation, item: int) -> float:
    return (ITEM_RANK[item] - ITEM_RANK[int(seen.places[ITEM_SLOT[item]].id)]) / 2.5


@routine
def describe_shop(seen: Observation, status: Status, can_shop: bool, out: Shop) -> None:
    for position in range(MARKET_SIZE):
        item = int(seen.market[position].id)
        gain = _rank_gain(seen, item)
        if item == NO_ITEM or gain <= 0:
            continue
        slot, cost = ITEM_SLOT[item], price(item, status.charisma)
        if cost > status.gold or not can_shop:
            out.dearer_weapon = max(out.dearer_weapon, gain * (slot == WEAPON))
            continue
        out.upgrades[slot] = max(out.upgrades[slot], gain)
        filling = (seen.places[slot].id == NO_ITEM) * (2 - cost / status.gold)
        if slot >= NECK:
            out.fills_jewelry = max(out.fills_jewelry, filling)
        elif slot != WEAPON:
            out.fills_armour = max(out.fills_armour, filling)
            out.armour_upgrade = max(out.armour_upgrade, gain)
    for place in range(SLOTS, PLACES):
        carried = seen.places[place]
        if carried.id != NO_ITEM:
            worn = seen.places[ITEM_SLOT[int(carried.id)]]
            more_power = squash((power_of(carried) - power_of(worn)) / status.level)
            out.swap_for_power = max(out.swap_for_power, more_power)
            out.swap_for_rank = max(out.swap_for_rank, _rank_gain(seen, int(carried.id)))
