"""`py:MODULE:OBJECT`: an agent from the user's own code."""

import pkgutil
import sys
from pathlib import Path

from longgame.core import Agent, AnyGame, Script, UsageError
from longgame.core.errors import quote


def make_imported(game: AnyGame, seat: str, argument: str) -> Agent:
    """OBJECT is a function `(view, stream) -> move`, or an `Agent` class that takes the game."""
    module, _, name = argument.partition(":")
    if not module or not name:
        raise UsageError(
            "Name an agent of your own as py:MODULE:OBJECT, as in py:my_agents:policy."
        )
    # An installed command, unlike `python`, does not look in the current folder.
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(f"{module.removesuffix('.py')}:{name}")
        if isinstance(found, type) and issubclass(found, Agent):
            return found(game)  # type: ignore[call-arg]
    except Exception as error:
        raise UsageError(f"Cannot load py:{argument}: {type(error).__name__}: {error}") from error
    if isinstance(found, Agent):
        # One object would carry its memory from job to job, so workers would change the result.
        raise UsageError(f"py:{argument} is an instance. Name its class, which is given the game.")
    if not callable(found):
        raise UsageError(
            f"py:{argument} is {quote(found)}, which is neither a function nor an Agent class."
        )
    return Script(found)
