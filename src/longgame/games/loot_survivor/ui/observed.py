"""The observation with a name for each of its numbers, which a view's JSON leaves out."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from longgame.core.episode import Json
from longgame.games.loot_survivor.engine.observation import OBSERVATION
from longgame.games.loot_survivor.engine.tables import SLOT_NAMES, SLOTS, STAT_NAMES
from longgame.games.loot_survivor.view import View


def observed(view: View) -> Json:
    values = np.frombuffer(view.obs, np.float32).tolist()
    return {
        "observation": [[*label, value] for label, value in zip(_labels(), values, strict=True)]
    }


@cache
def _labels() -> list[tuple[str, str]]:
    """Each number's part of the observation, and its name, read off the engine's own layout."""
    return [(part, name.replace("_", " ")) for part, name in _fields()]


def _fields() -> Iterator[tuple[str, str]]:
    for field in OBSERVATION.names or ():
        kind = OBSERVATION[field]
        inner = kind.base.names or ()
        if field == "stats":
            yield from (("adventurer", stat) for stat in STAT_NAMES)
        elif kind.shape:
            for place in range(kind.shape[0]):
                part, item = _item(field, place)
                yield from ((part, f"{item}: {name}") for name in inner)
        elif inner:
            for name in inner:
                slots = SLOT_NAMES[1:][: kind[name].shape[0]] if kind[name].shape else [""]
                yield from ((field, f"{field}: {name} {slot}".strip()) for slot in slots)
        else:
            yield "adventurer", field


def _item(field: str, place: int) -> tuple[str, str]:
    if field == "market":
        return field, f"market {place}"
    return ("worn", SLOT_NAMES[place]) if place < SLOTS else ("bag", f"bag {place - SLOTS}")
