"""Giving up: the one way for a seat to leave an episode of any game before its end."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from longgame.core import AnyPlayable, GiveUp, IllegalMoveError, Outcome, Step, UsageError
from longgame.core.episode import GaveUp
from longgame.core.lookalikes import fold
from longgame.core.text import plain_words

MOST_TURNS_SKIPPED = 100_000
_LONGEST_SPELLING = 40
_SPELLINGS = (["give", "up"], ["{", "action", "type", "give", "up", "}"])


def is_giving_up(game: AnyPlayable, move: object) -> bool:
    """Whether a move is `GiveUp()`, or spells it in words that the game has no use for."""
    if isinstance(move, str):
        is_spelled = len(move) <= _LONGEST_SPELLING and plain_words(fold(move)) in _SPELLINGS
    elif isinstance(move, dict):
        is_spelled = len(move) == 1 and fold(str(move.get("action_type"))) == "give_up"
    else:
        return isinstance(move, GiveUp)
    try:
        if is_spelled:
            game.read(move)
    except IllegalMoveError:
        return True
    return False


def skip_turns(game: AnyPlayable, step: Step[Any], gone: Collection[str]) -> Step[Any]:
    """Extend a step over the turns that follow it of seats that have given up."""
    rewards = {seat: dict(components) for seat, components in step.rewards.items()}
    state = step.state
    for _ in range(MOST_TURNS_SKIPPED):
        seat = next((seat for seat in game.to_move(state) if seat in gone), None)
        if seat is None:
            return Step(state, rewards, step.error)
        skipped = game.give_up(state, seat)
        state = skipped.state
        for each, components in skipped.rewards.items():
            totals = rewards.setdefault(each, {})
            for name, amount in components.items():
                totals[name] = totals.get(name, 0.0) + amount
    raise UsageError(
        f"{game.name} has not ended {MOST_TURNS_SKIPPED:,} turns after a seat gave up."
    )


def named_for(gone: Mapping[str, GaveUp], outcome: Outcome | None) -> Outcome | None:
    """An episode in which a seat gave up says so, however its game played the rest."""
    if outcome is None or not gone:
        return outcome
    return replace(outcome, reason=next(iter(gone.values())), truncated=False)


def in_words(gone: Mapping[str, GaveUp]) -> list[str]:
    said = {"gave_up": "gave up", "forfeited": "forfeited, by being idle"}
    return [f"The {seat} {said[how]}." for seat, how in gone.items()]
