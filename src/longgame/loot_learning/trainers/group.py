"""A group of training games, which one thread plays at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.core.seeds import derive_seed, training_seeds
from longgame.games.loot_survivor.arrays import as_bytes
from longgame.games.loot_survivor.batch import Batch, load_worlds, world_records
from longgame.games.loot_survivor.engine.world import WORLD
from longgame.games.loot_survivor.players import Actions
from longgame.loot_learning.formats.checkpoint import Arrays
from longgame.loot_learning.trainers.settings import DeepStartSettings, LootSettings
from longgame.loot_learning.trainers.shuffling import Shown, shuffled
from longgame.loot_learning.trainers.statistics import Ended

KEPT = 1024
NOT_DUE = 0


class DeepStarts:
    """The latest states of a group's deep games, from which further training games start.

    Few steps of a game are played at the levels that earn most of the XP.
    """

    def __init__(self, settings: DeepStartSettings, games: int) -> None:
        self._settings = settings
        self.states = np.zeros(KEPT if settings.share else 0, WORLD)
        self.saved = np.zeros(1, np.int64)
        self.due = np.full(games, NOT_DUE, np.int16)
        """The level at which each game is to be saved."""

    def note(self, worlds: NDArray[Any]) -> None:
        if not self._settings.share:
            return
        indices = np.flatnonzero((self.due != NOT_DUE) & (worlds["level"] >= self.due))
        self.due[indices] = NOT_DUE
        indices = indices[~worlds["over"][indices]][-KEPT:]
        as_bytes(self.states)[(self.saved + np.arange(len(indices))) % KEPT] = as_bytes(worlds)[
            indices
        ]
        self.saved += len(indices)

    def draw(
        self, indices: NDArray[np.int64], rng: np.random.Generator
    ) -> tuple[NDArray[np.bool_], NDArray[Any]]:
        """Which of some new games start deep, and their states."""
        settings, held = self._settings, min(KEPT, int(self.saved[0]))
        # While it is filling, the few states that it has would be learned by heart.
        is_deep = rng.random(len(indices)) < settings.share * held / KEPT
        levels = rng.integers(settings.first_level, settings.last_level + 1, len(indices))
        self.due[indices] = np.where(is_deep, NOT_DUE, levels)
        return is_deep, as_bytes(self.states)[rng.integers(max(1, held), size=is_deep.sum())]


class Group:
    def __init__(self, settings: LootSettings, index: int, memory_size: int) -> None:
        size = settings.games_in_a_group
        self._settings, self._name, self._indices = settings, f"group {index}", np.arange(size)
        self._started = np.zeros(1, np.int64)
        self._deep, self._is_deep = DeepStarts(settings.deep_starts, size), np.zeros(size, np.bool_)
        self.is_new = np.ones(size, np.bool_)
        self.batch = Batch(self._indices, macros=settings.macros)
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
        names = (f"{self._name}/{purpose}/{index}" for index in self._indices)
        return np.array([derive_seed(self._settings.seed, name) for name in names], np.uint64)

    def show(self) -> Shown:
        bag, market = self._settings.shuffle_bag, self._settings.shuffle_market
        return shuffled(self.batch.obs, self.batch.mask, self.worlds["seed"], bag, market)

    def meant(self, shown: Shown, actions: Actions) -> Actions:
        """The game's own actions, for those chosen from what was shown."""
        return actions if shown.meanings is None else shown.meanings[self._indices, actions]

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
        indices = np.flatnonzero(done)
        bank = derive_seed(self._settings.seed, f"{self._name}/games/{self._started[0]}")
        seeds = np.array(training_seeds(bank, len(indices)), np.uint64)
        self.batch.reset(indices, seeds)
        self._started += len(indices)
        self.memory[indices], self.is_new[indices] = 0, True
        if self._settings.deep_starts.share:
            is_deep, states = self._deep.draw(indices, np.random.default_rng(bank))
            load_worlds(self.batch, indices[is_deep], states)
            self.batch.reseed(indices[is_deep], seeds[is_deep])
            self._is_deep[indices] = is_deep

    def save(self) -> Arrays:
        arrays = {**_by_field("games", self.worlds), **self.carried}
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}

    def restore(self, saved: Arrays) -> None:
        games = np.zeros(len(self._indices), WORLD)
        for name, array in {**_by_field("games", games), **self.carried}.items():
            array[:] = saved[name]
        load_worlds(self.batch, self._indices, games)


def _by_field(prefix: str, records: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Stored like this, records outlast a change of their layout."""
    return {f"{prefix}.{name}": records[name] for name in WORLD.names or ()}
