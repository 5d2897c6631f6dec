"""The 463 observed values and the mask. A step rewrites only the parts that have changed."""

import math
from typing import Annotated, NamedTuple, cast

import numpy as np

from longgame.games.loot_survivor.engine.actions import ACTIONS, legal_actions
from longgame.games.loot_survivor.engine.forecast import Forecast, clear_forecast, write_forecast
from longgame.games.loot_survivor.engine.intrinsics import lowest_member, without_lowest
from longgame.games.loot_survivor.engine.items import refresh_luck, specials
from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.levelling import MAX_BASE_STAT, MAX_XP
from longgame.games.loot_survivor.engine.records import Float32, Int8, Row, layout, offset_of
from longgame.games.loot_survivor.engine.tables import (
    BEST_RANK,
    CHARISMA,
    ITEM_COUNT,
    ITEM_IDS,
    ITEM_RANK,
    ITEM_SLOT,
    ITEM_TYPE,
    MAX_ITEM_XP,
    NO_ITEM,
    STATS,
    lookup,
)
from longgame.games.loot_survivor.engine.world import (
    HEALTH_CAP,
    MARKET_SIZE,
    PLACES,
    World,
    greatness,
    max_health,
    stat,
)

GOLD_SCALE = 511
POINTS_SCALE = 15
LUCK_SCALE = 100
GREATNESS_SCALE = 20
BEAST_LEVEL_SCALE = 641

# Looking these up is quicker than dividing.
SCALED_HEALTH = (np.arange(HEALTH_CAP + 1) / HEALTH_CAP).astype(np.float32)
SCALED_STAT = (np.arange(256) / MAX_BASE_STAT).astype(np.float32)
SCALED_BEAST_LEVEL = (np.log(1 + np.arange(BEAST_LEVEL_SCALE)) / np.log(BEAST_LEVEL_SCALE)).astype(
    np.float32
)

MASK_GROUPS = ACTIONS // 8
EIGHT_FLAGS = lookup(
    np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.int64), np.int64
)
"""By byte: its bits, spread over eight bytes."""


class SeenItem:
    """An owned or stocked item. An empty place is all zeros."""

    id: Float32
    rank: Float32
    type: Float32
    slot: Float32
    suffix: Float32
    first_name: Float32
    second_name: Float32
    xp: Float32
    greatness: Float32


class SeenBeast:
    """All zeros when no beast is present."""

    full_health: Float32
    rank: Float32
    level: Float32
    type: Float32
    unused: Float32
    first_name: Float32
    second_name: Float32


SEEN_ITEM = layout(SeenItem)


class Observation:
    """One row of `Batch.obs`, by name."""

    phase: Float32
    health: Float32
    max_health: Float32
    xp: Float32
    gold: Float32
    points: Float32
    beast_health: Float32
    stats: Annotated[Row[np.float32], (np.float32, STATS)]
    luck: Float32
    places: Annotated[Row[SeenItem], (SEEN_ITEM, PLACES)]
    market: Annotated[Row[SeenItem], (SEEN_ITEM, MARKET_SIZE)]
    beast: Annotated[SeenBeast, layout(SeenBeast)]
    forecast: Annotated[Forecast, layout(Forecast)]


class Mask:
    """One row of `Batch.mask`. Its 57 bytes are written eight at a time, and then the last."""

    groups: Annotated[Row[int], (np.int64, MASK_GROUPS)]
    last: Int8


OBSERVATION = layout(Observation)
MASK = layout(Mask, align=False)
MARKET_OFFSET = offset_of(OBSERVATION, "market")
BEAST_OFFSET = offset_of(OBSERVATION, "beast")
BUSIEST_BYTES = offset_of(OBSERVATION, "places") + SEEN_ITEM.itemsize
"""The start of an observation, up to and with the weapon, which most steps rewrite."""


def _new_items() -> Row[SeenItem]:
    """How each item looks with no XP and no specials, by id."""
    seen = np.zeros(ITEM_COUNT + 1, SEEN_ITEM)
    for item in ITEM_IDS:
        rank = int(ITEM_RANK[item]) / BEST_RANK
        seen[item] = (item, rank, ITEM_TYPE[item], 1 + ITEM_SLOT[item], 0, 0, 0, 0, 0)
    return cast(Row[SeenItem], seen)


NEW_ITEM = _new_items()


@rule
def _ratio(value: int, scale: int) -> np.float32:
    # A true division: multiplying by the reciprocal can differ in the last bit.
    return np.float32(value) / np.float32(scale)


