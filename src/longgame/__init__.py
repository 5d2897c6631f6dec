"""Long-horizon games with rewards you can trust, and one loop around them and any environment.

import longgame
longgame.ladder("gym:Blackjack-v1", ["random", lambda view, stream: 0])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from longgame.core import Agent, AnyGame, Env, Game, Observation, Outcome
    from longgame.envs import load
    from longgame.evaluate import ladder, play, replay

    __version__: str

__all__ = [
    "Agent",
    "Env",
    "Game",
    "Observation",
    "Outcome",
    "__version__",
    "ladder",
    "load",
    "make",
    "play",
    "replay",
]

# Each is imported when it is first used, so that `longgame --help` loads none of them.
_HOMES = {
    **dict.fromkeys(("Agent", "Env", "Game", "Observation", "Outcome"), "core"),
    **dict.fromkeys(("ladder", "play", "replay"), "evaluate"),
    "load": "envs",
}


def make(name: str, /, **options: object) -> "AnyGame":
    """Return the installed game called `name`, with its options set. `load` takes any name."""
    from longgame.games import game_class

    return game_class(name)(**options)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'longgame' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
