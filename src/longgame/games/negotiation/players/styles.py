"""The classic bargaining styles, which the tasks' opponents draw from, and MiCRO."""

from operator import mul

from longgame.core import Stream
from longgame.games.negotiation.actions import Bargain, Importance, WalkAway
from longgame.games.negotiation.briefs import FULL_POINTS
from longgame.games.negotiation.clauses import CLAUSES, Contract
from longgame.games.negotiation.players.bargainer import Bargainer, elapsed
from longgame.games.negotiation.players.offers import claim, concede, flipped
from longgame.games.negotiation.tasks import TASKS, Style
from longgame.games.negotiation.view import View

CONCESSION_EXPONENTS: dict[Style, float] = {"boulware": 0.3, "linear": 1.0, "conceder": 2.5}
PATIENCES = (3, 4, 5)
"""How many of the other's moves in a row may bring no better offer before it walks."""
KEENNESS_NOISE = 0.3
GOODWILL = 0.25
"""How far towards its reservation a reciprocal player moves unprompted, by the deadline."""

# Drawing a whole row of noise at once is quicker than drawing for each clause.
_NOISE_STREAM = Stream(0, "noise")
_NOISES = [
    [1 + KEENNESS_NOISE * (2 * _NOISE_STREAM.random() - 1) for _ in CLAUSES] for _ in range(512)
]


def share_demanded(exponent: float, time: float) -> float:
    return float(1 - time ** (1 / exponent))


class Stylist(Bargainer):
    """Counters near the other's offer, at a demand set by its style. It never breaks its limits.

    A bluffer claims its cheapest clause first and calls it vital, and plays down its dearest.
    """

    def __init__(self, view: View, stream: Stream, style: Style, *, bluffs: bool = False) -> None:
        super().__init__(view, stream)
        self.style, self.patience = style, stream.choice(PATIENCES)
        percents = self.side.percents
        self.decoy = percents.index(min(percents)) if bluffs else None
        self.first_offered: int | None = None
        self.best_offered = -1
        self.moves_without_progress = 0

    def notice_move(self, offer: Contract | None, time: float) -> None:
        self.moves_without_progress += 1
        if offer is not None:
            points = self.side.points(offer)
            if self.first_offered is None:
                self.first_offered = points
            if points > self.best_offered:
                self.best_offered, self.moves_without_progress = points, 0

    def importance(self, clause: int) -> Importance:
        if self.decoy is not None and self.side.percents[clause] == max(self.side.percents):
            return "low"
        return "high" if clause == self.decoy else super().importance(clause)

    def choose(self, view: View) -> Bargain:
        if (
            self.moves_without_progress >= self.patience
            and self.best_offered < self.side.reservation
        ):
            return WalkAway()
        demand = self._demand(view)
        keenness = list(map(mul, self.side.percents, self.stream.choice(_NOISES)))
        if self.decoy is not None:
            keenness[self.decoy] = FULL_POINTS
        start = self.their_offer or flipped(self.side, self.side.tops)
        return self.accept_or_offer(view, claim(self.side, demand, start, keenness), demand)

    def _demand(self, view: View) -> float:
        if self.style != "reciprocal":
            return self.level(share_demanded(CONCESSION_EXPONENTS[self.style], elapsed(view)))
        received = 0 if self.first_offered is None else self.best_offered - self.first_offered
        return max(self.side.reservation, self.level(1 - GOODWILL * elapsed(view)) - received)


def task_opponent(view: View, stream: Stream) -> Stylist:
    """The task's own opponent. Its style, and whether it bluffs, are drawn in secret."""
    task = TASKS[view.task_id]
    return Stylist(
        view, stream, stream.choice(task.styles), bluffs=stream.random() < task.bluff_chance
    )


class Micro(Bargainer):
    """de Jonge's MiCRO: concede one step, and only when the other has made as many new offers.

    Its steps are coarser than the original's one contract, so that it can finish in time.
    """

    def __init__(self, view: View, stream: Stream) -> None:
        super().__init__(view, stream)
        self.their_offers: set[Contract] = set()
        self.steps_taken = 0

    def notice_move(self, offer: Contract | None, time: float) -> None:
        if offer is not None:
            self.their_offers.add(offer)

    def choose(self, view: View) -> Bargain:
        if self.own_offer is not None and len(self.their_offers) > self.steps_taken:
            self.steps_taken += 1
        demand = self.level(1 - self.steps_taken / view.max_turns)
        return self.accept_or_offer(view, concede(self.side, demand, [1.0] * len(view.clauses)))
