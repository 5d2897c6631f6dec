"""What the adventurer sees: the observation with names and whole numbers."""

from array import array
from dataclasses import dataclass, field
from functools import lru_cache
from operator import add
from struct import Struct
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import Field

from longgame.games.loot_survivor.engine.actions import ACTIONS
from longgame.games.loot_survivor.engine.forecast import DAMAGE_SCALE
from longgame.games.loot_survivor.engine.items import specials
from longgame.games.loot_survivor.engine.market import potion_price, price
from longgame.games.loot_survivor.engine.observation import OBSERVATION
from longgame.games.loot_survivor.engine.tables import (
    GREATNESS,
    SLOT_NAMES,
    SLOTS,
    STAT_NAMES,
    read_table,
)
from longgame.games.loot_survivor.engine.world import (
    BEAST,
    FOUND_ITEM,
    MARKET_SIZE,
    OBSTACLE,
    WORLD,
    health_at_vitality,
)
from longgame.games.loot_survivor.rules import State

Phase = Literal["upgrade", "market", "drop", "equip", "combat", "buy"]
EncounterKind = Literal["beast", "obstacle", "gold", "healing", "item"]
PHASES: tuple[Phase, ...] = get_args(Phase)
ENCOUNTER_KINDS: tuple[EncounterKind, ...] = get_args(EncounterKind)

_FIELDS = WORLD.names or ()
_RECORD = Struct(
    "".join(
        f"0{k.base.char}{k.itemsize}s" if k.shape else k.char
        for k in map(WORLD.__getitem__, _FIELDS)
    )
)
"""Gives every field as a Python number, or an array as bytes, far sooner than NumPy does."""
_ITEMS, _BEASTS = read_table("items"), read_table("beasts")
_SUFFIXES = read_table("suffixes")
_FIRST_NAMES, _SECOND_NAMES = read_table("first_names"), read_table("second_names")
_ENCOUNTER_NAMES = {BEAST: _BEASTS, OBSTACLE: read_table("obstacles"), FOUND_ITEM: _ITEMS}


@dataclass(frozen=True, slots=True)
class Item:
    position: int
    """In the bag or the market, from 0. For a worn item, its slot's number less one."""
    id: int
    name: str
    slot: str
    type: str
    tier: int
    xp: int
    greatness: int
    suffix: str | None
    """What it has, or will have at greatness 15. Unknown until some item gets there."""
    names: str | None
    """The same for the two names that come at greatness 19."""
    price: int | None
    """For an item in the market."""


@dataclass(frozen=True, slots=True)
class Beast:
    name: str
    names: str | None
    attacks_as: str
    defends_as: str
    tier: int
    level: int
    health: int
    full_health: int


@dataclass(frozen=True, slots=True)
class Forecast:
    dealt: float
    """The mean damage of the adventurer's strike."""
    taken: float
    """The mean damage of the beast's."""
    risk: float
    """Rounds to kill the beast, over rounds to die. Above 1, the beast is likely to win."""


@dataclass(frozen=True, slots=True)
class Encounter:
    kind: EncounterKind
    name: str | None


@dataclass(slots=True)
class View:
    phase: Phase
    step_count: int
    xp: int
    level: int
    health: int
    max_health: int
    gold: int
    potion_price: int
    points: int
    stats: dict[str, int]
    luck: int
    worn: tuple[Item, ...]
    bag: tuple[Item, ...]
    market: tuple[Item, ...]
    beast: Beast | None
    forecast: Forecast | None
    encounter: Encounter | None
    """What was met last, if the last step was an explore."""
    legal: tuple[int, ...]
    """The indices of the legal actions."""
    obs: Annotated[bytes, Field(exclude=True)] = field(repr=False)
    """The 463 float32 values that `Batch` would give. They are left out of JSON."""


