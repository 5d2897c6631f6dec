"""The models that ship with the games. Each is loaded when a visitor first names it."""

import asyncio
import logging
import os
from functools import partial

from longgame.agents import make_agent
from longgame.core import Agent, AnyGame, LonggameError
from longgame.core.episode import Json
from longgame.serve.batcher import AgentBatcher
from longgame.serve.refusals import RefusalError
from longgame.serve.threads import in_thread

GUARDED = "guarded:"
NOT_LOADED = (
    "It could not be loaded, and the server's log says why. A first use may need the network."
)

Key = tuple[str, str, str, str]

_log = logging.getLogger(__name__)


class Models:
    """A model that cannot be loaded is refused with the reason. Nothing plays in its name."""

    def __init__(self) -> None:
        self._batchers: dict[Key, AgentBatcher] = {}
        self._loading: dict[Key, asyncio.Task[str | None]] = {}
        self._states: dict[tuple[str, str], Json] = {}

    def names(self, game: AnyGame, seat: str) -> list[str]:
        models = game.room.models if game.room else {}
        return [name for name, seats in models.items() if seat in seats]

    def state(self, game: AnyGame, name: str) -> Json:
        """Its `status` (`idle`, `loading`, `ready` or `unavailable`), and any `problem`."""
        return self._states.get((game.name, name), {"status": "idle", "problem": None})

    def batcher(self, game: AnyGame, seat: str, name: str) -> AgentBatcher | None:
        return self._batchers.get(_key(game, seat, name))

    async def load(self, game: AnyGame, seat: str, name: str) -> None:
        """Any other name is left alone. A load that failed is tried again."""
        key, model = _key(game, seat, name), name.removeprefix(GUARDED)
        if key in self._batchers or model not in self.names(game, seat):
            return
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._load(game, seat, name))
        # Several visitors may wait for one load, and any of them may leave.
        if problem := await asyncio.shield(self._loading[key]):
            raise RefusalError(424, f"The model {model} is not available. {problem}")

    async def _load(self, game: AnyGame, seat: str, name: str) -> str | None:
        key, model = _key(game, seat, name), (game.name, name.removeprefix(GUARDED))
        self._states[model] = {"status": "loading", "problem": None}
        made = await in_thread(partial(_make, game, seat, name))
        del self._loading[key]
        if isinstance(made, str):
            self._states[model] = {"status": "unavailable", "problem": made}
            return made
        self._batchers[key] = AgentBatcher(name, made)
        self._states[model] = {"status": "ready", "problem": None}
        return None


def _make(game: AnyGame, seat: str, name: str) -> Agent | str:
    """The agent, or what a visitor may be told of why there is none."""
    try:
        return make_agent(name, game, seat)
    except Exception as error:
        _log.error("The model %s of %s cannot be loaded: %s", name, game.name, error)
        # Our own words are for anyone, unless they name a file of this machine.
        is_public = isinstance(error, LonggameError) and os.sep not in str(error)
        return str(error) if is_public else NOT_LOADED


def _key(game: AnyGame, seat: str, name: str) -> Key:
    return game.name, game.options.model_dump_json(), seat, name
