"""`random`: each of the listed moves, with equal chance."""

from longgame.agents import refuse_argument
from longgame.core import Agent, AnyGame, Script


def make_random(game: AnyGame, seat: str, argument: str) -> Agent:
    refuse_argument("random", argument)
    return Script(lambda view, stream: stream.choice(game.moves(view)))
