"""A group of training games, which one thread plays at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.core.seeds import derive_seed, training_seeds
from longgame.entries.checkpoint import Arrays
from longgame.games.loot_survivor.batch import Batch, world_records
from longgame.games.loot_survivor.engine.step import STEP_LIMIT
from longgame.games.loot_survivor.players import Actions
from longgame.train.loot.settings import LootSettings
from longgame.train.loot.shuffling import Shown, shuffled
from longgame.train.loot.statistics import Ended


class Group:
    def __init__(self, settings: LootSettings, index: int, memory_size: int) -> None:
        size = settings.games_in_a_group
        self._settings, self._name, self._lanes = settings, f"group {index}", np.arange(size)
        self._started = np.zeros(1, np.int64)
        self._history = np.zeros((size, STEP_LIMIT), np.int8)
        self.batch = Batch(self._new_seeds(size))
        self.worlds = world_records(self.batch)
        self.counters = self.streams("actions")
        self.memory = np.zeros((size, memory_size), np.float32)
        self.carried: dict[str, NDArray[Any]] = {
            "started": self._started,
            "counters": self.counters,
            "memory": self.memory,
        }
        """The arrays that a resumed run needs beside the games. They change in place."""
        self.ended: list[Ended] = []

    def streams(self, purpose: str) -> NDArray[np.uint64]:
        """The counter of a random stream for each game."""
        names = (f"{self._name}/{purpose}/{lane}" for lane in self._lanes)
        return np.array([derive_seed(self._settings.seed, name) for name in names], np.uint64)

    def show(self) -> Shown:
        bag, market = self._settings.shuffle_bag, self._settings.shuffle_market
        return shuffled(self.batch.obs, self.batch.mask, self.worlds["seed"], bag, market)

    def meant(self, shown: Shown, actions: Actions) -> Actions:
        """The game's own actions, for those chosen from what was shown."""
        return actions if shown.meanings is None else shown.meanings[self._lanes, actions]

    def step(self, actions: Actions) -> NDArray[np.bool_]:
        """Play the game's own actions, and return which games ended. `restart` must follow."""
        self._history[self._lanes, self.worlds["steps"]] = actions
        self.batch.step(actions)
        done: NDArray[np.bool_] = self.batch.terminated | self.batch.truncated
        if done.any():
            self.ended.append((self.worlds[done], actions[done]))
        return done

    def restart(self, done: NDArray[np.bool_]) -> None:
        lanes = np.flatnonzero(done)
        self.batch.reset(lanes, self._new_seeds(len(lanes)))
        self.memory[lanes] = 0

    def save(self) -> Arrays:
        """Each game is kept as its seed and its moves, which outlast any change of layout."""
        lengths = self.worlds["steps"].copy()
        moves = self._history[np.arange(STEP_LIMIT) < lengths[:, None]]
        seeds = self.worlds["seed"].copy()
        return {"seeds": seeds, "lengths": lengths, "moves": moves, **self.carried}

    def restore(self, saved: Arrays) -> None:
        lengths = saved["lengths"]
        self._history[np.arange(STEP_LIMIT) < lengths[:, None]] = saved["moves"]
        # Each game starts just in time for all to reach their saved moments together.
        for left in range(int(lengths.max()), -1, -1):
            starting = np.flatnonzero(lengths == left)
            self.batch.reset(starting, saved["seeds"][starting])
            if left:
                self.batch.step(self._history[self._lanes, np.maximum(0, lengths - left)])
        for name, array in self.carried.items():
            array[:] = saved[name]

    def _new_seeds(self, count: int) -> NDArray[np.uint64]:
        bank = derive_seed(self._settings.seed, f"{self._name}/games/{self._started[0]}")
        self._started += count
        return np.array(training_seeds(bank, count), np.uint64)
