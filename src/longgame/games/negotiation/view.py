"""What a negotiator knows, and what a judge knows."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from longgame.games.negotiation.actions import Importance
from longgame.games.negotiation.briefs import Brief
from longgame.games.negotiation.clauses import IF_GIVEN, Clause, ClauseName, Role, Terms

Ending = Literal["deal", "walked_away", "out_of_time", "gave_up"]
Judge = Literal["neutral_arbiter", "pro_vendor_partner", "pro_client_partner"]
JUDGES: tuple[Judge, ...] = get_args(Judge)


@dataclass(frozen=True, slots=True)
class Event:
    """A move as the table sees it: without its prediction."""

    role: Role
    action_type: Literal["offer", "accept", "ask", "walk_away", "invalid"]
    terms: Annotated[Terms | None, IF_GIVEN] = None
    clause: Annotated[ClauseName | None, IF_GIVEN] = None
    answer: Annotated[Importance | None, IF_GIVEN] = None
    message: Annotated[str | None, IF_GIVEN] = None


@dataclass(slots=True)
class View:
    task_id: str
    role: Role
    opener: Role
    turn: int
    """From 1. Each side moves once in a turn, the opener first."""
    max_turns: int
    clauses: tuple[Clause, ...]
    brief: Brief
    standing_offer: Terms | None
    """The other side's latest offer, which can be accepted."""
    own_utility: float | None
    """What the standing offer is worth to this side."""
    history: tuple[Event, ...]
    probe_offer: Terms
    """A random contract, to predict about. It is not on the table."""
    ending: Ending | None

    @property
    def is_last_word(self) -> bool:
        """Whether the talks end with this side's next move."""
        return self.turn == self.max_turns and self.role != self.opener

    @property
    def asked_about(self) -> ClauseName | None:
        """The clause that the other side has just asked about."""
        return (
            self.history[-1].clause if self.history and self.history[-1].role != self.role else None
        )


@dataclass(frozen=True, slots=True)
class Case:
    """A judge's view. It is empty until there is a deal, and never shows another's ruling."""

    task_id: str
    role: Judge
    clauses: tuple[Clause, ...]
    deal: Terms | None = None
    briefs: tuple[Brief, ...] = ()
    history: tuple[Event, ...] = ()
