"""The one loop in which agents play: for ladders, trainers, adapters and the terminal."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from longgame.core import Agent, AgentError, AnyPlayable, Decision, Request, Sitting, Turn
from longgame.core.agent import Lost
from longgame.core.errors import LostEpisodeError, place_of, quote
from longgame.match.match import Match

OnMove = Callable[[Match, str, Decision], None]
"""Told of a seat's decision once it has been played, or has lost the episode. It may lose it."""


@dataclass(frozen=True)
class EpisodeSpec:
    task: str
    seed: int
    draw: int | None = None
    """Seeds the last agent's own choices. A GRPO group shares the rest, and differs in this."""
    turns: Sequence[Turn] = ()
    """Those of an earlier attempt. It goes on from the last, if they come out the same again."""


def rollouts(
    game: AnyPlayable,
    agents: Mapping[str, Agent],
    specs: Sequence[EpisodeSpec],
    *,
    width: int | None = None,
    record: bool = False,
    stop: threading.Event | None = None,
    on_move: OnMove | None = None,
) -> Iterator[tuple[int, Match | Lost]]:
    """Play episodes, up to `width` side by side, and yield each with its index as it ends.

    for index, match in rollouts(game, {"crew": agent}, [EpisodeSpec("level_1", 7)]): ...
    """
    width = min(width or len(specs), len(specs))
    width = game.reserve(width) if width > 1 else 1
    for start in range(0, len(specs), width):
        if stop and stop.is_set():
            return
        indices: dict[Match, int] = {}
        try:
            for index, spec in enumerate(specs[start : start + width], start):
                try:
                    resumed = _resume(game, agents, spec) if spec.turns else None
                    indices[resumed or _start(game, agents, spec, record)] = index
                except LostEpisodeError as error:
                    yield index, Lost(str(error))
            for match, loss in _play(list(indices), agents, stop, on_move):
                yield indices[match], loss or match
        finally:
            for match in indices:
                game.release(match.state)


def _start(
    game: AnyPlayable, agents: Mapping[str, Agent], spec: EpisodeSpec, record: bool
) -> Match:
    match = Match(game, spec.task, spec.seed, record=record)
    if spec.draw is not None:
        learner = [*agents][-1]
        match.sittings[learner] = Sitting.of(spec.task, spec.draw, learner)
    return match


def _resume(game: AnyPlayable, agents: Mapping[str, Agent], spec: EpisodeSpec) -> Match | None:
    """The match after `spec.turns`, with each agent as it then was, or None if anything differs."""
    match, is_same = _start(game, agents, spec, record=True), False
    try:
        _seat([match], agents)
        for turn in spec.turns:
            if turn.seat not in match.to_move or match.sight(turn.seat) != turn.saw:
                return None
            agent = agents[turn.seat]
            request = match.request(turn.seat, oracle=agent.oracle)
            if agent.costly:
                with _blaming(turn.seat):
                    agent.restore(request, turn)
            else:
                # Deciding again is free, and puts back any memory and the random stream.
                ask(agent, turn.seat, [request])
            if not match.repeat(turn):
                return None
        is_same = match.outcome is None
    finally:
        if not is_same:
            game.release(match.state)
    return match if is_same else None


def play_matches(
    matches: Sequence[Match], agents: Mapping[str, Agent], on_move: OnMove | None = None
) -> None:
    """Play until each match has ended, or waits only for a seat that has no agent here."""
    # A local model keeps only so many conversations, and would read the rest again at each move.
    costs = [agent.costly for agent in agents.values() if agent.costly]
    width = min((c.concurrency for c in costs if not c.is_remote), default=len(matches) or 1)
    for start in range(0, len(matches), width):
        for match, loss in _play(matches[start : start + width], agents, on_move=on_move):
            if loss:
                seat = next(seat for seat in match.to_move if seat in agents)
                raise LostEpisodeError(f"The episode is lost, at a move of {seat}. {loss.reason}")


def _play(
    matches: Sequence[Match],
    agents: Mapping[str, Agent],
    stop: threading.Event | None = None,
    on_move: OnMove | None = None,
) -> Iterator[tuple[Match, Lost | None]]:
    """An agent is asked only when none before it has a move, so the last gets whole batches."""
    due: dict[str, list[Match]] = {seat: [] for seat in agents}
    _seat(matches, agents)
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
                try:
                    match.play(mover, decision)
                finally:
                    if on_move:
                        on_move(match, mover, decision)
            except LostEpisodeError as error:
                yield match, Lost(str(error))
            else:
                matches.append(match)


def _seat(matches: Sequence[Match], agents: Mapping[str, Agent]) -> None:
    for seat, agent in agents.items():
        with _blaming(seat):
            for match in matches:
                if seat not in match.seated:
                    match.seated.add(seat)
                    agent.begin(match.sittings[seat])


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
