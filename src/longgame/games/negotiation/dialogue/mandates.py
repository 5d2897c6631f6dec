"""A brief in these tasks: seven parts dealt among the seven clauses, and a reservation.

There are few enough ways to deal them that a reader can weigh every one.
"""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, reduce
from itertools import accumulate, combinations, permutations
from operator import getitem

import numpy as np
from numpy.typing import NDArray

from longgame.core import Stream
from longgame.games.negotiation.actions import Importance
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

COUNT = len(CLAUSES)
TOP, SECOND, SHARED, PAIRED, MATE, LIMITED, CHEAPEST = range(COUNT)
WEIGHTS = (26, 20, 14, 12, 6, 6, 4)
TIERS: tuple[Importance, ...] = ("high", "high", "medium", "medium", "low", "low", "low")
BONUS = 100 - sum(WEIGHTS)
RESERVATIONS = range(30, 46)
BARRED = -100
"""Added to the points of a value that a dealbreaker rules out."""

Order = tuple[int, ...]
"""Each clause's part. Nobody's wish on price is ever reversed."""
ORDERS: list[Order] = [order for order in permutations(range(COUNT)) if order[0] != SHARED]
PARTS = np.array(ORDERS).T
"""By clause, and then by order."""
_INDICES = {order: index for index, order in enumerate(ORDERS)}
_SWAPS = list(combinations([part for part in range(COUNT) if part != SHARED], 2))
_PAIRS = np.array(list(combinations(range(COUNT), 2))).T
_OFFSETS = np.array([0, *accumulate(top + 1 for top in TOP_RANKS)])
_TOPS = np.array(TOP_RANKS)


def own_rank(seat: int, clause: int, rank: int) -> int:
    """A rank counted from the value that a side's role usually likes least, and the reverse."""
    return rank if seat == VENDOR else TOP_RANKS[clause] - rank


def standard_paper(seat: int) -> Contract:
    """The contract that a role usually likes best."""
    return TOP_RANKS if seat == VENDOR else (0,) * COUNT


