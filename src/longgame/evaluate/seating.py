"""Who sits where."""

from collections.abc import Mapping

from longgame.agents import make_agent
from longgame.core import Agent, AnyGame
from longgame.core.errors import require_known

REFERENCE = "reference"


def fill_seats(game: AnyGame, specs: Mapping[str, str]) -> dict[str, str]:
    """A spec for every seat: the one given, or `reference`."""
    for seat in specs:
        require_known(f"{game.name} seat", seat, game.seats)
    return {seat: specs.get(seat, REFERENCE) for seat in game.seats}


def make_agents(game: AnyGame, specs: Mapping[str, str]) -> dict[str, Agent]:
    return {seat: make_agent(spec, game, seat) for seat, spec in specs.items()}
