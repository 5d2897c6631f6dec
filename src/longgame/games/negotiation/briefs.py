"""What one side wants, and how that is drawn.

Utilities are whole points, so that whether a contract meets a limit never hangs on rounding.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from operator import mul
from typing import Self

from longgame.core import Stream
from longgame.games.negotiation.clauses import (
    CLAUSE_NAMES,
    CLAUSES,
    ROLES,
    TOP_RANKS,
    VENDOR,
    ClauseName,
    Contract,
    Role,
    Value,
)
from longgame.games.negotiation.tasks import Task

POINTS_PER_PERCENT = math.lcm(*TOP_RANKS)
FULL_POINTS = 100 * POINTS_PER_PERCENT
LEAST_WEIGHT_PERCENT = 5
RESERVATION_PERCENTS = range(25, 46)
IMPOSSIBLE_PERCENTS = range(85, 96)
"""The usual ones always leave room for a deal, so in a no-deal episode one side has these."""

RULED_OUT_COUNTS = tuple(
    [count for count in range(1, top) if 0.2 <= count / (top + 1) <= 0.5] for top in TOP_RANKS
)
"""How many of each clause's values a dealbreaker may rule out: 20% to 50% of them."""


@dataclass(frozen=True, slots=True)
class Brief:
    """A side's private instructions, as its view shows them."""

    role: Role
    weights: tuple[float, ...]
    """By clause. They sum to 1."""
    reservation_utility: float
    """A deal worth less than this is worse than none."""
    dealbreaker_clause: ClauseName
    dealbreaker_limit: Value
    """The worst value of that clause that the side may sign."""


class Side:
    """A brief, ready for arithmetic."""

    def __init__(
        self, seat: int, percents: tuple[int, ...], reservation: int, clause: int, ruled_out: int
    ) -> None:
        self.seat, self.percents = seat, percents
        self.reservation = reservation * POINTS_PER_PERCENT
        self.is_impossible = reservation in IMPOSSIBLE_PERCENTS
        self.dealbreaker_clause, self.ruled_out = clause, ruled_out
        self.tops = TOP_RANKS[: len(percents)]
        self.points_per_rank = [
            percent * POINTS_PER_PERCENT // top
            for percent, top in zip(percents, self.tops, strict=True)
        ]
        self._points: dict[Contract, int] = {}
        top = self.tops[clause]
        self.signable = range(ruled_out, top + 1) if seat == VENDOR else range(top - ruled_out + 1)
        limit = CLAUSES[clause].values[self.signable[0 if seat == VENDOR else -1]]
        weights = tuple([percent / 100 for percent in percents])
        self.brief = Brief(ROLES[seat], weights, reservation / 100, CLAUSE_NAMES[clause], limit)

    @classmethod
    def of(cls, brief: Brief) -> Self:
        seat, clause = ROLES.index(brief.role), CLAUSE_NAMES.index(brief.dealbreaker_clause)
        rank = CLAUSES[clause].values.index(brief.dealbreaker_limit)
        percents = tuple([round(100 * weight) for weight in brief.weights])
        ruled_out = rank if seat == VENDOR else TOP_RANKS[clause] - rank
        return cls(seat, percents, round(100 * brief.reservation_utility), clause, ruled_out)

    def points(self, contract: Contract) -> int:
        points = self._points.get(contract)
        if points is None:
            towards_vendor = sum(map(mul, self.points_per_rank, contract))
            points = towards_vendor if self.seat == VENDOR else FULL_POINTS - towards_vendor
            self._points[contract] = points
        return points

    def utility(self, contract: Contract) -> float:
        return self.points(contract) / FULL_POINTS

    def least_rank(self, clause: int) -> int:
        """The lowest rank of a clause that the side may sign, counted from its own worst."""
        return self.ruled_out if clause == self.dealbreaker_clause else 0

    def keeps_dealbreaker(self, contract: Contract) -> bool:
        return contract[self.dealbreaker_clause] in self.signable

    def can_sign(self, contract: Contract) -> bool:
        return self.points(contract) >= self.reservation and self.keeps_dealbreaker(contract)

    def ruled_out_shares(self) -> list[float]:
        """For each clause, the share of its values that the dealbreaker rules out."""
        shares = [0.0] * len(self.tops)
        shares[self.dealbreaker_clause] = self.ruled_out / (self.tops[self.dealbreaker_clause] + 1)
        return shares


def draw_side(
    task: Task,
    seat: int,
    stream: Stream,
    taken_clause: int | None = None,
    *,
    impossible: bool = False,
) -> Side:
    """Draw a brief whose dealbreaker is not on `taken_clause`."""
    count = task.clause_count
    spare = 100 - LEAST_WEIGHT_PERCENT * count
    # Dividers placed at random among the spare points: a flat Dirichlet, in whole numbers.
    places = spare + count - 1
    dividers = [-1, *sorted(stream.sample(range(places), count - 1)), places]
    percents = tuple(
        [LEAST_WEIGHT_PERCENT + right - left - 1 for left, right in pairwise(dividers)]
    )
    clause = stream.choice([index for index in range(count) if index != taken_clause])
    reservation = stream.choice(IMPOSSIBLE_PERCENTS if impossible else RESERVATION_PERCENTS)
    return Side(seat, percents, reservation, clause, stream.choice(RULED_OUT_COUNTS[clause]))
