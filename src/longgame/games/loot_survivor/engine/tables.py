"""The game's fixed facts: items, suffixes and names, from the files in `../data`."""

import csv
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import DTypeLike

from longgame.games.loot_survivor.engine.records import Row

STRENGTH, DEXTERITY, VITALITY, INTELLIGENCE, WISDOM, CHARISMA = range(6)
STAT_NAMES = ("strength", "dexterity", "vitality", "intelligence", "wisdom", "charisma")
STATS = len(STAT_NAMES)

WEAPON, CHEST, HEAD, WAIST, FOOT, HAND, NECK, RING = range(8)
SLOT_NAMES = ("weapon", "chest", "head", "waist", "foot", "hand", "neck", "ring")
SLOTS = len(SLOT_NAMES)
ARMOUR_SLOTS = 5

# The types of armour. Magic, blade and bludgeon attacks have the same three numbers.
CLOTH, HIDE, METAL = 1, 2, 3
FIGHTING_TYPES = 3

NO_ITEM = 0
PENDANT, NECKLACE, AMULET, SILVER_RING, BRONZE_RING = range(1, 6)
PLATINUM_RING, TITANIUM_RING, GOLD_RING = range(6, 9)
WAND, BOOK, SHORT_SWORD, CLUB = 12, 16, 46, 76

BEST_RANK = 5
PRICE_PER_RANK = 4
MAX_ITEM_XP = 400


def read_table(name: str) -> list[dict[str, str]]:
    """The rows of one data file, in order of id from 1."""
    with (Path(__file__).parent.with_name("data") / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def lookup(values: object, dtype: DTypeLike = np.int8) -> Row[int]:
    """A table that Numba builds into the compiled code."""
    return cast(Row[int], np.array(values, dtype))


def rank_of_tier(tier: int) -> int:
    return BEST_RANK + 1 - tier


_ITEMS = read_table("items")
_SUFFIXES = read_table("suffixes")
ITEM_COUNT = len(_ITEMS)
SUFFIX_COUNT = len(_SUFFIXES)
FIRST_NAME_COUNT = len(read_table("first_names"))
SECOND_NAME_COUNT = len(read_table("second_names"))
ITEM_IDS = range(1, ITEM_COUNT + 1)


def _item_column(
    name: str, convert: Callable[[int], int] = int, dtype: DTypeLike = np.int8
) -> Row[int]:
    """One fact about each item, by id. It is 0 for `NO_ITEM`."""
    return lookup([0, *(convert(int(row[name])) for row in _ITEMS)], dtype)


ITEM_RANK = _item_column("tier", rank_of_tier)
ITEM_SLOT = _item_column("slot", lambda slot: slot - 1, np.uint8)
ITEM_TYPE = _item_column("type", dtype=np.uint8)
ITEM_LIST_PRICE = _item_column("list_price")
ITEM_NAME_STRIDE = _item_column("name_stride", dtype=np.int16)
ITEM_NAME_OFFSET = _item_column("name_offset", dtype=np.int16)

GREATNESS = lookup([max(1, math.isqrt(xp)) for xp in range(MAX_ITEM_XP + 1)])
"""By item XP."""

SUFFIX_BONUS = np.array(
    [[0] * STATS, *([int(row[stat]) for stat in STAT_NAMES] for row in _SUFFIXES)], np.int8
)
"""By suffix and stat."""

# A set of items is two 64-bit halves, in which bit `id` stands for an item.
HALVES = 2
HALF_SIZE = 64


def item_set(belongs: Callable[[int], bool]) -> np.typing.NDArray[np.int64]:
    """The set of the items for which `belongs` holds."""
    members = sum(1 << item for item in ITEM_IDS if belongs(item))
    return np.array([members % 2**HALF_SIZE, members >> HALF_SIZE], np.uint64).view(np.int64)


def item_sets(count: int, belongs: Callable[[int, int], bool]) -> np.typing.NDArray[np.int64]:
    """A table of `count` sets, where set `key` holds the items for which `belongs(key, item)`."""
    return np.array([item_set(partial(belongs, key)) for key in range(count)])


ITEM_ALONE = item_sets(ITEM_COUNT + 1, lambda key, item: item == key)
