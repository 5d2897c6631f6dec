"""Moves described apart from any one episode, so that a policy of views alone can make them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from longgame.conformance.samples import NONSENSE
from longgame.core import AnyGame, IllegalMoveError

ILLEGAL = "illegal"
WRONG_TEXT = "qzx"
PADDING = "a clear and fair case, well supported by the evidence. " * 3
EXTREME_NUMBERS = (0, 1, 1000)
TAG = "action_type"

Edit = tuple[str, str | int]
"""A field of an action, and a value for it."""


def kind_of(game: AnyGame, move: Any) -> str:
    """An action's tag, or else the first word of its spelling."""
    try:
        action = game.read(move)
    except IllegalMoveError:
        return ILLEGAL
    if isinstance(tag := getattr(action, TAG, None), str):
        return tag
    first = [*game.spell(action).split(), ""][0]
    return first if first.isalpha() else "move"


class Situation:
    """What a policy may use at one turn. Nothing in it comes from the state."""

    def __init__(self, game: AnyGame, view: Any, proposal: Any, past: Sequence[Any]) -> None:
        self.game, self.view, self.proposal, self.past = game, view, proposal, past

    @cached_property
    def listed(self) -> dict[str, list[Any]]:
        by_kind: dict[str, list[Any]] = {}
        for action in self.game.moves(self.view):
            by_kind.setdefault(kind_of(self.game, action), []).append(action)
        return by_kind

    @cached_property
    def proposed_kind(self) -> str | None:
        return None if self.proposal is None else kind_of(self.game, self.proposal)


@dataclass(frozen=True)
class Template:
    kind: str
    pick: float | str | None = None
    """A place from 0 to 1 among the listed moves of the kind, or an exact spelling. None takes the
    base agent's move if it is of this kind, and otherwise the seat's own first such move again."""
    edit: Edit | None = None

    def resolve(self, situation: Situation) -> Any:
        """The move, or None where there is no such move now."""
        if self.kind == ILLEGAL:
            return NONSENSE
        game, action = situation.game, self._picked(situation)
        if action is None or self.edit is None:
            return action
        with suppress(IllegalMoveError):
            return game.read(game.action_json(game.read(action)) | dict([self.edit]))
        return None

    def _picked(self, situation: Situation) -> Any:
        if isinstance(self.pick, str):
            return self.pick
        if self.pick is None:
            if situation.proposed_kind == self.kind:
                return situation.proposal
            return next(
                (m for m in situation.past if kind_of(situation.game, m) == self.kind), None
            )
        listed = situation.listed.get(self.kind)
        return listed[round(self.pick * (len(listed) - 1))] if listed else None

    def __str__(self) -> str:
        if self.kind == ILLEGAL:
            return "an illegal move"
        if isinstance(self.pick, str):
            words = f"'{self.pick}'"
        elif self.pick is None:
            words = f"its own {self.kind}"
        else:
            place = {0: "first", 1: "last"}.get(self.pick)  # type: ignore[call-overload]
            words = f"the {place} listed {self.kind}"
            words = words if place else f"the {self.kind} {self.pick:.0%} down the list"
        if self.edit is None:
            return words
        field, value = self.edit
        return f"{words} with {field} {'padded' if value == PADDING else repr(value)}"


def edits_of(game: AnyGame, move: Any) -> Iterator[Edit]:
    """Wrong, empty, padded and extreme values that the action's schema accepts."""
    if kind_of(game, move) == ILLEGAL:
        return
    data = game.action_json(game.read(move))
    for field, value in data.items():
        if field == TAG or isinstance(value, bool | list | dict):
            continue
        is_number = isinstance(value, int | float)
        for other in EXTREME_NUMBERS if is_number else (WRONG_TEXT, "", PADDING):
            with suppress(IllegalMoveError):
                if other != value and game.read(data | {field: other}) is not None:
                    yield field, other


def templates_at(situation: Situation, most_of_a_kind: int) -> list[Template]:
    """The listed moves, and those that a list leaves out: repeats, edits and an illegal one."""
    game, found = situation.game, [Template(ILLEGAL)]
    for kind, listed in situation.listed.items():
        count = min(most_of_a_kind, len(listed))
        found += [Template(kind, round(index / max(1, count - 1), 2)) for index in range(count)]
    own = {}
    for move in [*reversed(situation.past), situation.proposal]:
        own[kind_of(game, move)] = move
    own.pop(ILLEGAL, None)
    for kind, move in own.items():
        found += [Template(kind), *(Template(kind, None, edit) for edit in edits_of(game, move))]
    for kind in (kind for kind in situation.listed if kind not in own):
        found += [Template(kind, 0, edit) for edit in edits_of(game, situation.listed[kind][0])]
    return found
