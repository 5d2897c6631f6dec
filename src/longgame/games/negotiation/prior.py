"""What a side can expect of the other brief before any move: a fixed sample of a task's briefs.

Its own brief already tells it something, and the prior holds that too, or it would pass for skill.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from longgame.core import Stream
from longgame.games.negotiation.briefs import Side, draw_side
from longgame.games.negotiation.clauses import VENDOR, Contract
from longgame.games.negotiation.tasks import TASKS

SAMPLE_SIZE = 4096


class Prior:
    """Arrays have a row for each sampled brief. Both seats' briefs are drawn alike."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self.sides, self.size = sides, len(sides)
        self.tops = np.array(sides[0].tops)
        self.weights = np.array([side.brief.weights for side in sides])
        self.limits = np.array([side.ruled_out_shares() for side in sides])
        self.reservations = np.array([side.brief.reservation_utility for side in sides])
        self._points_per_rank = np.array([side.points_per_rank for side in sides])
        self._reservation_points = np.array([side.reservation for side in sides])
        self._dealbreaker_clauses = np.array([side.dealbreaker_clause for side in sides])
        self._ruled_out = np.array([side.ruled_out for side in sides])

    def own_ranks(self, contract: Contract, seat: int) -> NDArray[np.int64]:
        """A contract's ranks, counted from that seat's worst."""
        return np.array(contract) if seat == VENDOR else self.tops - contract

    def can_sign(self, contract: Contract, seat: int) -> NDArray[np.bool_]:
        ranks = self.own_ranks(contract, seat)
        can: NDArray[np.bool_] = self._points_per_rank @ ranks >= self._reservation_points
        can &= ranks[self._dealbreaker_clauses] >= self._ruled_out
        return can


def prior_of(task_id: str, own: Side) -> Prior:
    """The briefs that may face `own`."""
    return _prior(task_id, own.dealbreaker_clause, own.is_impossible)


@cache
def _prior(task_id: str, taken_clause: int, own_is_impossible: bool) -> Prior:
    return Prior(
        [
            side
            for side in _sample(task_id)
            if side.dealbreaker_clause != taken_clause
            and not (own_is_impossible and side.is_impossible)
        ]
    )


@cache
def _sample(task_id: str) -> list[Side]:
    task, stream = TASKS[task_id], Stream(0, f"prior/{task_id}")
    return [
        draw_side(task, VENDOR, stream, impossible=index < SAMPLE_SIZE * task.spoiler_chance)
        for index in range(SAMPLE_SIZE)
    ]
