"""Features of what could be bought or put on between fights."""

from longgame.entries.features.gear import power_of
from longgame.entries.features.scales import BySlot, Value, squash
from longgame.games.loot_survivor.engine.actions import OPEN_BUY
from longgame.games.loot_survivor.engine.inventory import OUTCLASSED_BY
from longgame.games.loot_survivor.engine.jit import kernel, routine, rule
from longgame.games.loot_survivor.engine.market import price
from longgame.games.loot_survivor.engine.observation import Observation
from longgame.games.loot_survivor.engine.reading import Status, read_status
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.tables import (
    ITEM_ALONE,
    ITEM_RANK,
    ITEM_SLOT,
    NECK,
    NO_ITEM,
    SLOTS,
    WEAPON,
)
from longgame.games.loot_survivor.engine.world import BAG_SIZE, MARKET_SIZE, PLACES
from longgame.games.loot_survivor.players import Legal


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


@kernel
def mark_offers(observations: Row[Observation], mask: Legal, on_offer: Legal) -> None:
    """Add what the Buy menu would hold, where it can be opened. Purchase locks are not on view."""
    for world in range(len(observations)):
        if not mask[world, OPEN_BUY]:
            continue
        seen, low, high = observations[world], 0, 0
        for place in range(PLACES):
            item = int(seen.places[place].id)
            # Worn jewelry is nobody's rival.
            bars = ITEM_ALONE if NECK <= place < SLOTS else OUTCLASSED_BY
            low, high = low | bars[item, 0], high | bars[item, 1]
        status = read_status(seen)
        for position in range(MARKET_SIZE):
            item = int(seen.market[position].id)
            is_open = ITEM_ALONE[item, 0] & ~low | ITEM_ALONE[item, 1] & ~high != 0
            is_affordable = price(item, status.charisma) <= status.gold
            on_offer[world, BAG_SIZE + position] = is_open & is_affordable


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