def make_view(state: State) -> View:
    world = dict(zip(_FIELDS, _RECORD.unpack_from(state.record), strict=True))
    totals = map(add, array("b", world["base"]), array("b", world["bonus"]))
    stats = dict(zip(STAT_NAMES, totals, strict=True))
    level, legal, naming_seed = world["level"], world["legal"], world["naming_seed"]
    ids, xp = world["item"], world["item_xp"]
    beast = _beast(world) if world["beast_health"] > 0 else None
    return View(
        phase=PHASES[world["phase"]],
        step_count=world["steps"],
        xp=world["xp"],
        level=level,
        health=world["health"],
        max_health=health_at_vitality(stats["vitality"]),
        gold=world["gold"],
        potion_price=potion_price(level, stats["charisma"]),
        points=world["points"],
        stats=stats,
        luck=world["luck"],
        worn=_items(ids[:SLOTS], xp[: 2 * SLOTS], naming_seed, None),
        bag=_items(ids[SLOTS:], xp[2 * SLOTS :], naming_seed, None),
        market=_items(world["market"], bytes(2 * MARKET_SIZE), naming_seed, stats["charisma"]),
        beast=beast,
        forecast=_forecast(state) if beast and world["health"] > 0 else None,
        encounter=_encounter(world) if state.just_explored else None,
        legal=_set_bits(legal),
        obs=state.obs,
    )


@lru_cache(maxsize=4096)
def _set_bits(legal: int) -> tuple[int, ...]:
    return tuple(index for index in range(ACTIONS) if legal >> index & 1)


@lru_cache(maxsize=4096)
def _items(ids: bytes, xp: bytes, naming_seed: int, charisma: int | None) -> tuple[Item, ...]:
    """The items in a row. Most steps leave a row as it was, and most of the rest change little."""
    row = enumerate(zip(ids, array("H", xp), strict=True))
    return tuple([_item(at, item, xp, naming_seed, charisma) for at, (item, xp) in row if item])


@lru_cache(maxsize=16_384)
def _item(position: int, item: int, xp: int, naming_seed: int, charisma: int | None) -> Item:
    facts = _ITEMS[item - 1]
    suffix, first, second = specials(item, naming_seed) if naming_seed else (0, 0, 0)
    return Item(
        position=position,
        id=item,
        name=facts["name"],
        slot=SLOT_NAMES[int(facts["slot"]) - 1],
        type=facts["type_name"],
        tier=int(facts["tier"]),
        xp=xp,
        greatness=int(GREATNESS[xp]),
        suffix=_SUFFIXES[suffix - 1]["name"] if suffix else None,
        names=_names(first, second),
        price=None if charisma is None else int(price(item, charisma)),
    )


def _names(first: int, second: int) -> str | None:
    if not first:
        return None
    return f"{_FIRST_NAMES[first - 1]['name']} {_SECOND_NAMES[second - 1]['name']}"


def _beast(world: Any) -> Beast:
    facts = _BEASTS[world["encounter_id"] - 1]
    return Beast(
        name=facts["name"],
        names=_names(world["beast_first_name"], world["beast_second_name"]),
        attacks_as=facts["attacks_as"],
        defends_as=facts["defends_as"],
        tier=int(facts["tier"]),
        level=world["beast_level"],
        health=world["beast_health"],
        full_health=world["beast_full_health"],
    )


def _forecast(state: State) -> Forecast:
    seen = np.frombuffer(state.obs, OBSERVATION)[0]["forecast"]
    return Forecast(
        dealt=round(float(seen["dealt"] * DAMAGE_SCALE), 2),
        taken=round(float(seen["taken"] * DAMAGE_SCALE), 2),
        risk=round(float(seen["risk"]), 2),
    )


def _encounter(world: Any) -> Encounter:
    kind = world["encounter"]
    table = _ENCOUNTER_NAMES.get(kind)
    name = table[world["encounter_id"] - 1]["name"] if table else None
    return Encounter(ENCOUNTER_KINDS[kind - BEAST], name)
