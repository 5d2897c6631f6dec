"""`py:MODULE:OBJECT`: an agent from the user's own code."""

from longgame.agents import as_agent
from longgame.core import Agent, AnyPlayable, UsageError
from longgame.core.errors import quote
from longgame.core.specs import import_object


def make_imported(game: AnyPlayable, seat: str, argument: str) -> Agent:
    """OBJECT is a function `(view, stream) -> move`, or an `Agent` class that takes the game."""
    spec = f"py:{argument}"
    found = import_object(spec, "an agent of your own", "py:my_agents:policy")
    if isinstance(found, Agent):
        # One object would carry its memory from job to job, so workers would change the result.
        raise UsageError(f"{spec} is an instance. Name its class, which is given the game.")
    if not callable(found):
        raise UsageError(
            f"{spec} is {quote(found)}, which is neither a function nor an Agent class."
        )
    try:
        return as_agent(found, game)
    except Exception as error:
        raise UsageError(f"Cannot load {spec}: {type(error).__name__}: {error}") from error
