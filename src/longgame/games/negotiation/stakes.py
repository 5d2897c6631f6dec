"""What two briefs make possible, found by trying every contract."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from longgame.core import Stream
from longgame.games.negotiation.briefs import FULL_POINTS, Side, draw_side
from longgame.games.negotiation.clauses import CLIENT, TOP_RANKS, VENDOR, Contract
from longgame.games.negotiation.tasks import Task

LEAST_SHARE_THAT_SUITS_BOTH = 0.02

Sides = tuple[Side, Side]


@dataclass(frozen=True, slots=True)
class Stakes:
    """The best of the contracts that both sides could sign, in points over their reservations."""

    sides: Sides
    signable_count: int
    best_gains: tuple[int, int]
    best_product: int

    def gain(self, seat: int, contract: Contract) -> int:
        """A side's points over its reservation: 0 if the contract breaks its limits."""
        side = self.sides[seat]
        return side.points(contract) - side.reservation if side.can_sign(contract) else 0

    def share(self, seat: int, contract: Contract) -> float:
        """A side's gain over its best. It is 1 if the other has signed away more than it may."""
        return min(1.0, self.gain(seat, contract) / max(1, self.best_gains[seat]))

    def quality(self, contract: Contract) -> float:
        """A contract's Nash product over the best one."""
        return self.gain(VENDOR, contract) * self.gain(CLIENT, contract) / max(1, self.best_product)


def contract_count(clause_count: int) -> int:
    return math.prod(top + 1 for top in TOP_RANKS[:clause_count])


@cache
def all_contracts(clause_count: int) -> NDArray[np.int16]:
    """A row of ranks for each clause, and a column for each contract."""
    sizes = [top + 1 for top in TOP_RANKS[:clause_count]]
    return np.indices(sizes, np.int16).reshape(clause_count, -1)


@cache
def contract_at(index: int, clause_count: int) -> Contract:
    return tuple(all_contracts(clause_count)[:, index].tolist())


def gains_of_all(sides: Sides) -> tuple[NDArray[np.int16], NDArray[np.bool_]]:
    """Each side's points over its reservation in every contract, and which suit both."""
    vendor, client = sides
    contracts = all_contracts(len(vendor.tops))
    slopes = np.array([vendor.points_per_rank, client.points_per_rank], np.int16)
    gains = np.einsum("sc,cn->sn", slopes, contracts)
    gains[VENDOR] -= vendor.reservation
    np.subtract(FULL_POINTS - client.reservation, gains[CLIENT], out=gains[CLIENT])
    suits_both = (gains[VENDOR] | gains[CLIENT]) >= 0
    suits_both &= contracts[vendor.dealbreaker_clause] >= vendor.signable[0]
    suits_both &= contracts[client.dealbreaker_clause] <= client.signable[-1]
    return gains, suits_both


def measure_stakes(sides: Sides) -> Stakes:
    gains, suits_both = gains_of_all(sides)
    gains *= suits_both
    best_vendor, best_client = gains.max(axis=1).tolist()
    best_product = int(np.multiply(gains[VENDOR], gains[CLIENT], dtype=np.int32).max())
    return Stakes(
        sides, int(np.count_nonzero(suits_both)), (best_vendor, best_client), best_product
    )


def draw_stakes(task: Task, stream: Stream) -> Stakes:
    """Draw two briefs until enough contracts suit both or, in a no-deal episode, none does."""
    spoiler = stream.below(2) if stream.random() < task.no_deal_chance else None
    while True:
        vendor = draw_side(task, VENDOR, stream, impossible=spoiler == VENDOR)
        if stakes := _pair(task, vendor, stream, other_is_impossible=spoiler == CLIENT):
            return stakes


def redraw_stakes(task: Task, kept: Side, stream: Stream) -> Stakes:
    """Draw the other brief afresh, from those that the task could have dealt beside `kept`."""
    is_impossible = not kept.is_impossible and stream.random() < task.spoiler_chance
    while True:
        if stakes := _pair(task, kept, stream, other_is_impossible=is_impossible):
            return stakes


def _pair(task: Task, side: Side, stream: Stream, *, other_is_impossible: bool) -> Stakes | None:
    """One try at a brief to face `side`."""
    other = draw_side(
        task, 1 - side.seat, stream, side.dealbreaker_clause, impossible=other_is_impossible
    )
    stakes = measure_stakes((side, other) if side.seat == VENDOR else (other, side))
    if other_is_impossible or side.is_impossible:
        return None if stakes.signable_count else stakes
    least = LEAST_SHARE_THAT_SUITS_BOTH * contract_count(task.clause_count)
    return stakes if stakes.signable_count >= least else None
