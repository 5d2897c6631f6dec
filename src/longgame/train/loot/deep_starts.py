"""Saved states of deep games, from which further training games start.

Few steps of a game are played at the levels that earn most of the XP.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.arrays import as_bytes
from longgame.games.loot_survivor.engine.world import WORLD
from longgame.train.loot.settings import DeepStartSettings

KEPT = 1024
NOT_DUE = 0


class DeepStarts:
    """It keeps the latest states of one group's games."""

    def __init__(self, settings: DeepStartSettings, games: int) -> None:
        self._settings = settings
        self.states = np.zeros(KEPT if settings.share else 0, WORLD)
        self.saved = np.zeros(1, np.int64)
        self.due = np.full(games, NOT_DUE, np.int16)
        """The level at which each game is to be saved."""

    def note(self, worlds: NDArray[Any]) -> None:
        if not self._settings.share:
            return
        lanes = np.flatnonzero((self.due != NOT_DUE) & (worlds["level"] >= self.due))
        self.due[lanes] = NOT_DUE
        lanes = lanes[~worlds["over"][lanes]][-KEPT:]
        as_bytes(self.states)[(self.saved + np.arange(len(lanes))) % KEPT] = as_bytes(worlds)[lanes]
        self.saved += len(lanes)

    def deal(
        self, lanes: NDArray[np.int64], dice: np.random.Generator
    ) -> tuple[NDArray[np.bool_], NDArray[Any]]:
        """Which of some new games start deep, and their states."""
        settings, held = self._settings, min(KEPT, int(self.saved[0]))
        # While it is filling, the few states that it has would be learned by heart.
        is_deep = dice.random(len(lanes)) < settings.share * held / KEPT
        levels = dice.integers(settings.first_level, settings.last_level + 1, len(lanes))
        self.due[lanes] = np.where(is_deep, NOT_DUE, levels)
        return is_deep, as_bytes(self.states)[dice.integers(max(1, held), size=is_deep.sum())]
