"""The one loop in which agents play: for ladders, trainers, adapters and the terminal."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from longgame.core import Agent, AgentError, AnyPlayable, Decision, Request, Sitting
from longgame.core.agent import Lost
from longgame.core.errors import LostEpisodeError, place_of, quote
from longgame.match.match import Match


@dataclass(frozen=True)
class EpisodeSpec:
    task: str
    seed: int
    draw: int | None = None
    """Seeds the last agent's own choices. A GRPO group shares the rest, and differs in this."""


def rollouts(
    game: AnyPlayable,
    agents: Mapping[str, Agent],
    specs: Sequence[EpisodeSpec],
    *,
    width: int | None = None,
    record: bool = False,
    stop: threading.Event | None = None,
) -> Iterator[tuple[int, Match | Lost]]:
    """Play episodes, up to `width` side by side, and yield each with its index as it ends.

    for index, match in rollouts(game, {"crew": agent}, [EpisodeSpec("level_1", 7)]): ...
    """
    width, learner = min(width or len(specs), len(specs)), [*agents][-1]
    width = game.reserve(width) if width > 1 else 1
    for start in range(0, len(specs), width):
        indices: dict[Match, int] = {}
        try:
            for index, spec in enumerate(specs[start : start + width], start):
                try:
                    match = Match(game, spec.task, spec.seed, record=record)
                except LostEpisodeError as error:
                    yield index, Lost(str(error))
                    continue
                if spec.draw is not None:
                    match.sittings[learner] = Sitting.of(spec.task, spec.draw, learner)
                indices[match] = index
            for match, loss in _play(list(indices), agents, stop):
                yield indices[match], loss or match
        finally:
            for match in indices:
                game.release(match.state)


def play_matches(matches: Sequence[Match], agents: Mapping[str, Agent]) -> None:
    """Play until each match has ended, or waits only for a seat that has no agent here."""
    for match, loss in _play(matches, agents):
        if loss:
            seat = next(seat for seat in match.to_move if seat in agents)
            raise LostEpisodeError(f"The episode is lost, at a move of {seat}. {loss.reason}")


def _play(
    matches: Sequence[Match], agents: Mapping[str, Agent], stop: threading.Event | None = None
) -> Iterator[tuple[Match, Lost | None]]:
    """An agent is asked only when none before it has a move, so the last gets whole batches."""
    due: dict[str, list[Match]] = {seat: [] for seat in agents}
    for seat, agent in agents.items():
        with _blaming(seat):
            for match in matches:
                if seat not in match.seated:
                    match.seated.add(seat)
                    agent.begin(match.sittings[seat])
    while True:
        for match in matches:
            for seat in match.to_move:
                if seat in due:
                    due[seat].append(match)
                    break
            else:
                _announce_end(match, agents)
                yield match, None
        if (mover := next((seat for seat in due if due[seat]), None)) is None:
            return
        if stop and stop.is_set():
            return
        waiting, due[mover], matches, agent = due[mover], [], [], agents[mover]
        requests = [match.request(mover, oracle=agent.oracle) for match in waiting]
        for match, decision in zip(waiting, ask(agent, mover, requests), strict=True):
            try:
                match.play(mover, decision)
            except LostEpisodeError as error:
                yield match, Lost(str(error))
            else:
                matches.append(match)


def _announce_end(match: Match, agents: Mapping[str, Agent]) -> None:
    if (outcome := match.outcome) is not None:
        for seat, agent in agents.items():
            view = match.view(seat)
            with _blaming(seat):
                agent.end(match.sittings[seat], view, outcome)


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
        raise AgentError(f"The agent in seat {seat} failed at {place_of(error)}") from error
