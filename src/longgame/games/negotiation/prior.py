"""What can be expected of a brief before anything is seen: a fixed sample of a task's briefs."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from longgame.core import Stream
from longgame.games.negotiation.briefs import draw_side
from longgame.games.negotiation.clauses import VENDOR, Contract
from longgame.games.negotiation.tasks import TASKS

SAMPLE_SIZE = 4096


class Prior:
    """Arrays have a row for each sampled brief. Both seats' briefs are drawn alike."""

    def __init__(self, task_id: str) -> None:
        task, stream = TASKS[task_id], Stream(0, f"prior/{task_id}")
        sides = [
            draw_side(
                task, VENDOR, stream, impossible=index < SAMPLE_SIZE * task.no_deal_chance / 2
            )
            for index in range(SAMPLE_SIZE)
        ]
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


prior_of = cache(Prior)
