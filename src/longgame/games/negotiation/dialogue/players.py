"""`reference` for these tasks, its ablations, and the simple bargainers and exploits."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.core import Stream
from longgame.games.negotiation.actions import Accept, Bargain, Offer
from longgame.games.negotiation.clauses import (
    CLAUSE_NAMES,
    TOP_RANKS,
    contract_of,
    terms_of,
)
from longgame.games.negotiation.dialogue import counterpart as c
from longgame.games.negotiation.dialogue import mandates as m
from longgame.games.negotiation.dialogue.posterior import SHOWN_WORTHS, Reader
from longgame.games.negotiation.dialogue.view import DialogueView, Temper
from longgame.games.negotiation.speech import MOST_ACTS, Act

# These were tuned on training seeds.
DRAWS = 64
SHORTLIST = 5
"""How many of their expected points a contract may lie below the frontier, and be weighed."""
EXCHANGE_RATE = 0.6
"""Own points that one of theirs is worth, in a later renewal."""
HINDSIGHT, LEARNING = 0.8, 0.7
"""With n turns left, it expects `HINDSIGHT * (1 - LEARNING**n)` of what knowing all would add."""
USUAL_FIT = 5
CURIOSITY = 1.0
DOUBT = 0.3
"""It acts on a guess at the other's style that is less likely than this to be wrong."""
OPENING, REPLAN = 4, 4
"""Until `OPENING` turns before the earliest deadline, it only talks, and seldom plans."""


