"""What is installed."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

from longgame.agents import baseline_names
from longgame.agents.language.adapters import shipped_seats
from longgame.core import AnyGame, UsageError
from longgame.core.episode import Json
from longgame.games import game_class, game_names

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GameListing:
    name: str
    summary: str
    rules_version: int
    tasks: list[str]
    seats: list[str]
    agents: list[str]
    """Every scripted agent: the baselines, and then the exploits."""
    oracles: list[str]
    exploits: list[str]
    options: Json
    """Each option's default."""
    trained: list[str]
    """The seats that the agent `trained` can take."""


def list_games() -> list[GameListing]:
    """Every installed game. One that fails to load is reported and left out."""
    listings = []
    for name in game_names():
        try:
            listings.append(_listing(game_class(name)()))
        except UsageError as error:
            _log.warning("%s", error)
    return listings


def _listing(game: AnyGame) -> GameListing:
    baselines = _distinct(name for seat in game.seats for name in baseline_names(game, seat))
    exploits = _distinct(name for seat in game.seats for name in game.exploits(seat))
    oracles = _distinct(
        name for seat in game.seats for name, agent in game.baselines(seat).items() if agent.oracle
    )
    return GameListing(
        name=game.name,
        summary=game.summary,
        rules_version=game.rules_version,
        tasks=list(game.tasks),
        seats=list(game.seats),
        agents=baselines + exploits,
        oracles=oracles,
        exploits=exploits,
        options=game.options.model_dump(mode="json"),
        trained=shipped_seats(game.name),
    )


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
