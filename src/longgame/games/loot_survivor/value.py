"""The XP that a game will end with, as a small network guesses it for three kinds of player.

`scripts/fit_loot_value.py` fits it on training seeds. A poor guess costs precision and no more.
"""

import math
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from longgame.games.loot_survivor.engine.forecast import DAMAGE_SCALE, Forecast, write_forecast
from longgame.games.loot_survivor.engine.jit import kernel
from longgame.games.loot_survivor.engine.market import potion_price
from longgame.games.loot_survivor.engine.records import Row, layout
from longgame.games.loot_survivor.engine.tables import CHARISMA, DEXTERITY, ITEM_RANK, SLOTS, STATS
from longgame.games.loot_survivor.engine.world import (
    World,
    beast_power,
    item_power,
    max_health,
    stat,
)

PLAYERS = ("reference", "champion", "sloppy")
WEIGHTS = Path(__file__).with_name("data") / "value.safetensors"
XP_SCALE = 100
_SINGLES = 22
FEATURES = _SINGLES + 2 * (STATS + SLOTS)
_FORECAST = layout(Forecast)


def values(worlds: NDArray[Any]) -> NDArray[np.float64]:
    """By world and player, from the engine's records."""
    hidden = features(worlds)
    for weight, bias in _layers():
        hidden = hidden @ weight
        _add_and_rectify(hidden, bias)
    to_come = XP_SCALE * hidden.astype(np.float64) ** 2
    return np.asarray(worlds["xp"][:, None] + to_come * (worlds["over"] == 0)[:, None])


def features(worlds: Any) -> NDArray[np.float32]:
    rows = np.zeros((len(worlds), FEATURES), np.float32)
    spare: Any = np.zeros(1, _FORECAST)
    _write_features(worlds, spare, rows)
    return rows


@cache
def _layers() -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    stored = load_file(WEIGHTS)
    return [(stored[f"{layer}.weight"].T.copy(), stored[f"{layer}.bias"]) for layer in "024"]


@kernel
def _add_and_rectify(hidden: Any, bias: Any) -> None:
    for row in range(len(hidden)):
        for unit in range(len(bias)):
            hidden[row, unit] = max(hidden[row, unit] + bias[unit], np.float32(0))


@kernel
def _write_features(worlds: Row[World], spare: Row[Forecast], rows: Any) -> None:
    for index in range(len(rows)):
        world, forecast, row = worlds[index], spare[0], rows[index]
        if world.over:
            continue
        level, health, gold = world.level, world.health, world.gold
        potion = potion_price(level, stat(world, CHARISMA))
        healed = min(max_health(world), health + 10 * (gold // potion))
        row[0], row[1], row[2] = level / 10, math.log(level), math.sqrt(world.xp) - level
        row[3], row[4], row[5] = health / 100, math.log(health) - 4, health / level / 20
        row[6], row[7], row[8] = max_health(world) / 100, healed / 100, math.log(healed) - 4
        row[9], row[10] = math.log(1 + gold) / 3, math.log(1 + gold / potion) / 3
        row[11], row[12], row[13] = world.points, 1 / potion, world.luck / 20
        if world.beast_health > 0:
            write_forecast(world, forecast)
            strike = forecast.taken * DAMAGE_SCALE / health
            rounds = world.beast_health / (forecast.dealt * DAMAGE_SCALE)
            row[14], row[15], row[16] = 1, min(2.0, strike), min(3.0, strike * (rounds - 0.5))
            row[17], row[18] = math.log(1 + rounds), math.log(1 + beast_power(world)) / 3
            row[19], row[20] = beast_power(world) / 100, forecast.taken
            row[21] = row[15] * max(0.0, 1 - stat(world, DEXTERITY) / level)
        for which in range(STATS):
            row[_SINGLES + which] = stat(world, which) / 10
            row[_SINGLES + STATS + which] = min(1.0, stat(world, which) / level)
        for slot in range(SLOTS):
            row[_SINGLES + 2 * STATS + slot] = item_power(world, slot) / 50
            row[_SINGLES + 2 * STATS + SLOTS + slot] = ITEM_RANK[world.item[slot]] / 5
