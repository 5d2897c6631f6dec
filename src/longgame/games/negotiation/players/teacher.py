"""The teacher of `negotiation-dagger`, whose moves can be read off a compact prompt.

`reference` adds up points for every offer, and `bayesian` weighs every offer in its predictions.
A 135M model that copies those learns to make the same guess in every episode. Nor does it
learn to guess `limits`: it miscounts them on seven clauses, which makes the move illegal.
"""

from longgame.games.negotiation.actions import Accept, Ask, Bargain, Offer, Prediction
from longgame.games.negotiation.briefs import RESERVATION_PERCENTS
from longgame.games.negotiation.clauses import CLAUSE_NAMES, ClauseName, Contract, terms_of
from longgame.games.negotiation.players.bargainer import Negotiator
from longgame.games.negotiation.players.bayesian import MindReader
from longgame.games.negotiation.players.offers import flipped
from longgame.games.negotiation.players.styles import PATIENCES
from longgame.games.negotiation.tasks import TASKS
from longgame.games.negotiation.view import View

CHEAP_PERCENT = 10
LAST_RISING_OFFER = 4
ASKED = CLAUSE_NAMES[0]
NEWS = 0.2
"""A weight is worth predicting if it is this far from the mean, as a share of the mean."""
PRIORITY_STEP = 0.02


class Holdout(MindReader):
    """Asks one question, offers once to split the difference, and holds out for the deadline.

    There it takes what it can sign, or else offers the split again. The early fair offer keeps a
    scripted opponent from walking, as a person might not. The teacher never walks. Waiting pays
    about the same, and an episode of one word, in a step of its own, would teach a model to walk
    from every table.
    """

    def notice_move(self, offer: Contract | None, time: float) -> None:
        """Its posterior rests on the answer alone."""

    def choose(self, view: View) -> Bargain:
        if view.turn == 1:
            return Ask(ASKED)
        is_last, prediction = view.turn == view.max_turns, self.predict(view)
        if is_last and self.is_worth_taking(view, self.side.reservation):
            return Accept(prediction=prediction)
        return Offer(terms_of(flipped(self.side, self._ranks(view))), prediction=prediction)

    def _ranks(self, view: View) -> Contract:
        side = self.side
        made = sum(bool(event.terms) for event in view.history if event.role == view.role)
        if not made:
            return side.tops
        if made == 1 or view.turn == view.max_turns:
            return tuple((top + 1) // 2 for top in side.tops)
        cheap = max(CHEAP_PERCENT - 1, min(side.percents))
        return tuple(
            side.least_rank(clause) if percent <= cheap else side.tops[clause]
            for clause, percent in enumerate(side.percents)
        )

    def predict(self, view: View) -> Prediction:
        task = TASKS[view.task_id]
        # A side that no deal can suit has walked by now.
        has_stayed = view.turn > LAST_RISING_OFFER + max(PATIENCES)
        usual = RESERVATION_PERCENTS[len(RESERVATION_PERCENTS) // 2] / 100
        return Prediction(
            priorities=None if task.bluff_chance else self._priorities(),
            reservation=usual if has_stayed and task.no_deal_chance else None,
        )

    def _priorities(self) -> dict[ClauseName, float] | None:
        """The asked clause's weight by `bayesian`'s posterior, and the rest alike."""
        count, prior = len(self.side.tops), self.posterior.prior
        asked = float(self.posterior.chances() @ prior.weights[:, 0])
        if abs(asked * count - 1) < NEWS:
            return None
        rest = round((1 - asked) / (count - 1) / PRIORITY_STEP) * PRIORITY_STEP
        guess = dict.fromkeys(CLAUSE_NAMES[:count], round(rest, 2))
        return guess | {ASKED: round(1 - rest * (count - 1), 2)}


class Teacher(Negotiator):
    def __init__(self, game: object) -> None:
        super().__init__(Holdout)
