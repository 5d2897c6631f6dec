"""Any player's episode as the chat that a model in its seat would have had."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from longgame.agents.language.conversation import Conversation, _answered, defused, recorded_calls
from longgame.agents.language.models import Message
from longgame.agents.language.settings import Settings
from longgame.core import AnyPlayable, Episode, RecordError, Trace, Turn
from longgame.match import Match


class Call(NamedTuple):
    number: int
    """Of the turn, from 1."""
    turn: Turn
    messages: list[Message]
    reply: Message


def own_calls(episode: Episode, seat: str) -> list[Call]:
    """A model's, in its own words. There are none unless the record holds them as plain text."""
    asked = [
        (number, turn, turn.trace)
        for number, turn in enumerate(episode.turns, 1)
        if turn.seat == seat and turn.trace and turn.trace.prompt is not None
    ]
    if any(trace.is_fresh_start is None or len(_answered(trace)) > 2 for *_, trace in asked):
        return []
    sent = zip(asked, recorded_calls(episode, seat), strict=True)
    return [Call(at, turn, messages, _answered(trace)) for (at, turn, trace), messages in sent]


def reply_for(move: str, style: str) -> Message:
    """The shortest reply that makes a move."""
    return {"role": "assistant", "content": defused(f"Move: {move}" if style == "full" else move)}


def replayed_calls(
    game: AnyPlayable, episode: Episode, seat: str, **settings: Any
) -> Iterator[Call]:
    """For each of a seat's turns, what a model with these settings would be sent."""
    chosen = Settings(**settings)
    conversation = Conversation(game, chosen, None)
    match = Match(game, episode.task, episode.seed, record=True)
    try:
        for number, turn in enumerate(episode.turns, 1):
            if turn.seat == seat:
                conversation.tell(match.request(seat))
                reply = reply_for(turn.move, chosen.style)
                yield Call(number, turn, list(conversation.messages), reply)
                conversation.hear(Trace(raw=reply["content"]))
            is_due = turn.gave_up or turn.seat in match.to_move
            if not (is_due and turn.saw.view.items() <= match.sight(turn.seat).view.items()):
                raise RecordError("It comes out otherwise when it is played again.")
            match.repeat(turn)
    finally:
        game.release(match.state)