@routine
def observe(world: World, seen: Observation, mask: Mask) -> None:
    """Finish a step: refresh luck, then the observation, then the legal actions."""
    if world.stale_places:
        refresh_luck(world)
        _write_places(world, seen)
    if world.stale_shelves:
        _write_market(world, seen)
    _write_adventurer(world, seen)
    risk = np.float32(0)
    if world.beast_health > 0:
        _write_beast(world, seen)
        risk = seen.forecast.risk
    elif world.stale_beast:
        _clear_beast(world, seen)
    world.legal = legal = legal_actions(world, risk) if world.health > 0 else 0
    for group in range(MASK_GROUPS):
        mask.groups[group] = EIGHT_FLAGS[legal >> 8 * group & 0xFF]
    mask.last = legal >> 8 * MASK_GROUPS


@rule
def _write_adventurer(world: World, seen: Observation) -> None:
    seen.phase = np.float32(world.phase)
    seen.health = SCALED_HEALTH[np.uint16(world.health)]
    seen.max_health = SCALED_HEALTH[np.uint16(max_health(world))]
    seen.xp = _ratio(world.xp, MAX_XP)
    seen.gold = _ratio(world.gold, GOLD_SCALE)
    seen.points = _ratio(min(POINTS_SCALE, world.points), POINTS_SCALE)
    seen.beast_health = SCALED_HEALTH[np.uint16(world.beast_health)]
    for which in range(STATS):
        seen.stats[which] = SCALED_STAT[np.uint8(stat(world, which))]
    seen.luck = _ratio(world.luck, LUCK_SCALE)


@rule
def _write_places(world: World, seen: Observation) -> None:
    stale, world.stale_places = world.stale_places, 0
    while stale:
        place = lowest_member(stale)
        stale = without_lowest(stale)
        seen.places[place] = NEW_ITEM[world.item[place]]
        seen.places[place].xp = _ratio(world.item_xp[place], MAX_ITEM_XP)
        seen.places[place].greatness = _ratio(greatness(world, place) - 1, GREATNESS_SCALE)
        if world.naming_seed:
            _preview_specials(world, world.item[place], seen.places[place])


@rule
def _write_market(world: World, seen: Observation) -> None:
    stale, world.stale_shelves = world.stale_shelves, 0
    while stale:
        position = lowest_member(stale)
        stale = without_lowest(stale)
        seen.market[position] = NEW_ITEM[world.market[position]]
        if world.naming_seed:
            _preview_specials(world, world.market[position], seen.market[position])


@routine
def _preview_specials(world: World, item: int, seen: SeenItem) -> None:
    """Show the specials that an item will get, whatever it has now."""
    if item != NO_ITEM:
        suffix, first_name, second_name = specials(item, world.naming_seed)
        seen.suffix = np.float32(suffix)
        seen.first_name = np.float32(first_name)
        seen.second_name = np.float32(second_name)


@rule
def _write_beast(world: World, seen: Observation) -> None:
    world.stale_beast = True
    seen.beast.full_health = _ratio(world.beast_full_health, HEALTH_CAP)
    seen.beast.rank = _ratio(world.beast_rank, BEST_RANK)
    seen.beast.level = SCALED_BEAST_LEVEL[world.beast_level]
    seen.beast.type = np.float32(world.beast_type)
    seen.beast.first_name = np.float32(world.beast_first_name)
    seen.beast.second_name = np.float32(world.beast_second_name)
    if world.health > 0:
        write_forecast(world, seen.forecast)
    else:
        clear_forecast(seen.forecast)


@rule
def _clear_beast(world: World, seen: Observation) -> None:
    world.stale_beast = False
    beast, zero = seen.beast, np.float32(0)
    beast.full_health = beast.rank = beast.level = beast.type = zero
    beast.first_name = beast.second_name = zero
    clear_forecast(seen.forecast)


class Status(NamedTuple):
    """Whole numbers, read back from an observation by compiled players."""

    health: int
    max_health: int
    level: int
    gold: int
    charisma: int


@routine
def whole(scaled: np.float32, scale: int) -> int:
    return int(scaled * scale + 0.5)


@routine
def read_status(seen: Observation) -> Status:
    return Status(
        whole(seen.health, HEALTH_CAP),
        whole(seen.max_health, HEALTH_CAP),
        int(math.sqrt(whole(seen.xp, MAX_XP))),
        whole(seen.gold, GOLD_SCALE),
        read_stat(seen, CHARISMA),
    )


@routine
def read_stat(seen: Observation, which: int) -> int:
    return whole(seen.stats[which], MAX_BASE_STAT)


@routine
def read_greatness(item: SeenItem) -> int:
    return 1 + whole(item.greatness, GREATNESS_SCALE)


@routine
def read_beast_power(seen: Observation) -> int:
    level = round(math.pow(BEAST_LEVEL_SCALE, seen.beast.level)) - 1
    return whole(seen.beast.rank, BEST_RANK) * level
