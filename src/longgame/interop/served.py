"""Rollouts whose game is played by a Longgame server, through OpenEnv's own client."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from pydantic import TypeAdapter

from longgame.agents.language.rollouts import Deal, Recorder, Rollout
from longgame.core import Outcome, Request, Tally
from longgame.core.agent import Unreadable
from longgame.core.errors import LostEpisodeError
from longgame.core.extras import needing_extra

os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")

with needing_extra("serve"):
    from openenv import GenericEnvClient


def play_served(
    url: str, player: Recorder, seat: str, opponents: Mapping[str, str], deals: Sequence[Deal]
) -> list[Rollout]:
    """Prompts are made here from the server's views, so they are the same as in process."""
    game, root = player.game, f"{url.rstrip('/')}/env/{player.game.name}"
    views: TypeAdapter[Any] = TypeAdapter(game.view_type)
    table = {"seat": seat, "opponents": opponents, "options": game.options.model_dump(mode="json")}
    sittings = [deal.sitting(seat) for deal in deals]
    reasons: dict[int, str | None] = {}
    with ExitStack() as sessions:
        with _losing(root):
            clients = [sessions.enter_context(GenericEnvClient(root).sync()) for _ in deals]
            results = [
                [client.reset(task=deal.task, seed=str(deal.seed), **table)]
                for client, deal in zip(clients, deals, strict=True)
            ]
        while waiting := [index for index, steps in enumerate(results) if not steps[-1].done]:
            seen = [results[index][-1].observation for index in waiting]
            requests = [
                Request(
                    sittings[index],
                    views.validate_python(each["view"]),
                    reasons.get(index) or each["error"],
                )
                for index, each in zip(waiting, seen, strict=True)
            ]
            for index, decision in zip(waiting, player.decide(requests), strict=True):
                move = decision.move
                # Half a reply must not be read as a move, so the server gets none.
                reasons[index] = move.reason if isinstance(move, Unreadable) else None
                with _losing(root):
                    results[index].append(
                        clients[index].step({"move": "" if reasons[index] else move})
                    )
    transcripts = [player.model.transcripts.pop(sitting, []) for sitting in sittings]
    return [_rollout(seat, *parts) for parts in zip(deals, results, transcripts, strict=True)]


def _rollout(seat: str, deal: Deal, results: Sequence[Any], transcripts: Any) -> Rollout:
    outcome = Outcome(**results[-1].observation["outcome"])
    tally = Tally(
        episode_return=sum(result.reward or 0.0 for result in results),
        objective=outcome.objectives[seat],
        moves=len(results) - 1,
        illegal=sum(result.observation["error"] is not None for result in results),
        overrides=0,
        truncated=outcome.truncated,
    )
    return Rollout(deal, tally, outcome, transcripts, [r.reward for r in results[1:]])


@contextmanager
def _losing(root: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # The client raises its own errors, the socket's and those of websockets.
        raise LostEpisodeError(
            f"An episode at {root} was lost, and is not scored: {error}"
        ) from error
