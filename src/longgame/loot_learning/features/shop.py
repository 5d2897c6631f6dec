"""Features of what could be bought or put on between fights, and of each item in a menu."""

from longgame.games.loot_survivor.engine.actions import OPEN_BUY
from longgame.games.loot_survivor.engine.inventory import OUTCLASSED_BY
from longgame.games.loot_survivor.engine.items import SUFFIX_GREATNESS
from longgame.games.loot_survivor.engine.jit import kernel, routine, rule
from longgame.games.loot_survivor.engine.market import price
from longgame.games.loot_survivor.engine.observation import (
    Observation,
    Status,
    read_beast_power,
    read_greatness,
    read_status,
)
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.tables import (
    ARMOUR_SLOTS,
    CHEST,
    ITEM_ALONE,
    ITEM_RANK,
    ITEM_SLOT,
    NECK,
    NO_ITEM,
    RING,
    SLOTS,
    STATS,
    SUFFIX_BONUS,
    WEAPON,
)
from longgame.games.loot_survivor.engine.world import BAG_SIZE, MARKET_SIZE, PLACES
from longgame.games.loot_survivor.players import Legal
from longgame.loot_learning.features.fight import health_saved, rounds_with
from longgame.loot_learning.features.gear import USEFUL_RINGS, ByRing, power_of, suits
from longgame.loot_learning.features.scales import BySlot, ByStat, ByType, Value, squash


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


class Choice:
    """One item in an open menu, against what is worn in its slot."""

    is_weapon: Value
    is_armour: Value
    is_neck: Value
    is_ring: Value
    type: ByType
    ring: ByRing
    rank: Value
    greatness: Value
    fills_slot: Value
    rank_gain: Value
    power_gain: Value
    worn_rank: Value
    worn_greatness: Value
    worn_has_suffix: Value
    same_type: Value
    """As the item that it would replace."""
    matching_armour: Value
    """How much of the worn armour has its type, or suits it if it is a neck item."""
    warded: Value
    price: Value
    gold_left: Value
    health_saved: Value
    """In the present fight."""
    suffix: ByStat
    suffix_is_earned: Value
    worn_is_unused: Value


@routine
def describe_choice(seen: Observation, status: Status, place: int, out: Choice) -> None:
    """`place` counts on from the bag into the market."""
    item = seen.places[place] if place < PLACES else seen.market[place - PLACES]
    item_id = int(item.id)
    slot = ITEM_SLOT[item_id]
    worn = seen.places[slot]
    out.is_weapon, out.is_armour = slot == WEAPON, WEAPON < slot < NECK
    out.is_neck, out.is_ring = slot == NECK, slot == RING
    if slot < NECK:
        out.type[int(item.type) - 1] = 1
    for index, ring in enumerate(USEFUL_RINGS):
        out.ring[index] = item_id == ring
    out.rank, out.worn_rank = 2.5 * float(item.rank) - 1.5, 2.5 * float(worn.rank) - 1
    out.greatness, out.worn_greatness = 2 * float(item.greatness), 2.5 * float(worn.greatness) - 1
    out.fills_slot = worn.id == NO_ITEM
    out.rank_gain = 2.5 * float(item.rank - worn.rank)
    out.power_gain = squash((power_of(item) - power_of(worn)) / status.level)
    out.worn_has_suffix = read_greatness(worn) >= SUFFIX_GREATNESS
    out.worn_is_unused = worn.id != NO_ITEM and worn.xp == 0
    out.same_type = item.type == worn.type
    for armour_slot in range(CHEST, CHEST + ARMOUR_SLOTS):
        armour = seen.places[armour_slot]
        if slot != WEAPON:
            out.matching_armour += 0.4 * (armour.type == item.type or suits(item_id, armour))
    out.warded = WEAPON < slot < NECK and suits(int(seen.places[NECK].id), item)
    if place >= PLACES:
        cost = price(item_id, status.charisma)
        out.price, out.gold_left = cost / 8, squash((status.gold - cost) / 15) - 1
    if seen.beast_health > 0:
        beast = read_beast_power(seen)
        saved = health_saved(seen, item, beast, rounds_with(seen, seen.places[WEAPON], beast))
        out.health_saved = squash(4 * saved / max(1, status.health))
    for which in range(STATS):
        out.suffix[which] = SUFFIX_BONUS[int(item.suffix), which] / 2
    out.suffix_is_earned = read_greatness(item) >= SUFFIX_GREATNESS
