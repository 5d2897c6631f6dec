"""What PPO is paid. The score is always plain XP."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine import actions as action
from longgame.games.loot_survivor.engine.damage import NECK_ITEM_THAT_WARDS
from longgame.games.loot_survivor.engine.items import SUFFIX_XP
from longgame.games.loot_survivor.engine.levelling import MAX_XP
from longgame.games.loot_survivor.engine.tables import CHEST, ITEM_RANK, ITEM_TYPE, NECK, SLOTS
from longgame.games.loot_survivor.engine.world import BEAST
from longgame.games.loot_survivor.players import Actions
from longgame.loot_learning.trainers.settings import RewardSettings

GEAR_WEIGHTS = np.array([3, 1, 1, 1, 1, 1, 0.5, 0.5], np.float32)
"""By slot."""
_RANKS = np.asarray(ITEM_RANK, np.float32)
_WARDED_BY = np.asarray(NECK_ITEM_THAT_WARDS).take(np.asarray(ITEM_TYPE), mode="clip")
_CAN_KILL = np.isin(
    range(action.ACTIONS), (action.ATTACK, action.FIGHT_MACRO, action.EXPLORE_MACRO)
)

# death-gym's shaped reward, whose factors rise with the adventurer's level.
PUBLIC_XP = 500 / MAX_XP
PUBLIC_DEATH = 0.25
PUBLIC_LAST_LEVELS = (3, 10, 34, 70)
PUBLIC_XP_FACTORS = np.array([0.8, 1, 1.1, 1.25, 1.4])
PUBLIC_KILL_FACTORS = np.array([0.8, 1, 1.3, 1.65, 2])


class Before(NamedTuple):
    """What a reward compares with, taken before a step."""

    xp: NDArray[Any]
    level: NDArray[Any]
    gold: NDArray[Any]
    gear: NDArray[np.float32]
    items: NDArray[Any]
    item_xp: NDArray[Any]

    @classmethod
    def of(cls, worlds: NDArray[Any]) -> "Before":
        xp, level, gold = (worlds[name].copy() for name in ("xp", "level", "gold"))
        items, item_xp = (worlds[name][:, :SLOTS].copy() for name in ("item", "item_xp"))
        return cls(xp, level, gold, _gear(worlds), items, item_xp)


def step_rewards(
    weights: RewardSettings, bonus: float, before: Before, actions: Actions, worlds: NDArray[Any]
) -> NDArray[np.float32]:
    """`bonus` is how much of the fading bonuses is left."""
    xp, died = worlds["xp"] - before.xp, worlds["health"] == 0
    killed = _CAN_KILL[actions] & (worlds["encounter"] == BEAST) & (worlds["beast_health"] == 0)
    bought = (actions >= action.PICK_MARKET) & (actions < action.RAISE_STAT)
    total = weights.xp * xp - weights.death * died
    total -= weights.futile_purchase * (bought & (worlds["gold"] == before.gold))
    if bonus:
        gear = _gear(worlds) - before.gear
        total += bonus * (weights.kill_bonus * killed + weights.gear_bonus * gear)
    if bonus and weights.suffix_bonus:
        # Items move only in steps that give no XP, and gain only in those that do.
        now, then = (
            np.minimum(item_xp, SUFFIX_XP).sum(1, np.int32)
            for item_xp in (worlds["item_xp"][:, :SLOTS], before.item_xp)
        )
        total += bonus * weights.suffix_bonus * (xp > 0) * (now - then) / SUFFIX_XP
    if bonus and weights.ward_bonus:
        total += bonus * weights.ward_bonus * (_warded(worlds["item"]) - _warded(before.items))
    if weights.public:
        band = np.searchsorted(PUBLIC_LAST_LEVELS, worlds["level"])
        shaped = PUBLIC_XP * PUBLIC_XP_FACTORS[band] * xp + (worlds["level"] - before.level)
        shaped += PUBLIC_KILL_FACTORS[band] * killed * worlds["beast_level"] - PUBLIC_DEATH * died
        total += weights.public * np.sign(shaped) * np.log1p(np.abs(shaped))
    return np.asarray(total, np.float32)


def _warded(items: NDArray[Any]) -> NDArray[Any]:
    """How many pieces of armour the neck item strengthens."""
    return np.asarray((_WARDED_BY.take(items[:, CHEST:NECK]) == items[:, [NECK]]).sum(1))


def _gear(worlds: NDArray[Any]) -> NDArray[np.float32]:
    gear: NDArray[np.float32] = np.einsum(
        "ws,s->w", _RANKS.take(worlds["item"][:, :SLOTS]), GEAR_WEIGHTS
    )
    return gear
