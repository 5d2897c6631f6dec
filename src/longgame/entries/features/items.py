"""Features of one item in an open menu, against what is worn in its slot."""

from longgame.entries.features.fight import health_saved, rounds_with
from longgame.entries.features.gear import USEFUL_RINGS, ByRing, power_of, suits
from longgame.entries.features.scales import ByStat, ByType, Value, squash
from longgame.games.loot_survivor.engine.items import SUFFIX_GREATNESS
from longgame.games.loot_survivor.engine.jit import routine
from longgame.games.loot_survivor.engine.market import price
from longgame.games.loot_survivor.engine.observation import Observation
from longgame.games.loot_survivor.engine.reading import Status, read_beast_power, read_greatness
from longgame.games.loot_survivor.engine.tables import (
    ARMOUR_SLOTS,
    CHEST,
    ITEM_SLOT,
    NECK,
    NO_ITEM,
    RING,
    STATS,
    SUFFIX_BONUS,
    WEAPON,
)
from longgame.games.loot_survivor.engine.world import PLACES


class Choice:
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
