"""A group of training games, which one thread plays at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.core.seeds import derive_seed, training_seeds
from longgame.entries.checkpoint import Arrays
from longgame.games.loot_survivor.batch import Batch, load_worlds, world_records
from longgame.games.loot_survivor.engine.actions import NEVER_LEGAL
from longgame.games.loot_survivor.engine.world import WORLD
from longgame.games.loot_survivor.players import Actions
from longgame.train.loot.deep_starts import DeepStarts
from longgame.train.loot.settings import LootSettings
from longgame.train.loot.shuffling import Shown, shuffled
from longgame.train.loot.statistics import Ended


class Group:
    def __init__(self, settings: LootSettings, index: int, memory_size: int) -> None:
        size = settings.games_in_a_group
        self._settings, self._name, self._lanes = settings, f"group {index}", np.arange(size)
        self._started = np.zeros(1, np.int64)
        self._deep, self._is_deep = DeepStarts(settings.deep_starts, size), np.zeros(size, np.bool_)
        self.is_new = np.ones(size, np.bool_)
        self.batch = Batch(self._lanes, macros=settings.macros)
        self.worlds = world_records(self.batch)
        self.counters = self.streams("actions")
        self.memory = np.zeros((size, memory_size), np.float32)
        self.carried: dict[str, NDArray[Any]] = {
            "started": self._started,
            "counters": self.counters,
            "memory": self.memory,
            "is_new": self.is_new,
            "is_deep": self._is_deep,
            "deep.saved": self._deep.saved,
            "deep.due": self._deep.due,
            **_by_field("deep.states", self._deep.states),
        }
        """The arrays that a resumed run needs beside the games. They change in place."""
        self.ended: list[Ended] = []
        """Of the games that began afresh, since a deep start would flatter every figure."""
        self.restart(self.is_new)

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
        self.batch.step(actions)
        self.is_new[:] = False
        self._deep.note(self.worlds)
        done: NDArray[np.bool_] = self.batch.terminated | self.batch.truncated
        if (whole := done & ~self._is_deep).any():
            self.ended.append((self.worlds[whole], actions[whole]))
        return done

    def restart(self, done: NDArray[np.bool_]) -> None:
        lanes = np.flatnonzero(done)
        bank = derive_seed(self._settings.seed, f"{self._name}/games/{self._started[0]}")
        seeds = np.array(training_seeds(bank, len(lanes)), np.uint64)
        self.batch.reset(lanes, seeds)
        self._started += len(lanes)
        self.memory[lanes], self.is_new[lanes] = 0, True
        if self._settings.deep_starts.share:
            is_deep, states = self._deep.deal(lanes, np.random.default_rng(bank))
            load_worlds(self.batch, lanes[is_deep], states)
            self.batch.reseed(lanes[is_deep], seeds[is_deep])
            self._is_deep[lanes] = is_deep

    def save(self) -> Arrays:
        arrays = {**_by_field("games", self.worlds), **self.carried}
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}

    def restore(self, saved: Arrays) -> None:
        if "moves" in saved:
            saved = {**self._replayed(saved), **saved}
        games = np.zeros(len(self._lanes), WORLD)
        for name, array in {**_by_field("games", games), **self.carried}.items():
            array[:] = saved[name]
        load_worlds(self.batch, self._lanes, games)

    def _replayed(self, saved: Arrays) -> Arrays:
        """What `save` would give for games that were stored as their seeds and their moves."""
        lengths, longest = saved["lengths"], int(saved["lengths"].max())
        history = np.full((len(lengths), longest), NEVER_LEGAL)
        history[np.arange(longest, 0, -1) <= lengths[:, None]] = saved["moves"]
        # Each game starts just in time for all to reach their saved moments together.
        for left in range(longest, -1, -1):
            starting = np.flatnonzero(lengths == left)
            self.batch.reset(starting, saved["seeds"][starting])
            if left:
                self.batch.step(history[:, -left])
        return {**self.save(), "is_new": lengths == 0}


def _by_field(prefix: str, records: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Stored like this, records outlast a change of their layout."""
    return {f"{prefix}.{name}": records[name] for name in WORLD.names or ()}
