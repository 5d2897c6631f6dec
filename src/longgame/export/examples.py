"""One seat's episode as training examples, in TRL's conversational formats."""

from collections.abc import Iterator
from dataclasses import dataclass

from longgame.agents.language.chats import Call, own_calls, replayed_calls
from longgame.core import AnyPlayable, Episode
from longgame.core.episode import Json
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
