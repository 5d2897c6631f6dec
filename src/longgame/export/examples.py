"""One seat's episode as training examples, in TRL's conversational formats."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from longgame.agents import AgentSpec
from longgame.agents.language.chats import Call, own_calls, replayed_calls, reply_for
from longgame.core import AnyPlayable, Episode, Game, UsageError
from longgame.core.episode import Json
from longgame.evaluate.review import check_budget, review_episode, why_unjudged
from longgame.export.sloppy import Sloppy
from longgame.export.sources import rules_of


@dataclass(frozen=True)
class Seated:
    episode: Episode
    seat: str
    game: AnyPlayable | None
    """None if the episode comes from a record."""
    prompts: Json
    """The `style` and the `history`, if the user chose them."""

    def replayed(self) -> list[Call]:
        game = self.game or rules_of(self.episode)
        return list(replayed_calls(game, self.episode, self.seat, **self.prompts))


@dataclass(frozen=True)
class Format:
    examples: Callable[[Seated], Iterable[Json]]
    player: Callable[[AnyPlayable, str, str, AgentSpec | None], AgentSpec]
    """Who plays afresh, given the game, a task, the seat and whom the user named."""
    episodes: int
    """How many fresh ones each task gets by default."""


def sft() -> Format:
    return Format(_sft_examples, _sft_player, 100)


def dpo(seconds: float | None, rollouts: int | None) -> Format:
    check_budget(seconds, rollouts)
    return Format(partial(_dpo_examples, seconds=seconds, rollouts=rollouts), _dpo_player, 20)


def _sft_player(game: AnyPlayable, task: str, seat: str, named: AgentSpec | None) -> AgentSpec:
    if named is None and not game.has_reference(seat):
        raise UsageError(f"{game.name} has no `reference`, so say who plays, with --agent.")
    return named or "reference"


def _dpo_player(game: AnyPlayable, task: str, seat: str, named: AgentSpec | None) -> AgentSpec:
    """It refuses a game that gives no pairs, before anything is paid for."""
    if reason := why_unjudged(game, task, seat):
        raise UsageError(reason)
    return named or Sloppy


def _sft_examples(seated: Seated) -> Iterator[Json]:
    """One for each conversation. It stops short of a reply that must not be imitated."""
    own = [] if seated.prompts else own_calls(seated.episode, seated.seat)
    chats: list[list[Json]] = []
    for _, turn, messages, reply in own or seated.replayed():
        if len(messages) == 1:
            chats.append([])
            is_sound = True
        is_sound &= not (turn.error or turn.gave_up or (turn.trace and turn.trace.override))
        if is_sound:
            chats[-1] = [*messages, reply]
    return ({"messages": chat} for chat in chats if chat)


def _dpo_examples(seated: Seated, seconds: float | None, rollouts: int | None) -> Iterator[Json]:
    """One for each move that has a clearly better one. Both are bare, so only the move differs."""
    game = seated.game or rules_of(seated.episode)
    assert isinstance(game, Game)
    calls, style = seated.replayed(), seated.prompts.get("style", "full")
    review = review_episode(
        seated.episode,
        seat=seated.seat,
        seconds=seconds,
        rollouts=rollouts,
        game=game,
        brief=seconds is None and rollouts is None,
    )
    if review.unreviewed:
        raise UsageError(review.unreviewed)
    better = {each.turn: each.better for each in review.moves}
    for number, turn, messages, reply in calls:
        is_chosen = turn.move and turn.fault != "cut_off" and turn.gave_up != "forfeited"
        if is_chosen and (move := better.get(number)):
            yield {"prompt": messages, "chosen": [reply_for(move, style)], "rejected": [reply]}
