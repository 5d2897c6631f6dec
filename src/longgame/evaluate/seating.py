"""Who sits where."""

from collections.abc import Mapping

from longgame.agents import AgentSpec, make_agent, spec_of
from longgame.core import Agent, AnyGame
from longgame.core.errors import require_known


def fill_seats(game: AnyGame, specs: Mapping[str, AgentSpec]) -> dict[str, str]:
    """A spec for every seat: the one given, or the game's default."""
    for seat in specs:
        require_known(f"{game.name} seat", seat, game.seats)
    return {seat: spec_of(specs.get(seat, game.default_agent(seat))) for seat in game.seats}


def make_agents(game: AnyGame, specs: Mapping[str, str]) -> dict[str, Agent]:
    return {seat: make_agent(spec, game, seat) for seat, spec in specs.items()}
