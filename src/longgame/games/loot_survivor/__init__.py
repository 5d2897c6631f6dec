"""Loot Survivor: one set of compiled rules with two doors, `Batch` and the `Game`.

The game is Provable Games' Death Mountain, with death-gym's observations and actions.
"""

from longgame.games.loot_survivor.batch import Batch
from longgame.games.loot_survivor.game import LootSurvivor

__all__ = ["Batch", "LootSurvivor"]
