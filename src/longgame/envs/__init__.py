"""Whatever a name can stand for: an installed game, or anyone's environment.

`KIND:ARGUMENT` names an environment. Kinds are found by entry point: each is a function
`(name, settings) -> Env`, which is called in the environment's own process.
"""

from functools import partial
from importlib.metadata import entry_points
from typing import Any

from longgame.core import AnyPlayable, Game, Playable, UsageError
from longgame.core.errors import quote, require_known
from longgame.core.specs import import_object
from longgame.envs.settings import Settings, read_settings, read_url
from longgame.games import game_class

__all__ = ["load"]

ENTRY_POINT_GROUP = "longgame.envs"


def load(target: object, /, **settings: Any) -> AnyPlayable:
    """What `target` names, or is: a game, an environment, or a class or function that makes one.

    ```
    load("heist")
    load("gym:FrozenLake-v1", options={"is_slippery": False})
    load("http://127.0.0.1:8000", reset={"level": 2}, success=lambda last: last["solved"])
    ```
    """
    given = read_settings(settings)
    name = target.strip() if isinstance(target, str) else _name_of(target)
    if not is_external(name):
        return _game(game_class(name), given)
    if isinstance(target, Playable) or (isinstance(target, type) and issubclass(target, Game)):
        return _game(target, given)
    from longgame.envs.python import IsAGameError

    try:
        return _external(name, target, given)
    except IsAGameError:
        untimed = read_settings(settings | {"timeout": None})
        game = _game(import_object(name, "a game", "py:my_game:Maze"), untimed)
    # Its records must not pass for those of an installed game.
    game.name = name
    return game


def is_external(name: str) -> bool:
    """No installed game's name holds a colon."""
    return ":" in name


def _game(found: Any, settings: Settings) -> AnyPlayable:
    is_class = isinstance(found, type)
    if unused := sorted(settings.given - ({"options"} if is_class else set())):
        raise UsageError(
            f"{found.name} takes no {unused[0]} here: that is for naming an environment."
        )
    game: AnyPlayable = found(**settings.options) if is_class else found
    return game


def _external(name: str, target: object, settings: Settings) -> AnyPlayable:
    # These bring JSON Schema and its kin, which a game has no need of.
    from longgame.envs.external import External
    from longgame.envs.process import Isolated
    from longgame.envs.python import adapt

    kind = name.partition(":")[0].lower()
    if kind in ("http", "https", "ws", "wss"):
        from longgame.envs.remote import connect

        if settings.options:
            raise UsageError("A server takes no options. Give them as arguments of its reset.")
        url = read_url(name)
        # Nothing outside a server shows for certain that its sessions are kept apart.
        return External(url, partial(connect, url, settings.for_env()), settings, sessions=1)
    if settings.headers:
        raise UsageError(f"Only a server takes headers, and {name} is none.")
    if isinstance(target, str):
        kinds = entry_points(group=ENTRY_POINT_GROUP)
        require_known("kind of environment", kind, [*sorted(kinds.names), "http", "https"])
        make = partial(kinds[kind].load(), name, settings.for_env())
    else:
        make = partial(adapt, target, settings.for_env())
    return External(name, Isolated.factory(make, settings.timeout), settings)


def _name_of(target: object) -> str:
    if not (callable(target) or hasattr(target, "step")):
        raise UsageError(f"Pass a game, an environment or a name, and not {quote(target)}.")
    named: Any = target if hasattr(target, "__qualname__") else type(target)
    return f"py:{named.__module__}:{named.__qualname__}"
