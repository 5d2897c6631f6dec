"""The oracle, which knows the other side's brief, though not its style."""

from functools import lru_cache

from longgame.core import Stream
from longgame.games.negotiation.actions import Accept, Bargain, Offer, Prediction, WalkAway
from longgame.games.negotiation.analysis import pareto_frontier
from longgame.games.negotiation.clauses import CLAUSE_NAMES, ROLES, contract_of, terms_of
from longgame.games.negotiation.players.offers import flipped
from longgame.games.negotiation.rules import State

_frontier = lru_cache(maxsize=512)(pareto_frontier)


def oracle(state: State, stream: Stream) -> Bargain:
    """Offer the least that the other can sign, and hold to that while there is time."""
    seat, table = state.mover, state.table
    own, other = table.stakes.sides[seat], table.stakes.sides[1 - seat]
    prediction = Prediction(
        priorities=dict(zip(CLAUSE_NAMES, other.brief.weights, strict=False)),
        limits=dict(zip(CLAUSE_NAMES, other.ruled_out_shares(), strict=False)),
        reservation=other.brief.reservation_utility,
        probe_accept=float(other.can_sign(table.probe(state.turn))),
    )
    frontier = sorted(_frontier(table.stakes.sides), key=other.points)
    if not frontier:
        return WalkAway(prediction=prediction)
    moves_left = 2 * table.task.max_turns - len(state.history)
    # Opening at its own best gives a side that matches concessions a large one to match.
    contract = flipped(own, own.tops) if state.turn == 1 else frontier[0]
    demands = [
        other.points(contract_of(event.terms, len(own.tops)))
        for event in state.history
        if event.terms and event.role == ROLES[other.seat]
    ]
    if moves_left == 3 and demands:
        # The other side will not have the last word, so it need not take the least. Meet its ask.
        contract = next((c for c in frontier if other.points(c) >= min(demands)), frontier[-1])
    offer = state.standing[seat]
    least = own.reservation if moves_left == 1 else own.points(frontier[0])
    if offer and own.can_sign(offer.contract) and own.points(offer.contract) >= least:
        return Accept(prediction=prediction)
    return Offer(terms_of(contract), prediction=prediction)
