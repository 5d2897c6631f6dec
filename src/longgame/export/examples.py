"""One seat's episode as training examples, in TRL's conversational formats."""

from collections.abc import Iterator
from dataclasses import dataclass

from longgame.agents.language.chats import Call, own_calls, replayed_calls, reply_for
from longgame.core import AnyPlayable, Episode, Game, UsageError
from longgame.core.episode import Json
from longgame.evaluate.review import review_episode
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


def sft_examples(seated: Seated) -> Iterator[Json]:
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


def dpo_examples(seated: Seated, seconds: float | None, rollouts: int | None) -> Iterator[Json]:
    """One for each move that has a clearly better one. Both are bare, so only the move differs."""
    game = seated.game or rules_of(seated.episode)
    if not isinstance(game, Game):
        raise UsageError(f"{game.name} cannot be branched, so no move can be shown to be better.")
    calls, style = seated.replayed(), seated.prompts.get("style", "full")
    review = review_episode(
        seated.episode, seat=seated.seat, seconds=seconds, rollouts=rollouts, game=game
    )
    if review.unreviewed:
        raise UsageError(review.unreviewed)
    better = {each.turn: each.better for each in review.moves}
    for number, turn, messages, reply in calls:
        is_chosen = turn.move and turn.fault != "cut_off" and turn.gave_up != "forfeited"
        if is_chosen and (move := better.get(number)):
            yield {"prompt": messages, "chosen": [reply_for(move, style)], "rejected": [reply]}