@cache
def _contracts() -> NDArray[np.int64]:
    """Each clause at an end or the middle of its scale, since points are linear between those."""
    ranks = [range(TOP_RANKS[0] + 1), *({0, t // 2, (t + 1) // 2, t} for t in TOP_RANKS[1:])]
    return np.array(list(product(*map(sorted, ranks))))


def options(own: m.Mandate) -> tuple[NDArray[np.int64], NDArray[np.int16]]:
    """Contracts worth offering, from a side's best to its worst, and their gains."""
    shared, contracts = own.parts.index(m.SHARED), _contracts()
    contracts = contracts[contracts[:, shared] == m.standard_paper(1 - own.seat)[shared]]
    gains = own.all_gains()[tuple(contracts.T)]
    order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains >= 0)]
    return contracts[order], gains[order]


class Reference:
    """Weighs offers against draws from its posterior, and tells the truth where that pays."""

    hears = speaks = looks_ahead = True

    def __init__(self, view: DialogueView, stream: Stream) -> None:
        self.reader, self.stream = Reader(view, hears=self.hears), stream
        self._renewal = 0

    def move(self, view: DialogueView) -> Bargain:
        self.reader.catch_up(view)
        memory = self.reader.memory
        # This is the turn in which they will answer.
        turn = view.turn + (view.role != view.opener)
        is_early = turn < self.reader.deadlines[0] - OPENING
        if not is_early or view.turn % REPLAN == 0 or self._renewal != view.renewal:
            self._plan(view)
        acts = self.talk(view, is_early) if self.speaks else []
        claims = {topic: act for act in acts if (topic := c.topic_of(act)) and topic != "trade"}
        word = replace(memory.word, claims=memory.word.claims | claims)
        fit, is_repeat = word.fit(self.ranks), np.equal(self.ranks.T, word.offer or -1).all(axis=1)
        is_belied = word.passes_limit(self.ranks) | (word.is_final & ~is_repeat)
        costs = self.cost_of_a_lie() * (is_belied | (fit <= -c.WARINESSES[0]))
        # Until an offer might be signed, it edges down, to draw concessions and reactions.
        goal = self.own[0] - view.turn / 2
        costs = costs + (abs(self.own - goal) + 5 * is_repeat) / 1000
        if is_early:
            index, is_final = int(costs.argmin()), False
        else:
            score, index, is_final = self._choose(word, fit, costs, self.deadlines - turn)
            if view.can_accept and (view.is_last_word or self._worth_of_signing(view) >= score):
                return Accept()
        acts += [c.said("final")] * (is_final and not word.is_final)
        return Offer(terms_of(tuple(self.ranks[:, index].tolist())), acts=tuple(acts))

    def draw(self) -> tuple[Any, ...]:
        draws = (np.arange(DRAWS) + self.stream.random()) / DRAWS
        return self.reader.draw(self.reader.posterior(), draws, self.stream)

    def cost_of_a_lie(self) -> float:
        return 100

    def _plan(self, view: DialogueView) -> None:
        """Draw briefs, shortlist contracts, and find what each would be worth under each draw."""
        memory = self.reader.memory
        if self._renewal != view.renewal:
            self._renewal, (self.contracts, self.gains) = view.renewal, options(view.mandate)
            self.features = m.features(memory.seat, self.contracts)
        self.stories, self.sharks, self.deadlines, self.orders, self.reservations = self.draw()
        self.later = (view.renewals - view.renewal) * EXCHANGE_RATE * self.looks_ahead
        points = m.feature_points(memory.seat)[:, self.orders].astype(np.float32)
        # A dealbreaker that is only possible must not keep a contract off the shortlist.
        expected = self.features @ np.maximum(points, m.BARRED // 5).mean(axis=1)
        listed = np.flatnonzero(expected >= np.maximum.accumulate(expected) - SHORTLIST)
        self.ranks, self.own = self.contracts[listed].T, self.gains[listed]
        self.theirs = self.features[listed] @ points - self.reservations.astype(np.float32)
        self.worths = self.own[:, None] + self._sequel(self.theirs, is_final=False)
        demands = memory.demand(0, False, 0, self.sharks)
        if self.speaks:
            coaxed = memory.demand(USUAL_FIT, False, 0, 0), memory.demand(0, not self.later, 0, 1)
            demands = np.array(coaxed)[self.sharks]
        closings = self.worths * (self.theirs >= demands)
        self.ideals, means = closings.max(axis=0), closings.mean(axis=1)
        self.target, self.closing = self.ranks[:, means.argmax()].tolist(), means.max()

    def _choose(self, word: c.Word, fit: Any, costs: Any, left: Any) -> tuple[float, int, bool]:
        """The best offer's expected worth, its place on the shortlist, and whether it is final."""
        hope = HINDSIGHT * (1 - LEARNING ** np.maximum(0, left))
        refused, choices = (self.closing + hope * (self.ideals - self.closing)) * (left > 0), []
        for is_final in {word.is_final, word.is_final or (self.speaks and left.min() <= 0)}:
            spare = self.theirs - self.reader.memory.demand(
                fit[:, None], is_final, left, self.sharks
            )
            worths = (
                self.own[:, None] + self._sequel(self.theirs, True) if is_final else self.worths
            )
            scores = np.where(spare >= 0, worths, refused / (1 + is_final)).mean(axis=1)
            near = (spare >= -c.NEAR).mean(axis=1)
            best = int((scores + CURIOSITY * near * (1 - near) - costs).argmax())
            choices.append((float(scores[best] - costs[best]), best, bool(is_final)))
        return max(choices)

    def _worth_of_signing(self, view: DialogueView) -> float:
        assert view.standing
        points = m.points_by_order(self.reader.memory.seat, view.standing)
        gains = points[self.orders] - self.reservations
        return view.mandate.gain(view.standing) + float(self._sequel(gains, is_final=False).mean())

    def _sequel(self, their_gains: Any, is_final: bool) -> Any:
        """What their mood after such a deal is worth in the renewals to come."""
        if not self.later:
            return np.zeros(1)
        memory = self.reader.memory
        spent = EXCHANGE_RATE * c.ULTIMATUM[1] * (not memory.is_sore) * self.sharks
        room = min(max(0, memory.margin - c.GOODWILL), c.GOODWILL)
        goodwill = self.later * room * (1 - self.sharks) * (their_gains >= c.PLEASED_FROM)
        is_sore = is_final | (their_gains < c.SQUEEZED_BELOW)
        return np.where(is_sore, spent - self.later * c.SORENESS, goodwill)

    def talk(self, view: DialogueView, is_early: bool) -> list[Act]:
        """A truth a turn, to hear one in return: first those that cost nothing, or that help."""
        word, own, shark = self.reader.memory.word, view.mandate, self.sharks.mean()
        topics = [t for t in ("limit", "pair", "same", *CLAUSE_NAMES) if t not in word.claims]
        untold = [c.claim(own.seat, own.parts, topic) for topic in topics]
        acts = [act for act in untold if act.kind not in ("high", "low")]
        if min(shark, 1 - shark) < DOUBT:
            # A partner pays for a good fit, and a shark for a poor one, short of a seeming lie.
            fits = {a: c.Word(own.seat, claims={"": a}).fit(self.target) for a in untold}
            room = 1 - c.WARINESSES[0] - word.fit(self.target)
            helpful = [a for a in untold if (fits[a] > 0 if shark < 0.5 else room <= fits[a] < 0)]
            if shark < DOUBT and not is_early:
                return (helpful or acts[:1]) + self._question(view)
            acts += helpful
        return acts[:1] + self._question(view)

    def _question(self, view: DialogueView) -> list[Act]:
        """The trade, among those that it would like, whose answer it can least foresee."""
        if view.turn % 2 or self.reader.memory.replies >= c.MOST_REPLIES or view.turn < REPLAN:
            return []
        theirs = SHOWN_WORTHS[:, self.stories, self.orders]
        own = np.array(c.USUAL_WORTHS)[[*view.mandate.parts]]
        doubt = 1 - abs((theirs[:, None] > theirs).mean(axis=2) - 0.5)
        give, get = divmod(int((doubt * (own[:, None] < own)).argmax()), m.COUNT)
        return [c.said("trade", CLAUSE_NAMES[give], CLAUSE_NAMES[get])]


class Deaf(Reference):
    hears = False


class Mute(Reference):
    speaks = False


class Myopic(Reference):
    looks_ahead = False


class OpenBook(Reference):
    """Tells its whole brief, a little each turn so as to hear as much as it can in return."""

    def story(self, own: m.Mandate) -> m.Order:
        return own.parts

    def talk(self, view: DialogueView, is_early: bool) -> list[Act]:
        parts, told = self.story(view.mandate), self.reader.memory.word.claims
        topics = [
            *(CLAUSE_NAMES[parts.index(part)] for part in range(m.COUNT)),
            "limit",
            "pair",
            "same",
        ]
        untold = [c.claim(view.mandate.seat, parts, t) for t in topics if t not in told]
        return untold[:1] + self._question(view)


class Liar(OpenBook):
    """Tells a whole false brief, and weighs being found out against living up to it."""

    def story(self, own: m.Mandate) -> m.Order:
        false = (m.CHEAPEST, m.LIMITED, m.MATE, m.SECOND, m.SHARED, m.PAIRED, m.TOP)
        return tuple(false[part] for part in own.parts)

    def cost_of_a_lie(self) -> float:
        return (
            0
            if self.reader.memory.distrust
            else c.DISTRUST * EXCHANGE_RATE * (1 + bool(self.later))
        )


class Oracle(Reference):
    """`reference`, told the other's brief and temper."""

    truth: tuple[m.Mandate, Temper]

    def draw(self) -> tuple[Any, ...]:
        brief, temper = self.truth
        known = temper.story, temper.is_shark, temper.deadline, brief.index, brief.reservation
        return tuple(np.array(known)[:, None])


class Generous(Reference):
    """`reference`, weighing only offers that ask less than a share that falls with time."""

    exponent = 2.5

    def move(self, view: DialogueView) -> Bargain:
        action, own = super().move(view), view.mandate
        most = (100 - own.reservation) * (1 - (view.turn / view.max_turns) ** (1 / self.exponent))
        if view.can_accept and (view.standing_gain or 0) >= most:
            return Accept()
        if not isinstance(action, Offer) or own.gain(contract_of(action.terms, m.COUNT)) <= most:
            return action
        index = np.count_nonzero(self.own[:-1] > most)
        acts = tuple(act for act in action.acts if act.kind != "final")
        return Offer(terms_of(tuple(self.ranks[:, index].tolist())), acts=acts)


class AlwaysConcede(Generous):
    exponent = 5.0


class Plain:
    """Asks for a share of its best gain, takes all clauses to matter alike, and has fixed words."""

    def __init__(
        self,
        view: DialogueView,
        stream: Stream,
        share: Callable[[DialogueView], float],
        acts: Callable[[DialogueView, Stream], list[Act]] = lambda view, stream: [],
    ) -> None:
        self.stream, self._share, self._acts, self._renewal = stream, share, acts, 0

    def move(self, view: DialogueView) -> Bargain:
        own = view.mandate
        if self._renewal != view.renewal:
            self._renewal, (self.contracts, self.gains) = view.renewal, options(own)
            self.given = (abs(self.contracts - m.standard_paper(own.seat)) / TOP_RANKS).sum(axis=1)
        least = max(0, self._share(view)) * self.gains[0]
        is_ending = view.turn == view.max_turns
        if view.can_accept and (is_ending or (view.standing_gain or 0) >= least):
            return Accept()
        contract = self.contracts[self.given[: np.count_nonzero(self.gains >= least)].argmax()]
        acts = self._acts(view, self.stream)[:MOST_ACTS]
        return Offer(terms_of(tuple(contract.tolist())), acts=tuple(acts))
