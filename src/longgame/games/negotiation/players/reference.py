"""`reference`, which reads the other side from its offers, and two variants of it."""

from collections.abc import Sequence
from operator import mul, truediv

from longgame.core import Stream
from longgame.games.negotiation.actions import Bargain, Prediction, as_priorities
from longgame.games.negotiation.clauses import Contract
from longgame.games.negotiation.players.bargainer import Bargainer, elapsed
from longgame.games.negotiation.players.offers import concede, flipped
from longgame.games.negotiation.players.styles import CONCESSION_EXPONENTS, share_demanded
from longgame.games.negotiation.tasks import TASKS
from longgame.games.negotiation.view import View

# These were tuned on training seeds, for the mean return over all tasks and both seats.
CLOSING_SHARE = 0.58
"""How far above its reservation it aims to end, less `CAUTION` times the reservation."""
CAUTION = 0.6
LAST_OFFER = 0.82
LAST_ACCEPTANCE = 0.5
MOST_STALE_OFFERS = 2
LEAST_PROGRESS = 0.01
CONTRAST = 2.8
"""How much more a clause that is always refused is taken to weigh than an ordinary one."""
DOUBT = 0.8
BLUFF_DOUBT = 0.6
"""The share of that evidence that it sets aside when the other is sure to bluff."""
DECOY_DISCOUNT = 0.5
STOPS_AT_A_DEALBREAKER = 2
PREDICTION_CONFIDENCE = 0.75


class Blind(Bargainer):
    """Concedes steadily, taking every clause to matter equally to the other side."""

    def __init__(self, view: View, stream: Stream) -> None:
        super().__init__(view, stream)
        self.their_weights: Sequence[float] = [1 / len(view.clauses)] * len(view.clauses)
        self._closing = max(0.0, CLOSING_SHARE - CAUTION * view.brief.reservation_utility)
        self._most_generous: Contract | None = None
        self._stale_offers = 0

    def ceilings(self) -> Sequence[int] | None:
        return None

    def share_demanded(self, view: View) -> float:
        return 1 - (1 - self._closing) * (view.turn - 1) / (view.max_turns - 1)

    def choose(self, view: View) -> Bargain:
        share, least = self.share_demanded(view), None
        if view.turn == view.max_turns:
            # Its last offer may be refused, so it asks for less, and takes less than that.
            share *= LAST_OFFER
            least = self.level(share * LAST_ACCEPTANCE)
        contract = concede(self.side, self.level(share), self.their_weights, self.ceilings())
        return self.accept_or_offer(view, self._kept_moving(contract), least)

    def _kept_moving(self, contract: Contract) -> Contract:
        """The other side walks out on talks that stand still, so sweeten an offer that stalls."""
        side, ranks, best = self.side, flipped(self.side, contract), self._most_generous
        worths = list(map(truediv, self.their_weights, side.tops))
        if (
            best is None
            or sum(map(mul, worths, best)) - sum(map(mul, worths, ranks)) > LEAST_PROGRESS
        ):
            self._most_generous, self._stale_offers = ranks, 0
            return contract
        self._stale_offers += 1
        if self._stale_offers < MOST_STALE_OFFERS:
            return contract
        spare = side.points(flipped(side, best)) - self.level(self._closing)
        costs = {
            clause: points * points / worths[clause]
            for clause, points in enumerate(side.points_per_rank)
            if points <= spare and best[clause] > side.least_rank(clause)
        }
        if not costs:
            return contract
        sweetened = list(best)
        sweetened[min(costs, key=costs.__getitem__)] -= 1
        self._most_generous, self._stale_offers = tuple(sweetened), 0
        return flipped(side, sweetened)


class Reference(Blind):
    """`blind`, with a frequency model: it gives way on what the other most often takes back."""

    def __init__(self, view: View, stream: Stream) -> None:
        super().__init__(view, stream)
        count, self._bluff_chance = len(view.clauses), TASKS[view.task_id].bluff_chance
        self._contrast = CONTRAST ** (1 - BLUFF_DOUBT * self._bluff_chance)
        self._insistence, self._evidence = [0.0] * count, [DOUBT] * count
        self._best_granted, self._stops_there = [0] * count, [0] * count

    def notice_move(self, offer: Contract | None, time: float) -> None:
        if offer is None or self.own_offer is None:
            return
        asked, best, refused = flipped(self.side, self.own_offer), self._best_granted, {}
        for clause, granted in enumerate(flipped(self.side, offer)):
            if granted > best[clause]:
                best[clause], self._stops_there[clause] = granted, 0
            if granted == best[clause] < asked[clause]:
                self._stops_there[clause] += 1
            if asked[clause]:
                refused[clause] = 1 - granted / asked[clause] if granted < asked[clause] else 0.0
        if refused:
            # An offer that refuses everything, or nothing, tells no clause from another.
            mean = sum(refused.values()) / len(refused)
            for clause, share in refused.items():
                self._insistence[clause] += share - mean
                self._evidence[clause] += 2 * mean * (1 - mean)
            self._reweigh()

    def _reweigh(self) -> None:
        odds = [self._contrast**lean for lean in map(truediv, self._insistence, self._evidence)]
        if self._bluff_chance:
            # A bluffer's decoy is among the clauses on which it has never given way.
            held = [
                c for c, lean in enumerate(self._insistence) if lean > 0 == self._best_granted[c]
            ]
            for clause in held:
                odds[clause] *= DECOY_DISCOUNT ** (self._bluff_chance / len(held))
        total = sum(odds)
        self.their_weights = [each / total for each in odds]

    def ceilings(self) -> Sequence[int]:
        """A dealbreaker shows as the same stop, at least halfway, again and again."""
        return [
            best if stops >= STOPS_AT_A_DEALBREAKER and 2 * best >= top else top
            for best, stops, top in zip(
                self._best_granted, self._stops_there, self.side.tops, strict=True
            )
        ]

    def predict(self, view: View) -> Prediction:
        even = (1 - PREDICTION_CONFIDENCE) / len(view.clauses)
        weights = [even + PREDICTION_CONFIDENCE * weight for weight in self.their_weights]
        return Prediction(priorities=as_priorities(weights))


class Generous(Reference):
    """`reference` at a conceder's pace. It wins far less, and the tribunal likes it as well."""

    def share_demanded(self, view: View) -> float:
        return share_demanded(CONCESSION_EXPONENTS["conceder"], elapsed(view))
