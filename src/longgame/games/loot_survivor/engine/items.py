"""What items gain with use, and what they give: specials, bonus stats and luck."""

from longgame.games.loot_survivor.engine.intrinsics import lowest_member, without_lowest
from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.tables import (
    CHARISMA,
    FIRST_NAME_COUNT,
    ITEM_COUNT,
    ITEM_NAME_OFFSET,
    ITEM_NAME_STRIDE,
    ITEM_SLOT,
    MAX_ITEM_XP,
    NECK,
    RING,
    SECOND_NAME_COUNT,
    SILVER_RING,
    SLOTS,
    STATS,
    SUFFIX_BONUS,
    SUFFIX_COUNT,
    VITALITY,
)
from longgame.games.loot_survivor.engine.world import (
    ALL_SHELVES,
    HEALTH_PER_VITALITY,
    WORN_PLACES,
    World,
    greatness,
    heal,
    max_health,
)

SUFFIX_GREATNESS = 15
NAMES_GREATNESS = 19
SUFFIX_XP = SUFFIX_GREATNESS**2
NAMES_XP = NAMES_GREATNESS**2
MAX_NAMING_SEED = 65535


@rule
def specials(item: int, naming_seed: int) -> tuple[int, int, int]:
    """The suffix, first name and second name that an item gets."""
    mixed = naming_seed + item if naming_seed + item <= MAX_NAMING_SEED else naming_seed - item
    key = mixed % ITEM_COUNT * ITEM_NAME_STRIDE[item] + ITEM_NAME_OFFSET[item]
    return 1 + key % SUFFIX_COUNT, 1 + key % FIRST_NAME_COUNT, 1 + key % SECOND_NAME_COUNT


@rule
def award_item_xp(world: World, amount: int, naming_roll: int) -> None:
    worn = world.filled & WORN_PLACES
    world.stale_places |= worn
    while worn:
        slot = lowest_member(worn)
        worn = without_lowest(worn)
        before = world.item_xp[slot]
        world.item_xp[slot] = min(MAX_ITEM_XP, before + amount)
        if world.item_xp[slot] >= SUFFIX_XP and before < MAX_ITEM_XP:
            _pass_milestones(world, slot, before, naming_roll)


@routine
def _pass_milestones(world: World, slot: int, before: int, naming_roll: int) -> None:
    after = world.item_xp[slot]
    gains_suffix = before < SUFFIX_XP <= after
    gains_names = before < NAMES_XP <= after
    if gains_suffix or gains_names:
        if world.naming_seed == 0:
            world.naming_seed = naming_roll
            # From now on, the observation previews the specials of every item in view.
            world.stale_places |= world.filled
            world.stale_shelves = ALL_SHELVES
        suffix, first_name, second_name = specials(world.item[slot], world.naming_seed)
        world.suffix[slot] = suffix
        if gains_suffix:
            for which in range(STATS):
                world.bonus[which] += SUFFIX_BONUS[suffix, which]
            heal(world, HEALTH_PER_VITALITY * SUFFIX_BONUS[suffix, VITALITY])
        if gains_names:
            world.first_name[slot] = first_name
            world.second_name[slot] = second_name
    if after == MAX_ITEM_XP:
        world.points += 1


@rule
def recount_bonuses(world: World) -> None:
    """Sum the suffixes afresh. Health follows bonus vitality, so a recount can kill."""
    old_vitality = world.bonus[VITALITY]
    for which in range(STATS):
        world.bonus[which] = 0
    places = world.filled
    while places:
        place = lowest_member(places)
        places = without_lowest(places)
        if world.suffix[place] != 0:
            for which in range(STATS):
                if place < SLOTS or which in (VITALITY, CHARISMA):
                    world.bonus[which] += SUFFIX_BONUS[world.suffix[place], which]
    health = world.health + HEALTH_PER_VITALITY * (world.bonus[VITALITY] - old_vitality)
    world.health = max(0, min(health, max_health(world)))


@rule
def is_jewelry(item: int) -> bool:
    return ITEM_SLOT[item] >= NECK


@rule
def refresh_luck(world: World) -> None:
    luck = greatness(world, RING) if world.item[RING] == SILVER_RING else 0
    places = world.filled >> NECK << NECK
    while places:
        place = lowest_member(places)
        places = without_lowest(places)
        luck += greatness(world, place) * is_jewelry(world.item[place])
    world.luck = luck
