"""`random`: each of the listed moves with equal chance or, with no list, a draw from the schema."""

from longgame.agents import refuse_argument
from longgame.core import Agent, AnyPlayable, Script


def make_random(game: AnyPlayable, seat: str, argument: str) -> Agent:
    refuse_argument("random", argument)
    return Script(game.random_move)
