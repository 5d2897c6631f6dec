"""The one general game loop."""

import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from longgame.core import Agent, AgentError, Decision, Request
from longgame.core.errors import first_fault, quote
from longgame.match.match import Match

_LIBRARY_FOLDERS = (
    str(Path(__file__).parents[1]),
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("purelib"),
    "<",
)


def play_matches(matches: Sequence[Match], agents: Mapping[str, Agent]) -> None:
    """Play matches side by side to their ends, with an agent for each seat."""
    announce_beginnings(matches, agents)
    play_while_seated(matches, agents)
    announce_ends(matches, agents)


def play_while_seated(matches: Sequence[Match], agents: Mapping[str, Agent]) -> None:
    """Play until each match has ended, or waits only for a seat that has no agent here."""
    while matches:
        moved = []
        for match, seat, decision in next_decisions(matches, agents):
            match.play(seat, decision)
            moved.append(match)
        matches = moved


def next_decisions(
    matches: Sequence[Match], agents: Mapping[str, Agent]
) -> Iterator[tuple[Match, str, Decision]]:
    """A decision for each match in which an agent is to move. Each agent is asked once."""
    due = defaultdict(list)
    for match in matches:
        for seat in match.to_move:
            if seat in agents:
                due[seat].append(match)
                break
    for seat, waiting in due.items():
        for match, decision in zip(waiting, _ask(agents[seat], seat, waiting), strict=True):
            yield match, seat, decision


def announce_beginnings(matches: Sequence[Match], agents: Mapping[str, Agent]) -> None:
    for seat, agent in agents.items():
        with _blaming(seat):
            for match in matches:
                agent.begin(match.sittings[seat])


def announce_ends(matches: Sequence[Match], agents: Mapping[str, Agent]) -> None:
    for match in matches:
        if (outcome := match.outcome) is not None:
            for seat, agent in agents.items():
                view = match.view(seat)
                with _blaming(seat):
                    agent.end(match.sittings[seat], view, outcome)


def _ask(agent: Agent, seat: str, matches: Sequence[Match]) -> Sequence[Decision]:
    return ask(agent, seat, [match.request(seat, oracle=agent.oracle) for match in matches])


def ask(agent: Agent, seat: str, requests: Sequence[Request]) -> Sequence[Decision]:
    """An agent's decisions, or an `AgentError` that says how it failed."""
    with _blaming(seat):
        decisions = agent.decide(requests)
    is_sound = isinstance(decisions, Sequence) and len(decisions) == len(requests)
    if not (is_sound and all(isinstance(decision, Decision) for decision in decisions)):
        raise AgentError(
            f"The agent in seat {seat} must return one Decision for each of its "
            f"{len(requests)} requests, not {quote(decisions)}."
        )
    return decisions


@contextmanager
def _blaming(seat: str) -> Iterator[None]:
    """Report a fault in an agent's own code as that, with its place."""
    try:
        yield
    except AgentError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not frame.filename.startswith(_LIBRARY_FOLDERS)]
        place = (own or frames)[-1]
        cause = first_fault(error) if isinstance(error, ValidationError) else error
        raise AgentError(
            f"The agent in seat {seat} failed at {Path(place.filename).name}, line "
            f"{place.lineno}: {type(error).__name__}: {cause}"
        ) from error
