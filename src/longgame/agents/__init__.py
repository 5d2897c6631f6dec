"""Players that fit any game, and the specs that name agents.

A spec is the name of one of the game's own scripts, or `KIND` or `KIND:ARGUMENT` for a kind of
agent. Kinds are found by entry point: each is a function `(game, seat, argument) -> Agent`.
"""

import pkgutil
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.metadata import EntryPoints, entry_points
from itertools import count
from typing import Any

from longgame.core import Agent, AnyPlayable, Script, UsageError
from longgame.core.errors import quote, unknown_name

__all__ = ["make_agent"]

ENTRY_POINT_GROUP = "longgame.agents"
MAX_SPEC_LENGTH = 1000

AgentSpec = str | Agent | Callable[..., object]


class Live(str):
    """The name of an agent that no spec can make, such as a lambda. It lives in one process."""

    agent: object


def make_agent(spec: str, game: AnyPlayable, seat: str | None = None) -> Agent:
    """The agent that `spec` names, for a seat of `game`."""
    seat = game.chosen_seat(seat)
    if isinstance(spec, Live):
        return as_agent(spec.agent, game)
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


def as_agent(found: Any, game: AnyPlayable) -> Agent:
    """An `Agent`, a class of them that takes the game, or a function `(view, stream) -> move`."""
    if isinstance(found, type) and issubclass(found, Agent):
        return found(game)  # type: ignore[call-arg]
    return found if isinstance(found, Agent) else Script(found)


def spec_of(agent: AgentSpec, taken: Container[str] = ()) -> str:
    """A spec as it is, the `py:` spec of a top-level function or class, or a name not `taken`."""
    if isinstance(agent, str):
        return agent
    if not (isinstance(agent, Agent) or callable(agent)):
        raise UsageError(f"An agent is a spec, a function or an Agent, not {quote(agent)}.")
    with suppress(AttributeError, ValueError, ImportError):
        path = f"{agent.__module__}:{agent.__qualname__}"  # type: ignore[union-attr]
        if pkgutil.resolve_name(path) is agent:
            return f"py:{path}"
    name = f"<{getattr(agent, '__name__', type(agent).__name__).strip('<>')}>"
    names = (name if number == 1 else f"{name} {number}" for number in count(1))
    live = Live(next(name for name in names if name not in taken))
    live.agent = agent
    return live


def fill_seats(game: AnyPlayable, specs: Mapping[str, AgentSpec]) -> dict[str, str]:
    """A spec for every seat: the one given, or the game's default."""
    for seat in specs:
        game.chosen_seat(seat)
    return {seat: spec_of(specs.get(seat, game.default_agent(seat))) for seat in game.seats}


def make_agents(game: AnyPlayable, specs: Mapping[str, str]) -> dict[str, Agent]:
    return {seat: make_agent(spec, game, seat) for seat, spec in specs.items()}


@contextmanager
def guarding_shared_key(
    game: AnyPlayable, tables: Iterable[Mapping[str, str]]
) -> Iterator[list[object]]:
    """Make these tables' agents within it. It holds those that it tried, so none is tried twice."""
    from longgame.agents.language.keys import try_keyless

    served = {(spec, seat) for table in tables for seat, spec in table.items() if "llm:" in spec}
    makers = [partial(make_agent, spec, game, seat) for spec, seat in sorted(served)]
    held = try_keyless(makers) if len({spec for spec, _ in served}) > 1 else []
    yield held


def require_portable(specs: Iterable[str]) -> None:
    if live := next((spec for spec in specs if isinstance(spec, Live)), None):
        raise UsageError(
            f"The agent {live} cannot be sent to another process. Use one worker, or pass a "
            "top-level function or class."
        )


def baseline_names(game: AnyPlayable, seat: str) -> list[str]:
    """`random`, and the game's own baselines for a seat."""
    return list(dict.fromkeys(["random", *game.baselines(seat)]))


def refuse_argument(kind: str, argument: str) -> None:
    if argument:
        raise UsageError(f"The agent '{kind}' takes no argument, so leave out the colon.")


@cache
def _kinds() -> EntryPoints:
    return entry_points(group=ENTRY_POINT_GROUP)
