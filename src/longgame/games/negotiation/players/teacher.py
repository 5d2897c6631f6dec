"""The teacher of `negotiation-dagger`, whose offers are copied from its brief.

`reference` adds up points for every offer, which is a lot to ask of a small model.
"""

from math import dist

from longgame.games.negotiation.actions import Accept, Bargain, Offer, Prediction, WalkAway
from longgame.games.negotiation.briefs import RESERVATION_PERCENTS, RULED_OUT_COUNTS
from longgame.games.negotiation.clauses import CLAUSE_NAMES, Contract, terms_of
from longgame.games.negotiation.compact import slighting
from longgame.games.negotiation.players.bargainer import Negotiator
from longgame.games.negotiation.players.bayesian import MindReader
from longgame.games.negotiation.players.offers import flipped
from longgame.games.negotiation.players.styles import PATIENCES
from longgame.games.negotiation.tasks import TASKS
from longgame.games.negotiation.view import View

CHEAP_PERCENT = 10
FAIR_UTILITY = 0.5
LAST_RISING_OFFER = 3


class Holdout(MindReader):
    """Asks for all, offers once to split the difference, and then holds out for the deadline.

    That one fair offer keeps a scripted opponent from walking, as a person might not.
    """

    def choose(self, view: View) -> Bargain:
        if self.side.is_impossible:
            return WalkAway()
        is_last, prediction = view.turn == view.max_turns, self.predict(view)
        if is_last and self.is_worth_taking(view, FAIR_UTILITY * self.level(1)):
            return Accept(prediction=prediction)
        return Offer(terms_of(flipped(self.side, self._ranks(view))), prediction=prediction)

    def _ranks(self, view: View) -> Contract:
        side = self.side
        made = sum(bool(event.terms) for event in view.history if event.role == view.role)
        if made < 2:
            return tuple((top + 1) // 2 if made else top for top in side.tops)
        granted, ranks = flipped(side, self.their_offer or side.tops), list(side.tops)
        for clause, percent in enumerate(side.percents):
            if percent < CHEAP_PERCENT or percent == min(side.percents):
                ranks[clause] = 0
            elif view.turn == view.max_turns and granted[clause] < ranks[clause]:
                # No dealbreaker bars this.
                ranks[clause] -= RULED_OUT_COUNTS[clause][-1]
        return tuple(max(rank, side.least_rank(clause)) for clause, rank in enumerate(ranks))

    def predict(self, view: View) -> Prediction:
        """The other's lightest clause by `bayesian`'s posterior, and what its staying shows."""
        weights = (self.posterior.chances() @ self.posterior.prior.weights).round(6).tolist()
        guess = slighting(dict(zip(CLAUSE_NAMES, weights, strict=False)))
        is_telling = dist(guess.values(), weights) < dist([1 / len(guess)] * len(guess), weights)
        # A side that no deal can suit has walked by now.
        has_stayed = view.turn > LAST_RISING_OFFER + max(PATIENCES)
        is_news = has_stayed and TASKS[view.task_id].no_deal_chance
        usual = RESERVATION_PERCENTS[len(RESERVATION_PERCENTS) // 2] / 100
        return Prediction(
            priorities=guess if is_telling else None, reservation=usual if is_news else None
        )


class Teacher(Negotiator):
    def __init__(self, game: object) -> None:
        super().__init__(Holdout)
