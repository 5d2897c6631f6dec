"""OpenEnv's generic client needs no more than a game's root."""

from typing import Any

from openenv.core import GenericEnvClient


def connect(server: str, game: str = "heist", **settings: Any) -> Any:
    return GenericEnvClient(f"{server.rstrip('/')}/env/{game}", **settings)
