"""The observed values that the format's encoder is wired to pass on unchanged.

A *form* is a linear function of these signals, held as its coefficients.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine import tables
from longgame.games.loot_survivor.engine.damage import NECK_ITEM_THAT_WARDS
from longgame.games.loot_survivor.engine.jit import kernel, rule
from longgame.games.loot_survivor.engine.tables import BEST_RANK, ITEM_COUNT, SLOTS
from longgame.games.loot_survivor.engine.world import (
    BUY,
    COMBAT,
    MARKET,
    MARKET_SIZE,
    PLACES,
    UPGRADE,
)
from longgame.loot_learning.networks.item_sums import FIELDS, FIRST_ITEM

Floats = NDArray[np.float32]
Form = NDArray[np.float64]

PHASES = (UPGRADE, MARKET, COMBAT, BUY)
# Each of the encoder's two norms takes its mean away, which costs one value: the maximum health,
# and the damage on the last armour slot. Both follow from the others.
ADVENTURER = (1, *range(3, 14))
FORECAST = tuple(range(453, 462))
BEAST = (447, 448)
OBSERVED = ADVENTURER + FORECAST + BEAST
BEAST_TYPE = 449
WORN = ("rank", "xp", "greatness", "filled", "first_kind", "second_kind", "suffix")
"""What is passed on of each worn item. The third kind is whatever is filled and of neither."""
RANK_FIELD, SUFFIX_FIELD, XP_FIELD, GREATNESS_FIELD = 1, 4, 7, 8

NAMES: list[Any] = ["one", *(("phase", phase) for phase in PHASES), *OBSERVED]
NAMES += ["first_beast_type", "second_beast_type", "beast", "bag", "weapons_on_sale"]
NAMES += [(slot, value) for slot in range(SLOTS) for value in WORN]

_IDS, _TYPES = np.arange(ITEM_COUNT + 1), np.asarray(tables.ITEM_TYPE)
JEWELRY_KINDS = np.stack(
    [
        np.isin(_IDS, (NECK_ITEM_THAT_WARDS[tables.CLOTH], tables.GOLD_RING)),
        np.isin(_IDS, (NECK_ITEM_THAT_WARDS[tables.HIDE], tables.TITANIUM_RING)),
    ],
    1,
)
KINDS = np.float32(1) * (JEWELRY_KINDS | (_TYPES[:, None] == (tables.CLOTH, tables.HIDE)))
"""By item. A neck item has the kind of the armour that it strengthens."""
_IS_WEAPON = (np.asarray(tables.ITEM_SLOT) == tables.WEAPON) & (_IDS > 0)
WEAPON_WORTH = (_IS_WEAPON * 8.0 ** (np.asarray(tables.ITEM_RANK) - BEST_RANK)).astype(np.float32)
"""By item. Summed over the market, it tells the best weapon's rank."""
POINT_WORTH = (0, 0.875, 1, 0, 0.25, 0.375)
"""By stat: what a point that a suffix will give adds to `loot-teacher`'s value, over vitality's."""
SUFFIX_WORTH = (tables.SUFFIX_BONUS @ POINT_WORTH / 2).astype(np.float32)

_FIRST_OBSERVED = 1 + len(PHASES)
_FIRST_OTHER = _FIRST_OBSERVED + len(OBSERVED)
_FIRST_WORN = len(NAMES) - SLOTS * len(WORN)
_OBSERVED = np.array(OBSERVED)


def signal(name: object) -> Form:
    return np.eye(1, len(NAMES), NAMES.index(name)).ravel()


def read_signals(obs: Floats) -> Floats:
    """A row for each world."""
    signals = np.empty((len(obs), len(NAMES)), np.float32)
    _read(obs, signals)
    return signals


@rule
def item_field(row: Floats, place: int, field: int) -> np.float32:
    """`place` counts on from the bag into the market."""
    value: np.float32 = row[np.uint64(FIRST_ITEM + place * FIELDS + field)]
    return value


@rule
def table_row(value: np.float32, rows: int) -> Any:
    """Unsigned, which spares Numba a check for a negative index."""
    return np.uint64(min(value, np.float32(rows - 1))) if value > 0 else np.uint64(0)


@rule
def item_at(row: Floats, place: int) -> Any:
    return table_row(item_field(row, place, 0), ITEM_COUNT + 1)


@rule
def suffix_worth(row: Floats, place: int) -> np.float32:
    worth: np.float32 = SUFFIX_WORTH[
        table_row(item_field(row, place, SUFFIX_FIELD), len(SUFFIX_WORTH))
    ]
    return worth


@kernel
def _read(obs: Floats, signals: Floats) -> None:
    for world in range(len(obs)):
        row, out = obs[world], signals[world]
        out[0] = 1
        for index in range(len(PHASES)):
            out[1 + index] = row[0] == PHASES[index]
        for index in range(len(_OBSERVED)):
            out[_FIRST_OBSERVED + index] = row[_OBSERVED[index]]
        kind, bag, weapons = row[BEAST_TYPE], 0, np.float32(0)
        for place in range(SLOTS, PLACES):
            bag += int(item_field(row, place, 0) > 0)
        for place in range(PLACES, PLACES + MARKET_SIZE):
            weapons += WEAPON_WORTH[item_at(row, place)]
        at = _FIRST_OTHER
        out[at], out[at + 1], out[at + 2] = kind == 1, kind == 2, kind > 0
        out[at + 3], out[at + 4] = bag, weapons
        for slot in range(SLOTS):
            at, item = _FIRST_WORN + slot * len(WORN), item_at(row, slot)
            out[at] = item_field(row, slot, RANK_FIELD)
            out[at + 1] = item_field(row, slot, XP_FIELD)
            out[at + 2] = item_field(row, slot, GREATNESS_FIELD)
            out[at + 3], out[at + 4], out[at + 5] = item > 0, KINDS[item, 0], KINDS[item, 1]
            out[at + 6] = suffix_worth(row, slot)
