"""What the Gymnasium and PettingZoo adapters share: text in, and text out."""

import string
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Text

from longgame.core import AnyGame
from longgame.core.errors import require_known
from longgame.core.game import MAX_MOVE_LENGTH
from longgame.match import Observation

MAX_PROMPT_LENGTH = 100_000
RENDER_MODES = ["ansi"]


class AnyText(Text):
    """Players may write in any script, so any character is allowed. Samples are ASCII."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length


class Prompt(str):
    """Plain text. PettingZoo's checker expects every observation to have its space's `dtype`."""

    __slots__ = ()
    dtype = np.dtype(str)


def prompt_space() -> AnyText:
    return AnyText(MAX_PROMPT_LENGTH)


def move_space() -> AnyText:
    return AnyText(MAX_MOVE_LENGTH)


def info_of(observation: Observation) -> dict[str, Any]:
    return {
        "view": observation.view,
        "moves": observation.moves,
        "error": observation.error,
        "components": observation.components,
        "outcome": observation.outcome,
    }


def chosen_task(game: AnyGame, task: str | None, options: Mapping[str, Any] | None = None) -> str:
    """The task in a reset's `options`, or else the environment's own, or else the game's first."""
    task = (options or {}).get("task", task)
    return game.chosen_tasks(None if task is None else [task])[0]


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None:
        require_known("render mode", mode, RENDER_MODES)
    return mode
