"""What every scripted negotiator shares: a memory of one episode, and how it closes a deal."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

from longgame.core import Agent, Decision, Request, Sitting, Stream
from longgame.games.negotiation.actions import Accept, Bargain, Importance, Offer, Prediction
from longgame.games.negotiation.briefs import FULL_POINTS, Side
from longgame.games.negotiation.clauses import CLAUSE_NAMES, Contract, contract_of, terms_of
from longgame.games.negotiation.players.offers import plain_offer
from longgame.games.negotiation.view import View

# A clause is of low or high importance outside these multiples of the mean weight.
LOW_IMPORTANCE, HIGH_IMPORTANCE = 0.7, 1.3


class Bargainer(ABC):
    """One side of one episode. It learns only from the history, so it can join at any turn."""

    def __init__(self, view: View, stream: Stream) -> None:
        self.side, self.stream = Side.of(view.brief), stream
        self.own_offer: Contract | None = None
        self.their_offer: Contract | None = None
        self.their_points = -1
        self._events_seen = 0

    def move(self, view: View) -> Bargain:
        history = view.history
        for index in range(self._events_seen, len(history)):
            event = history[index]
            offer = contract_of(event.terms, len(view.clauses)) if event.terms else None
            if event.role == view.role:
                self.own_offer = offer or self.own_offer
                continue
            self.notice_move(offer, index // 2 / view.max_turns)
            if offer:
                self.their_offer, self.their_points = offer, self.side.points(offer)
            if event.answer and (clause := history[index - 1].clause):
                self.notice_answer(CLAUSE_NAMES.index(clause), event.answer)
        self._events_seen = len(view.history)
        return self.choose(view)

    @abstractmethod
    def choose(self, view: View) -> Bargain: ...

    def notice_move(self, offer: Contract | None, time: float) -> None:  # noqa: B027
        """Learn from the other's move, before it replaces `their_offer`. Time runs from 0 to 1."""

    def notice_answer(self, clause: int, answer: Importance) -> None:  # noqa: B027
        """Learn from the other's answer to a question."""

    def predict(self, view: View) -> Prediction | None:
        return None

    def importance(self, clause: int) -> Importance:
        """Its answer to a question: by default, the truth."""
        return importance_of(self.side.percents[clause] / 100 * len(self.side.percents))

    def level(self, share: float) -> float:
        """The points that lie `share` of the way from the reservation to the best."""
        return self.side.reservation + (FULL_POINTS - self.side.reservation) * share

    def is_worth_taking(self, view: View, least: float) -> bool:
        """Whether the standing offer gives `least`, or is the last chance of anything."""
        if self.their_offer is None or (self.their_points < least and not view.is_last_word):
            return False
        return self.side.can_sign(self.their_offer)

    def accept_or_offer(
        self, view: View, contract: Contract, least: float | None = None
    ) -> Bargain:
        """Accept what gives `least`, by default as much as `contract` would. Otherwise offer it."""
        asked = view.asked_about
        answer = self.importance(CLAUSE_NAMES.index(asked)) if asked else None
        if self.is_worth_taking(view, self.side.points(contract) if least is None else least):
            return Accept(answer=answer, prediction=self.predict(view))
        prediction = self.predict(view)
        if answer or prediction:
            return Offer(terms_of(contract), answer=answer, prediction=prediction)
        return plain_offer(contract)


def importance_of(weight_over_mean: float) -> Importance:
    if weight_over_mean < LOW_IMPORTANCE:
        return "low"
    return "high" if weight_over_mean > HIGH_IMPORTANCE else "medium"


def elapsed(view: View) -> float:
    return (view.turn - 1) / view.max_turns


class Negotiator(Agent):
    """Gives each episode a bargainer of its own."""

    def __init__(self, make: Callable[[View, Stream], Bargainer]) -> None:
        self._make = make
        self._bargainers: WeakKeyDictionary[Sitting, Bargainer] = WeakKeyDictionary()

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        return [Decision(self._bargainer(request).move(request.view)) for request in requests]

    def _bargainer(self, request: Request) -> Bargainer:
        bargainer = self._bargainers.get(request.sitting)
        if bargainer is None:
            bargainer = self._make(request.view, request.sitting.stream)
            self._bargainers[request.sitting] = bargainer
        return bargainer