def limit_of(seat: int, clause: int) -> Value:
    """The worst value that a dealbreaker on a clause allows."""
    return CLAUSES[clause].values[own_rank(seat, clause, TOP_RANKS[clause] // 2)]


@cache
def _scale(seat: int, clause: int, part: int) -> tuple[int, ...]:
    top = TOP_RANKS[clause]
    ranks = [own_rank(seat, clause, rank) for rank in range(top + 1)]
    return tuple(
        int(WEIGHTS[part] * (top - rank if part == SHARED else rank) / top + 0.5)
        + BARRED * (part == LIMITED and rank < top // 2)
        for rank in ranks
    )


@dataclass(frozen=True)
class Mandate:
    role: Role
    importances: tuple[Importance, ...]
    points: tuple[tuple[int | None, ...], ...]
    """For each value of each clause. None is ruled out by the dealbreaker."""
    shared: ClauseName
    """The clause on which this side wants what the other's role usually does."""
    pair: tuple[ClauseName, ClauseName]
    bonus: int
    """For having both of the pair at the middle of their scales, or better."""
    reservation: int
    parts: Order

    @cached_property
    def seat(self) -> int:
        return ROLES.index(self.role)

    @cached_property
    def index(self) -> int:
        return _INDICES[self.parts]

    @cached_property
    def scales(self) -> list[tuple[int, ...]]:
        return [_scale(self.seat, clause, part) for clause, part in enumerate(self.parts)]

    def gain(self, contract: Contract) -> int:
        """Points over the reservation. It is negative if the contract breaks the side's limits."""
        points: int = sum(map(getitem, self.scales, contract))
        one, other = self.parts.index(PAIRED), self.parts.index(MATE)
        is_paired = all(
            2 * own_rank(self.seat, c, contract[c]) >= TOP_RANKS[c] for c in (one, other)
        )
        return points + BONUS * is_paired - self.reservation

    def all_gains(self) -> NDArray[np.int16]:
        """The same for every contract, with an axis for each clause."""
        ranks = np.ix_(
            *[
                [own_rank(self.seat, c, r) for r in range(top + 1)]
                for c, top in enumerate(TOP_RANKS)
            ]
        )
        one, other = (2 * ranks[c] >= TOP_RANKS[c] for c in map(self.parts.index, (PAIRED, MATE)))
        rest = reduce(
            lambda a, b: np.add.outer(b, a), [np.array(s, np.int16) for s in self.scales[::-1]]
        )
        gains: NDArray[np.int16] = rest + (BONUS * (one & other) - self.reservation).astype(
            np.int16
        )
        return gains


def mandate(seat: int, index: int, reservation: int) -> Mandate:
    parts = ORDERS[index]
    shared, one, other = (CLAUSE_NAMES[parts.index(part)] for part in (SHARED, PAIRED, MATE))
    scales = [_scale(seat, clause, part) for clause, part in enumerate(parts)]
    points = tuple(tuple(each if each >= 0 else None for each in scale) for scale in scales)
    tiers = tuple(TIERS[part] for part in parts)
    return Mandate(ROLES[seat], tiers, points, shared, (one, other), BONUS, reservation, parts)


def draw_mandates(stream: Stream) -> tuple[Mandate, ...]:
    """The two sides' shared clauses differ, so each knows of one and has the other to find."""
    while True:
        both = [mandate(s, stream.below(len(ORDERS)), stream.choice(RESERVATIONS)) for s in (0, 1)]
        if both[0].shared != both[1].shared:
            return tuple(both)


@cache
def drifts() -> NDArray[np.int64]:
    """What each order may become at a renewal, when two clauses change parts. It is symmetric."""
    codes = COUNT ** np.arange(COUNT)[::-1]
    swapped = [np.where(a == PARTS, b, np.where(b == PARTS, a, PARTS)) for a, b in _SWAPS]
    return np.array([np.searchsorted(codes @ PARTS, codes @ each) for each in swapped])


def drifted(last: Mandate, stream: Stream) -> Mandate:
    index = int(drifts()[stream.below(len(_SWAPS)), last.index])
    return mandate(last.seat, index, stream.choice(RESERVATIONS))


def best_gains(mandates: tuple[Mandate, ...]) -> list[int]:
    """Each side's best in any contract that both could sign."""
    one, other = (each.all_gains() for each in mandates)
    return [int((one * (other >= 0)).max()), int((other * (one >= 0)).max())]


def features(seat: int, contracts: NDArray[np.int64]) -> NDArray[np.float32]:
    """For each contract, its values and the pairs that it gives a side, as ones among zeros."""
    found = np.zeros((len(contracts), _OFFSETS[-1] + _PAIRS.shape[1]), np.float32)
    np.put_along_axis(found, contracts + _OFFSETS[:-1], 1, axis=1)
    is_good = 2 * (contracts if seat == VENDOR else _TOPS - contracts) >= _TOPS
    found[:, _OFFSETS[-1] :] = is_good[:, _PAIRS[0]] & is_good[:, _PAIRS[1]]
    return found


@cache
def feature_points(seat: int) -> NDArray[np.int16]:
    """What each feature is worth under each order."""
    scales = [np.array([_scale(seat, c, part) for part in range(COUNT)]) for c in range(COUNT)]
    in_pair = np.isin(PARTS, (PAIRED, MATE))
    rows = [scale[parts].T for scale, parts in zip(scales, PARTS, strict=True)]
    worths = np.concatenate([*rows, BONUS * (in_pair[_PAIRS[0]] & in_pair[_PAIRS[1]])])
    return np.ascontiguousarray(worths, np.int16)


@lru_cache(maxsize=512)
def points_by_order(seat: int, contract: Contract) -> NDArray[np.int16]:
    [held] = features(seat, np.array([contract]))
    points: NDArray[np.int16] = feature_points(seat)[held > 0].sum(axis=0, dtype=np.int16)
    return points
