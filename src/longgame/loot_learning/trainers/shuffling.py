"""Showing the bag and the market in an order that is drawn for each game."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine.actions import ACTIONS, PICK_BAG, PICK_MARKET, RAISE_STAT
from longgame.games.loot_survivor.engine.jit import kernel, rule
from longgame.games.loot_survivor.engine.observation import MARKET_OFFSET, SEEN_ITEM
from longgame.games.loot_survivor.engine.rng import word
from longgame.games.loot_survivor.players import Legal, Obs

ITEM_VALUES = SEEN_ITEM.itemsize // 4
ORIGIN = MARKET_OFFSET // 4 - PICK_MARKET * ITEM_VALUES
"""The item that action `a` picks begins at value `ORIGIN + a * ITEM_VALUES`."""
SALT = np.uint64(0x5107_0DE2_5A17_ED00)


class Shown(NamedTuple):
    obs: Obs
    mask: Legal
    meanings: NDArray[np.int64] | None = None
    """For each world and action as shown, the game's action. None where nothing is shuffled."""


def shuffled(obs: Obs, mask: Legal, seeds: NDArray[np.uint64], bag: bool, market: bool) -> Shown:
    if not bag and not market:
        return Shown(obs, mask)
    shown = obs.copy(), mask.copy(), np.tile(np.arange(ACTIONS), (len(obs), 1))
    _shuffle(*shown, seeds ^ SALT, bag, market)
    return Shown(*shown)


@kernel
def _shuffle(
    obs: Obs,
    mask: Legal,
    meanings: NDArray[np.int64],
    keys: NDArray[np.uint64],
    bag: bool,
    market: bool,
) -> None:
    for world in range(len(obs)):
        if bag:
            _mix(obs[world], mask[world], meanings[world], keys[world], PICK_BAG, PICK_MARKET)
        if market:
            _mix(obs[world], mask[world], meanings[world], keys[world], PICK_MARKET, RAISE_STAT)


@rule
def _mix(
    obs: Obs, mask: Legal, meanings: NDArray[np.int64], key: np.uint64, first: int, end: int
) -> None:
    """Fisher and Yates's shuffle of some actions, with the items that they pick."""
    for one in range(first + 1, end):
        other = first + word(key, one) % (one - first + 1)
        mask[one], mask[other] = mask[other], mask[one]
        meanings[one], meanings[other] = meanings[other], meanings[one]
        for value in range(ORIGIN, ORIGIN + ITEM_VALUES):
            here, there = value + one * ITEM_VALUES, value + other * ITEM_VALUES
            obs[here], obs[there] = obs[there], obs[here]
