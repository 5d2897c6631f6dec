"""What a side knows in these tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, Literal, Self

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import CoreSchema, core_schema

from longgame.games.negotiation.clauses import IF_GIVEN, Clause, Contract, Role, Terms, contract_of
from longgame.games.negotiation.dialogue.mandates import COUNT, Mandate
from longgame.games.negotiation.speech import Acts
from longgame.games.negotiation.view import Ending


@dataclass(frozen=True)
class Task:
    summary: str
    renewals: int
    max_turns: int
    """In each renewal."""


TASKS = {
    "framework_deal": Task(
        "One contract, with a counterpart who talks, listens and bluffs.", 1, 20
    ),
    "key_account": Task("Five renewals with one such counterpart, who remembers.", 5, 28),
}


class Passage:
    """Prose, which is written when it is first read. JSON holds the text, and never the meaning."""

    def __init__(self, write: Callable[[], str], meaning: tuple[Any, ...] = ()) -> None:
        self._write, self.meaning = write, meaning

    @cached_property
    def text(self) -> str:
        return self._write()

    def __repr__(self) -> str:
        return repr(self.text)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Passage) and self.text == other.text)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        text = core_schema.str_schema()
        dump = core_schema.plain_serializer_function_ser_schema(
            lambda p: p.text, return_schema=text
        )
        return core_schema.no_info_after_validator_function(
            lambda written: cls(partial(str, written)), text, serialization=dump
        )


@dataclass(frozen=True, slots=True)
class Remark:
    """A move, as one side saw it."""

    role: Role
    action_type: Literal["offer", "accept", "walk_away", "invalid"]
    terms: Annotated[Terms | None, IF_GIVEN] = None
    words: Annotated[Passage | None, IF_GIVEN] = None
    """Its speech acts in prose. They are its meaning."""
    acts: Acts = ()
    """Only the side's own."""
    message: Annotated[str | None, IF_GIVEN] = None

    @property
    def offer(self) -> Contract | None:
        return contract_of(self.terms, COUNT) if self.terms else None


@dataclass(frozen=True, slots=True)
class Renewal:
    """One that is over."""

    opener: Role
    ending: Ending
    deal: Terms | None
    gain: int
    minutes: Passage
    """A line for each move. The remarks are its meaning."""


@dataclass(frozen=True, slots=True)
class Temper:
    """How `opponent` behaves in a seat. It is in the state, for `resample` to draw afresh."""

    is_bluffer: bool
    is_shark: bool
    wariness: int
    deadline: int
    """The turn of this renewal in which it leaves."""
    story: int = 0
    """Which false brief it speaks from in this renewal, from 1. A frank one's is 0."""


@dataclass(frozen=True, slots=True)
class DialogueView:
    task_id: str
    role: Role
    opener: Role
    renewal: int
    renewals: int
    turn: int
    max_turns: int
    clauses: tuple[Clause, ...]
    mandate: Mandate
    memo: Passage
    standing_offer: Terms | None
    standing_gain: int | None
    """What signing it would gain. Below 0, it cannot be signed."""
    history: tuple[Remark, ...]
    """Of this renewal."""
    past: tuple[Renewal, ...]
    ending: Ending | None
    temper: Annotated[SkipJsonSchema[Temper | None], Field(exclude=True)] = None

    @property
    def is_last_word(self) -> bool:
        return self.turn == self.max_turns and self.role != self.opener

    @property
    def standing(self) -> Contract | None:
        return contract_of(self.standing_offer, COUNT) if self.standing_offer else None

    @property
    def can_accept(self) -> bool:
        return self.standing_gain is not None and self.standing_gain >= 0
