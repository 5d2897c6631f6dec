"""Speech acts: what a side can say so that a script understands it. Any of them may be false."""

from functools import cached_property
from operator import not_
from typing import Annotated, Literal, get_args

from pydantic import Field
from pydantic.dataclasses import dataclass

from longgame.games.negotiation.clauses import (
    CLAUSE_NAMES,
    CLAUSES,
    IF_GIVEN,
    ClauseName,
    Value,
    read_value,
)

MOST_ACTS = 8
LATEST_TURN = 99

Kind = Literal[
    "high", "medium", "low", "limit", "same", "pair", "trade", "yes", "no", "final", "leave",
    "near", "far", "warm", "curt", "earnest", "doubt", "sore", "pleased",
]  # fmt: skip
CLAUSES_NAMED: dict[str, int] = (
    dict.fromkeys(get_args(Kind), 0)
    | dict.fromkeys(["high", "medium", "low", "limit", "same"], 1)
    | dict.fromkeys(["pair", "trade"], 2)
)
_NEEDS = {
    "limit": "a clause and a value, as in limit cap 12",
    "leave": "a turn's number, as in leave 16",
    "pair": "two clauses, as in pair term cap",
    "trade": "two clauses, as in trade sla for price",
}


@dataclass(frozen=True, config={"extra": "forbid"})
class Act:
    """A trade gives `clause` and gets `other`. A limit has a `value`, as leave has its turn."""

    kind: Kind
    clause: Annotated[ClauseName | None, IF_GIVEN] = None
    other: Annotated[ClauseName | None, IF_GIVEN] = None
    value: Annotated[Value | None, IF_GIVEN] = None

    def __post_init__(self) -> None:
        count, has_value = CLAUSES_NAMED[self.kind], self.kind in ("limit", "leave")
        given = (
            self.clause is not None,
            self.other not in (None, self.clause),
            self.value is not None,
        )
        is_turn = self.kind != "leave" or self.value in range(1, LATEST_TURN + 1)
        if given != (count > 0, count > 1, has_value) or (self.other and count < 2) or not is_turn:
            needs = _NEEDS.get(self.kind, "one clause" if count else "nothing more")
            raise ValueError(f"{self.kind} takes {needs}")
        if self.kind == "limit":
            object.__setattr__(self, "value", read_value(CLAUSES[self.index], self.value))
        elif has_value:
            object.__setattr__(self, "value", int(self.value or 0))

    @cached_property
    def index(self) -> int:
        """That of `clause` among the clauses."""
        return CLAUSE_NAMES.index(self.clause)

    @cached_property
    def other_index(self) -> int:
        return CLAUSE_NAMES.index(self.other)


Acts = Annotated[tuple[Act, ...], Field(max_length=MOST_ACTS, exclude_if=not_)]
