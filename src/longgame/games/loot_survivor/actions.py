"""Loot Survivor's actions as typed data, and their text spellings."""

import re
from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field
from pydantic.dataclasses import dataclass

from longgame.core import IllegalMoveError
from longgame.core.errors import unknown_name
from longgame.core.lookalikes import fold
from longgame.core.text import plain_words
from longgame.games.loot_survivor.engine import actions as engine
from longgame.games.loot_survivor.engine.tables import STAT_NAMES
from longgame.games.loot_survivor.engine.world import BAG_SIZE, MARKET_SIZE


def _from_numpy(index: object) -> object:
    return int(index) if isinstance(index, np.integer) else index


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Action:
    """One of the 57 actions, by its position in the mask."""

    index: Annotated[int, Field(ge=0, lt=engine.ACTIONS, strict=True), BeforeValidator(_from_numpy)]


ALL_ACTIONS = tuple(Action(index) for index in range(engine.ACTIONS))

SPELLINGS = {
    engine.EXPLORE: "explore",
    engine.ATTACK: "attack",
    engine.FLEE: "flee",
    engine.OPEN_EQUIP: "equip",
    engine.OPEN_DROP: "drop",
    engine.OPEN_BUY: "shop",
    engine.POTIONS: "potions",
    engine.FIGHT_MACRO: "auto attack",
    engine.FLEE_MACRO: "auto flee",
    engine.NEVER_LEGAL: "auto equip",
    engine.EXPLORE_MACRO: "auto explore",
    **{engine.PICK_BAG + position: f"bag {position}" for position in range(BAG_SIZE)},
    **{engine.PICK_MARKET + position: f"buy {position}" for position in range(MARKET_SIZE)},
    **{engine.RAISE_STAT + which: f"raise {name}" for which, name in enumerate(STAT_NAMES)},
}

_INDEX_OF = {
    **{spelling: index for index, spelling in SPELLINGS.items()},
    **{f"raise {name[:3]}": engine.RAISE_STAT + which for which, name in enumerate(STAT_NAMES)},
}
_POSITIONS = {"bag": BAG_SIZE, "buy": MARKET_SIZE}


@lru_cache(maxsize=256)
def parse(text: str) -> Action:
    spelling = " ".join(plain_words(re.sub(r"[\[\]]", " ", fold(text))))
    if spelling in _INDEX_OF:
        return ALL_ACTIONS[_INDEX_OF[spelling]]
    verb = spelling.partition(" ")[0]
    if verb in _POSITIONS:
        raise IllegalMoveError(f"'{verb}' takes a position from 0 to {_POSITIONS[verb] - 1}.")
    forms = dict.fromkeys(re.sub(r"\d+", "N", known) for known in SPELLINGS.values())
    del forms[SPELLINGS[engine.NEVER_LEGAL]]
    raise IllegalMoveError(unknown_name("move", text.strip(), forms))
