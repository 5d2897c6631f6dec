"""A Bayesian model of the other side, over the prior's sample of briefs."""

import numpy as np
from numpy.typing import NDArray

from longgame.core import Stream
from longgame.games.negotiation.actions import (
    IMPORTANCES,
    Bargain,
    Importance,
    Prediction,
    as_priorities,
)
from longgame.games.negotiation.briefs import Side
from longgame.games.negotiation.clauses import CLAUSE_NAMES, Contract, contract_of
from longgame.games.negotiation.players.bargainer import HIGH_IMPORTANCE, LOW_IMPORTANCE, Bargainer
from longgame.games.negotiation.players.reference import Reference
from longgame.games.negotiation.players.styles import CONCESSION_EXPONENTS, share_demanded
from longgame.games.negotiation.prior import prior_of
from longgame.games.negotiation.tasks import TASKS
from longgame.games.negotiation.view import View

LAPSE = 0.01
"""The chance of a move that a brief cannot explain, so that no evidence rules out every one."""
ORDER_SHARPNESS = 4.0
DEMAND_OVERSHOOT, DEMAND_SPREAD = 0.03, 0.07
UNTIMED_CHANCE = 0.35
"""The likelihood of any demand under a style that does not follow the clock."""
TEMPER = 0.4
"""Offers repeat each other, and the sample is finite, so each counts for less than in full."""
TRUST = 0.9
"""The weight of the posterior in a prediction. The rest is on the prior."""


class Posterior:
    """A weight for each sampled brief, under each of the task's styles."""

    def __init__(self, task_id: str, own: Side) -> None:
        self.seat, self.task, self.prior = 1 - own.seat, TASKS[task_id], prior_of(task_id, own)
        self.log_chances = np.zeros((len(self.task.styles), self.prior.size))
        self._doubt = LAPSE + self.task.bluff_chance / self.task.clause_count
        self._answers: set[tuple[int, Importance]] = set()

    def see_offer(self, offer: Contract, answered: Contract | None, time: float) -> None:
        prior = self.prior
        ranks = prior.own_ranks(offer, self.seat)
        self.log_chances += np.where(prior.can_sign(offer, self.seat), 0, np.log(LAPSE))

        # A side asks for about what its style demands at this time.
        utilities = prior.weights @ (ranks / prior.tops)
        for row, style in zip(self.log_chances, self.task.styles, strict=True):
            chance: NDArray[np.float64] | float = UNTIMED_CHANCE
            if style in CONCESSION_EXPONENTS:
                share = share_demanded(CONCESSION_EXPONENTS[style], time)
                demands = prior.reservations + (1 - prior.reservations) * share
                misses = (utilities - demands - DEMAND_OVERSHOOT) / DEMAND_SPREAD
                chance = np.exp(-(misses**2) / 2)
            row += TEMPER * np.log(chance + LAPSE)

        # It takes back the clauses that it cares for before those that it does not.
        if answered is not None:
            before = prior.own_ranks(answered, self.seat)
            taken, left = np.flatnonzero(ranks > before), np.flatnonzero(ranks < prior.tops)
            pairs = [(a, b) for a in taken for b in left if a != b and ranks[a] == prior.tops[a]]
            for dear, cheap in pairs:
                odds = (prior.weights[:, dear] / prior.weights[:, cheap]) ** ORDER_SHARPNESS
                chance = odds / (1 + odds)
                self.log_chances += TEMPER / len(pairs) ** 0.5 * np.log(chance + self._doubt)

    def see_answer(self, clause: int, answer: Importance) -> None:
        # A lie told twice is no likelier to be true.
        if (clause, answer) in self._answers:
            return
        self._answers.add((clause, answer))
        relative = self.prior.weights[:, clause] * self.task.clause_count
        levels = (relative >= LOW_IMPORTANCE).astype(int) + (relative > HIGH_IMPORTANCE)
        self.log_chances += np.log((levels == IMPORTANCES.index(answer)) + 2 * self._doubt)

    def chances(self) -> NDArray[np.float64]:
        odds: NDArray[np.float64] = np.exp(self.log_chances - self.log_chances.max()).sum(axis=0)
        odds /= odds.sum()
        return odds


class MindReader(Bargainer):
    """Keeps a posterior, and predicts from it."""

    def __init__(self, view: View, stream: Stream) -> None:
        super().__init__(view, stream)
        self.posterior = Posterior(view.task_id, self.side)

    def notice_move(self, offer: Contract | None, time: float) -> None:
        super().notice_move(offer, time)
        if offer is not None:
            self.posterior.see_offer(offer, self.own_offer, time)

    def notice_answer(self, clause: int, answer: Importance) -> None:
        self.posterior.see_answer(clause, answer)

    def predict(self, view: View) -> Prediction:
        prior, seat = self.posterior.prior, self.posterior.seat
        chances = TRUST * self.posterior.chances() + (1 - TRUST) / prior.size
        probe = contract_of(view.probe_offer, len(view.clauses))
        return Prediction(
            priorities=as_priorities((chances @ prior.weights).tolist()),
            limits=dict(
                zip(CLAUSE_NAMES, (chances @ prior.limits).round(2).tolist(), strict=False)
            ),
            reservation=round(float(chances @ prior.reservations), 2),
            probe_accept=round(float(chances @ prior.can_sign(probe, seat)), 2),
        )


class Bayesian(MindReader, Reference):
    """Bargains as `reference` does, on the posterior's weights."""

    def choose(self, view: View) -> Bargain:
        self.their_weights = (
            (self.posterior.chances() @ self.posterior.prior.weights).round(6).tolist()
        )
        return super().choose(view)
