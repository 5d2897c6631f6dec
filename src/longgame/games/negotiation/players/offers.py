"""Making a contract that is worth a given number of points."""

from collections.abc import Sequence
from functools import cache
from operator import sub, truediv

from longgame.games.negotiation.actions import Offer
from longgame.games.negotiation.briefs import FULL_POINTS, Side
from longgame.games.negotiation.clauses import VENDOR, Contract, terms_of


@cache
def plain_offer(contract: Contract) -> Offer:
    return Offer(terms_of(contract))


def flipped(side: Side, ranks: Sequence[int]) -> Contract:
    """A contract's ranks counted from `side`'s worst, or such ranks as a contract."""
    return tuple(ranks) if side.seat == VENDOR else tuple(map(sub, side.tops, ranks))


def concede(
    side: Side, demand: float, their_weights: Sequence[float], ceilings: Sequence[int] | None = None
) -> Contract:
    """From the side's best, give way first where the other gains most for each point given up.

    `ceilings` are the best own ranks that the other is thought able to sign.
    """
    ranks, per_rank = list(side.tops), side.points_per_rank
    spare = FULL_POINTS - demand
    for clause, ceiling in enumerate(ceilings or ()):
        cost = (ranks[clause] - ceiling) * per_rank[clause]
        if 0 < cost <= spare and ceiling >= side.least_rank(clause):
            ranks[clause], spare = ceiling, spare - cost
    costs = list(map(truediv, side.percents, their_weights))
    for clause in sorted(range(len(ranks)), key=costs.__getitem__):
        if spare >= per_rank[clause]:
            steps = min(ranks[clause] - side.least_rank(clause), int(spare // per_rank[clause]))
            ranks[clause] -= steps
            spare -= steps * per_rank[clause]
    return flipped(side, ranks)


def claim(side: Side, demand: float, start: Contract, keenness: Sequence[float]) -> Contract:
    """From `start`, take back what the side is keenest on, until the contract meets `demand`."""
    ranks, per_rank = list(flipped(side, start)), side.points_per_rank
    missing = demand - side.points(start)
    if (shortfall := side.ruled_out - ranks[side.dealbreaker_clause]) > 0:
        ranks[side.dealbreaker_clause] += shortfall
        missing -= shortfall * per_rank[side.dealbreaker_clause]
    for clause in sorted(range(len(ranks)), key=keenness.__getitem__, reverse=True):
        if missing <= 0:
            break
        steps = min(side.tops[clause] - ranks[clause], -int(-missing // per_rank[clause]))
        ranks[clause] += steps
        missing -= steps * per_rank[clause]
    return flipped(side, ranks)
