"""The luck of the dice, and quick rollouts for a review.

A roll's luck is the value after it, less the mean value over fresh rolls from the same position.
The deal counts as the first roll.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from longgame.core.hooks import Transition
from longgame.core.seeds import derive_seed
from longgame.games.loot_survivor.arrays import as_bytes
from longgame.games.loot_survivor.batch import Batch, load_worlds, world_records
from longgame.games.loot_survivor.engine import actions as action
from longgame.games.loot_survivor.engine.items import refresh_luck
from longgame.games.loot_survivor.engine.jit import announced, kernel
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.step import take_step
from longgame.games.loot_survivor.engine.world import WORLD, World
from longgame.games.loot_survivor.players import Reference
from longgame.games.loot_survivor.rules import State
from longgame.games.loot_survivor.value import values

ROLLS = 32
ROLLS_AT_ONCE = 1024
HORIZON = 96
"""The moves that `reference` makes in a rollout. The value of the rest is a guess."""
_STRIDE = np.uint64(0xD1B54A32D192ED03)
_EXPLORES = np.isin(np.arange(action.ACTIONS), (action.EXPLORE, action.EXPLORE_MACRO))

Records = NDArray[Any]


class LuckyBatch(Batch):
    """A batch that adds up the luck of each world as it is played."""

    def __init__(self, seeds: Sequence[int], rolls: int = ROLLS, **options: Any) -> None:
        super().__init__(list(seeds), **options)
        self._keys, self._rolls = _keys(seeds), rolls
        self.luck = _luck_of_deals(world_records(self), self._keys)

    def step(self, actions: ArrayLike) -> None:
        moves, worlds = np.asarray(actions), world_records(self)
        rows = np.flatnonzero(_may_roll(worlds, moves) & (worlds["over"] == 0))
        before = as_bytes(worlds)[rows].view(WORLD)
        super().step(moves)
        if len(rows):
            means = _mean_values(before, moves[rows], self._keys[rows], self._rolls)
            self.luck[rows] += values(as_bytes(worlds)[rows].view(WORLD)) - means


def luck_of_path(path: Sequence[Transition], seed: int) -> list[float]:
    """The same as a `LuckyBatch` finds, for one episode that has been played."""
    key = _keys([seed])
    luck = _luck_of_deals(_records([path[0].before]), key)[0]
    played = [each for each in path if each.action is not None]
    before, after = (_records([each[side] for each in played]) for side in (0, -1))
    moves = np.array([each.action.index for each in played], np.int64)
    if (rolls := _may_roll(before, moves)).any():
        means = _mean_values(before[rolls], moves[rolls], key.repeat(rolls.sum()), ROLLS)
        luck += (values(after[rolls]) - means).sum(axis=0)
    return [float(each) for each in luck]


def roll_out(state: State, moves: Sequence[int], seeds: Sequence[int]) -> NDArray[np.float64]:
    """The last XP, by first move and seed, with `reference` playing on."""
    batch = _loaded(_records([state])).copy(np.zeros(len(moves) * len(seeds), np.int64))
    dice, actions = np.tile(np.array(seeds, np.uint64), len(moves)), np.repeat(moves, len(seeds))
    batch.reseed(np.arange(len(batch)), dice)
    player = Reference()
    for _ in range(HORIZON):
        # Moves use different numbers of draws, so the dice are lined up again at each explore.
        setting_out = np.flatnonzero(_EXPLORES[actions])
        dice[setting_out] += _STRIDE
        batch.reseed(setting_out, dice[setting_out])
        batch.step(actions)
        actions = player.choose(batch.obs, batch.mask, dice)
    return values(world_records(batch))[:, 0].reshape(len(moves), len(seeds))


def _may_roll(worlds: Records, moves: NDArray[np.int64]) -> NDArray[np.bool_]:
    is_legal = worlds["legal"] >> moves.clip(0, action.ACTIONS) & 1 == 1
    explores = (moves == action.EXPLORE) | (moves == action.EXPLORE_MACRO)
    return np.asarray(is_legal & (explores | (worlds["beast_health"] > 0)))


def _luck_of_deals(dealt: Records, keys: NDArray[np.uint64]) -> NDArray[np.float64]:
    seeds = _fresh(keys, np.zeros(len(keys)), ROLLS)
    fresh = [values(world_records(Batch(seeds[part]))) for part in _parts(len(seeds))]
    return np.asarray(values(dealt) - _means(fresh, ROLLS))


def _mean_values(
    before: Records, moves: NDArray[np.int64], keys: NDArray[np.uint64], rolls: int
) -> Any:
    seeds, rows = _fresh(keys, before["steps"] + 1, rolls), np.arange(len(before)).repeat(rolls)
    found = []
    for part in _parts(len(rows)):
        worlds: Any = as_bytes(before)[rows[part]].view(WORLD)
        _roll(worlds, moves[rows[part]].astype(np.int8), seeds[part])
        found.append(values(worlds))
    return _means(found, rolls)


@announced
@kernel
def _roll(worlds: Row[World], moves: Any, seeds: Any) -> None:
    """A value needs no observation and no new market, which are most of a step's cost."""
    for index in range(len(moves)):
        world = worlds[index]
        world.seed = world.counter = seeds[index]
        take_step(world, moves[index])
        if world.stale_places:
            refresh_luck(world)


def _parts(count: int) -> list[slice]:
    return [slice(start, start + ROLLS_AT_ONCE) for start in range(0, count, ROLLS_AT_ONCE)]


def _means(parts: Sequence[NDArray[np.float64]], rolls: int) -> Any:
    found = np.concatenate(parts)
    return np.einsum("wrp->wp", found.reshape(len(found) // rolls, rolls, -1)) / rolls


def _keys(seeds: Sequence[int]) -> NDArray[np.uint64]:
    return np.array([derive_seed(seed, "luck") for seed in seeds], np.uint64)


def _fresh(keys: NDArray[np.uint64], steps: NDArray[Any], rolls: int) -> NDArray[np.uint64]:
    numbers = steps.astype(np.int64)[:, None] * rolls + np.arange(rolls)
    return np.ravel(keys[:, None] + _STRIDE * numbers.astype(np.uint64))


def _records(states: Sequence[State]) -> Records:
    return np.frombuffer(b"".join(state.record for state in states), WORLD)


def _loaded(records: Records) -> Batch:
    batch = Batch(np.zeros(len(records), np.uint64))
    load_worlds(batch, np.arange(len(records)), records)
    return batch
