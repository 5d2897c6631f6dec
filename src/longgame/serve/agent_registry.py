"""The games and agents that visitors may name. Only shipped models are loaded after the start."""

import asyncio
import json
import logging
import os
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial

from longgame.agents import baseline_names, make_agent
from longgame.core import Agent, AnyGame, LonggameError, UsageError
from longgame.core.episode import Json
from longgame.core.errors import quote, require_known, unknown_name
from longgame.evaluate import play
from longgame.games import game_class, game_names
from longgame.serve.batcher import AgentBatcher
from longgame.serve.http_errors import RefusalError
from longgame.serve.settings import ListedAgent
from longgame.serve.threads import in_thread

REMOTE = "remote"
"""The name of whoever plays a seat over the network."""
VARIANTS_KEPT = 256
GUARDED = "guarded:"
NOT_LOADED = (
    "It could not be loaded, and the server's log says why. A first use may need the network."
)

Place = tuple[str, str, str]
"""A game, its options and a seat."""

_log = logging.getLogger(__name__)


class AgentRegistry:
    def __init__(self, listed: Iterable[ListedAgent] = ()) -> None:
        self.games = _working_games()
        self.models = ShippedModels()
        self._listed: dict[Place, dict[str, AgentBatcher]] = {}
        self._defaults = {
            (game, seat, name): AgentBatcher(name, make_agent(name, game, seat), is_default=True)
            for game in self.games.values()
            for seat in game.seats
            for name in [game.default_agent(seat)]
            if len(game.seats) > 1
        }
        for entry in listed:
            try:
                self._seat_listed(entry)
            except UsageError as error:
                raise UsageError(f"Cannot list the agent {quote(entry.name)}. {error}") from None

    def game(self, name: str, options: Json) -> AnyGame:
        require_known("game", name, self.games)
        return _variant(name, json.dumps(options, sort_keys=True)) if options else self.games[name]

    def names(self, game: AnyGame, seat: str) -> list[str]:
        return [*_scripts(game, seat), *self.models.names(game, seat), *self.listed(game, seat)]

    def listed(self, game: AnyGame, seat: str) -> Mapping[str, AgentBatcher]:
        return self._listed.get(_place(game, seat), {})

    async def load(self, game: AnyGame, *seatings: Mapping[str, str]) -> None:
        """Load any shipped model that is named, so that it has a batcher."""
        for seating in seatings:
            for seat, name in seating.items():
                if name not in self.listed(game, seat):
                    await self.models.load(game, seat, name)

    def batcher(self, game: AnyGame, seat: str, name: str) -> AgentBatcher:
        """A listed agent is shared by all of its episodes, and so is a default opponent, which
        needs no thread if it is quick. Any other script is made afresh."""
        if batcher := self._defaults.get((game, seat, name)):
            return batcher
        if is_script(game, seat, name):
            return AgentBatcher(name, make_agent(name, game, seat))
        if batcher := self.listed(game, seat).get(name) or self.models.batcher(game, seat, name):
            return batcher
        raise UsageError(
            f"{unknown_name(f'{seat} agent', name, self.names(game, seat))} "
            "A server plays only built-in agents, and those that its operator has listed."
        )

    def _seat_listed(self, entry: ListedAgent) -> None:
        game = self.game(entry.game, entry.options)
        for seat in entry.seats or game.seats:
            require_known(f"{game.name} seat", seat, game.seats)
            batchers = self._listed.setdefault(_place(game, seat), {})
            if entry.name in (REMOTE, *batchers) or is_script(game, seat, entry.name):
                raise UsageError(f"The seat {seat} of {game.name} has one of that name already.")
            agent = make_agent(entry.spec, game, seat)
            if agent.interactive:
                raise UsageError(
                    "A person plays through the match API, not at the server's terminal."
                )
            batchers[entry.name] = AgentBatcher(entry.name, agent)


def _working_games() -> dict[str, AnyGame]:
    games = {}
    for name in game_names():
        try:
            game = game_class(name)()
            # Whatever a game compiles or loads on first use must not stall the first visitors.
            for spec in ("random", GUARDED + "random"):
                play(game, spec)
            games[name] = game
        except Exception as error:
            _log.warning("The game %s is not served: %s", name, error)
    return games


@lru_cache(VARIANTS_KEPT)
def _variant(name: str, options: str) -> AnyGame:
    return game_class(name)(**json.loads(options))


@lru_cache(VARIANTS_KEPT)
def _scripts(game: AnyGame, seat: str) -> tuple[str, ...]:
    return (*baseline_names(game, seat), *game.exploits(seat))


def is_script(game: AnyGame, seat: str, name: str) -> bool:
    return name.removeprefix(GUARDED) in _scripts(game, seat)


def _place(game: AnyGame, seat: str) -> Place:
    return game.name, game.options.model_dump_json(), seat


class ShippedModels:
    """A model that cannot be loaded is refused with the reason. Nothing plays in its name."""

    def __init__(self) -> None:
        self._batchers: dict[tuple[Place, str], AgentBatcher] = {}
        self._loading: dict[tuple[Place, str], asyncio.Task[str | None]] = {}
        self._states: dict[tuple[str, str], Json] = {}

    def names(self, game: AnyGame, seat: str) -> list[str]:
        models = game.ui.models if game.ui else {}
        return [name for name, seats in models.items() if seat in seats]

    def state(self, game: AnyGame, name: str) -> Json:
        """Its `status` (`idle`, `loading`, `ready` or `unavailable`), and any `problem`."""
        return self._states.get((game.name, name), {"status": "idle", "problem": None})

    def batcher(self, game: AnyGame, seat: str, name: str) -> AgentBatcher | None:
        return self._batchers.get((_place(game, seat), name))

    async def load(self, game: AnyGame, seat: str, name: str) -> None:
        """Any other name is left alone. A load that failed is tried again."""
        key, model = (_place(game, seat), name), name.removeprefix(GUARDED)
        if key in self._batchers or model not in self.names(game, seat):
            return
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._load(game, seat, name))
        # Several visitors may wait for one load, and any of them may leave.
        if problem := await asyncio.shield(self._loading[key]):
            raise RefusalError(424, f"The model {model} is not available. {problem}")

    async def _load(self, game: AnyGame, seat: str, name: str) -> str | None:
        key, model = (_place(game, seat), name), (game.name, name.removeprefix(GUARDED))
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
