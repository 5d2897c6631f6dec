"""Players that fit any game, and the specs that name agents.

A spec is the name of one of the game's own scripts, or `KIND` or `KIND:ARGUMENT` for a kind of
agent. Kinds are found by entry point: each is a function `(game, seat, argument) -> Agent`.
"""

from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoints, entry_points

from longgame.core import Agent, AnyGame, UsageError
from longgame.core.errors import quote, require_known, unknown_name

__all__ = ["make_agent"]

ENTRY_POINT_GROUP = "longgame.agents"
MAX_SPEC_LENGTH = 1000

AgentSpec = str | Callable[..., object]


def make_agent(spec: str, game: AnyGame, seat: str | None = None) -> Agent:
    """The agent that `spec` names, for a seat of `game`."""
    seat = game.seats[0] if seat is None else seat
    require_known(f"{game.name} seat", seat, game.seats)
    if not isinstance(spec, str) or len(spec) > MAX_SPEC_LENGTH:
        raise UsageError(f"An agent spec is text of at most {MAX_SPEC_LENGTH:,} characters.")
    scripts = {**game.baselines(seat), **game.exploits(seat)}
    if spec in scripts:
        return scripts[spec]
    kind, _, argument = spec.partition(":")
    if kind not in _kinds().names:
        known = dict.fromkeys([*scripts, *sorted(_kinds().names)])
        raise UsageError(unknown_name(f"{game.name} agent", spec if kind in known else kind, known))
    agent: Agent = _kinds()[kind].load()(game, seat, argument)
    return agent


def spec_of(agent: AgentSpec) -> str:
    """A spec as it is, or the `py:` spec of a function or an `Agent` class."""
    if isinstance(agent, str):
        return agent
    name = getattr(agent, "__qualname__", "<")
    if "<" in name:
        raise UsageError(
            f"An agent is a spec, or a top-level function or class, not {quote(agent)}."
        )
    return f"py:{agent.__module__}:{name}"


def baseline_names(game: AnyGame, seat: str) -> list[str]:
    """`random`, and the game's own baselines for a seat."""
    return list(dict.fromkeys(["random", *game.baselines(seat)]))


def refuse_argument(kind: str, argument: str) -> None:
    if argument:
        raise UsageError(f"The agent '{kind}' takes no argument, so leave out the colon.")


@cache
def _kinds() -> EntryPoints:
    return entry_points(group=ENTRY_POINT_GROUP)
