"""Bayes' rule on the other side's brief and temper, supposing that it is `opponent`.

The posterior's axes are: story, shark, deadline and order. Given those, what it has refused and
signed bounds its reservation. A move that `opponent` could not make is taken as very unlikely, and
not as impossible, since anyone may have the seat. Three faint signs are left out: a concession that
it held back, a mood that it did not voice, and what a mood says of its last gain.
"""

from copy import copy
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.core import Stream
from longgame.games.negotiation.clauses import Contract
from longgame.games.negotiation.dialogue import counterpart as c
from longgame.games.negotiation.dialogue import mandates as m
from longgame.games.negotiation.dialogue.view import DialogueView, Remark, Temper
from longgame.games.negotiation.speech import Act

UNLIKELY = 1e-4
Chances = NDArray[np.float64]

_IS_SHARK = np.array([0, 1])
_LEAST, _MOST = m.RESERVATIONS[0], m.RESERVATIONS[-1]
_IS_BLUFFER = np.minimum(np.arange(len(c.SHOWN)), 1)
"""By story."""
_SHOWN = np.array(c.SHOWN)[:, m.PARTS].transpose(1, 0, 2)
"""By clause, story and order."""
SHOWN_WORTHS = np.array(c.USUAL_WORTHS, np.int8)[_SHOWN]
_EASE = np.array(c.EASE, np.float32)[m.PARTS]
_EASE_AT_LIMIT = _EASE * (m.PARTS != m.LIMITED)


@cache
def _would_say(kind: str, clause: int, other: int) -> NDArray[np.float32]:
    """By story and order. For yes and no, the clauses are those of the trade that it answers."""
    if kind == "trade":
        lean = np.sign(SHOWN_WORTHS[other] - SHOWN_WORTHS[clause])
        return np.array(np.maximum((lean + 1) / 2, UNLIKELY), np.float32)
    if kind in ("yes", "no"):
        holds = (SHOWN_WORTHS[clause] > SHOWN_WORTHS[other]) == (kind == "yes")
    else:
        parts = {"limit": [m.LIMITED], "same": [m.SHARED], "pair": [m.PAIRED, m.MATE]}.get(kind)
        parts = parts or [part for part, tier in enumerate(m.TIERS) if tier == kind]
        holds = np.isin(_SHOWN[clause], parts) & np.isin(_SHOWN[other], parts)
    return np.where(holds, 1, UNLIKELY).astype(np.float32)


class Reader(c.Follower):
    def __init__(self, view: DialogueView, *, hears: bool = True) -> None:
        super().__init__(1 - view.mandate.seat)
        self.hears, self.max_turns = hears, view.max_turns
        self.deadlines = np.array(c.deadlines(view.max_turns))
        bluffs, sharks = np.array(c.BLUFF_CHANCES), [1 - c.SHARK_CHANCE, c.SHARK_CHANCE]
        stories = np.array([1 - bluffs, bluffs / len(c.BLUFFS)])[_IS_BLUFFER]
        is_possible = m.PARTS[view.mandate.parts.index(m.SHARED)] != m.SHARED
        self.orders = (stories * sharks)[:, :, None] * is_possible
        """By story, shark and order, apart from the evidence in the other arrays."""
        self.wariness = np.ones(len(c.WARINESSES))
        self._start()

    def _start(self) -> None:
        self.tempers = np.ones((len(c.SHOWN), 2, len(self.deadlines)))
        self.least = np.full((2, len(self.deadlines), len(m.ORDERS)), _LEAST, np.int16)
        self.most = np.full_like(self.least, _MOST)
        self.signable = np.full(len(m.ORDERS), _MOST, np.int16)
        """The bound on its reservation that the rules set, whoever plays."""

    def renew(self) -> None:
        orders = self.posterior().sum(axis=2)
        orders = np.array([orders[0], orders[1:].mean(axis=0)]) / orders.sum()
        self.orders = np.sum([orders[:, :, swapped] for swapped in m.drifts()], 0)[_IS_BLUFFER]
        self._start()
        super().renew()

    def posterior(self) -> Chances:
        widths = np.maximum(
            np.minimum(self.most, self.signable) - self.least + 1, np.float32(UNLIKELY)
        )
        orders = self.orders * (self.signable >= _LEAST)
        chances: Chances = orders[:, :, None] * self.tempers[..., None] * widths
        return chances

    def draw(self, chances: Chances, draws: Chances, stream: Stream) -> tuple[Any, ...]:
        """For each number from 0 to 1: a story, shark, deadline, order and reservation."""
        live = np.flatnonzero(chances > chances.max() * UNLIKELY**2)
        totals = chances.ravel()[live].cumsum()
        cells = live[totals.searchsorted(draws * totals[-1], "right")]
        found = np.unravel_index(cells, chances.shape)
        least, signable = self.least[found[1:]], self.signable[found[3]]
        most = np.minimum(self.most[found[1:]], signable)
        least, most = np.where(least > most, _LEAST, least), np.where(least > most, signable, most)
        # The golden ratio spreads the reservations evenly over the draws.
        spread = (stream.random() + 0.618034 * np.arange(len(draws))) % 1
        reservations = least + (spread * (most - least + 1)).astype(int)
        return found[0], found[1], self.deadlines[found[2]], found[3], reservations

    def notice(self, remark: Remark, acts: tuple[Act, ...], turn: int) -> None:
        memory, acts = self.memory, acts if self.hears else ()
        offer, kinds = remark.offer, {a.kind for a in acts}
        word = memory.word
        if word.offer and not word.is_broken and memory.distrust < 2 and self.hears:
            is_belied = word.fit(word.offer) <= -np.array(c.WARINESSES)
            self.wariness *= np.where(is_belied == ("doubt" in kinds), 1, UNLIKELY)
            self.wariness /= self.wariness.max()
        memory.feel(acts)
        if word.offer and remark.action_type != "invalid":
            self._weigh_answer(word.offer, remark.action_type == "accept", kinds, turn)
        if remark.action_type != "accept":
            has_left = remark.action_type == "walk_away"
            self.tempers = self.tempers * np.where(
                (self.deadlines <= turn) == has_left, 1, UNLIKELY
            )
        if "pleased" in kinds:
            self.tempers[:, 1] *= UNLIKELY
        if offer:
            if offer != memory.offer:
                self._weigh_offer(offer)
            if self.hears:
                self._weigh_words(acts, kinds)
        self.tempers /= self.tempers.max()
        memory.spoke(offer, acts)

    def _weigh_answer(self, offer: Contract, is_signed: bool, kinds: set[Any], turn: int) -> None:
        memory, points = self.memory, m.points_by_order(self.memory.seat, offer)
        fit, is_final = memory.word.fit(offer), memory.word.is_final
        demands = memory.demand(fit, is_final, self.deadlines - turn, _IS_SHARK[:, None])
        enough = points - demands[..., None].astype(np.int16)
        if memory.offer:
            # It signs whatever matches its own offer.
            matches = (points >= m.points_by_order(memory.seat, memory.offer)).astype(np.int16)
            enough -= m.BARRED * matches
        if is_signed:
            self.most, self.signable = (
                np.minimum(self.most, enough),
                np.minimum(self.signable, points),
            )
            return
        self.least = np.maximum(self.least, enough + (1 + c.NEAR * ("far" in kinds)))
        if "near" in kinds:
            self.most = np.minimum(self.most, enough + c.NEAR)

    def _weigh_offer(self, offer: Contract) -> None:
        memory, clauses = self.memory, range(m.COUNT)
        self.signable = np.minimum(self.signable, m.points_by_order(memory.seat, offer))
        if memory.offer and (moved := [i for i in clauses if offer == memory.conceded(i)]):
            ease = np.array(
                [(_EASE_AT_LIMIT if memory.is_at_limit(i) else _EASE)[i] for i in clauses]
            )
            readiness = np.array([memory.readiness(False), memory.readiness(True)], np.float32)
            odds = readiness[:, moved[0], None] * ease[moved[0]]
            self._weigh(odds / (readiness @ ease + UNLIKELY) + UNLIKELY)

    def _weigh_words(self, acts: tuple[Act, ...], kinds: set[Any]) -> None:
        memory, trade = self.memory, self.memory.word.trade
        telling = np.array([memory.chance_of_telling(False), memory.chance_of_telling(True)])
        if any(map(c.topic_of, acts)):
            by_style = telling * [1, "same" not in kinds]
            earnest = np.array(c.EARNEST)[_IS_BLUFFER, None, None]
            self.tempers *= earnest if "earnest" in kinds else 1 - earnest
        else:
            by_style = 1 - telling * [1, 1 - ("same" in memory.untold) / max(1, len(memory.untold))]
        tones = [np.array(chances) for tone, chances in c.TONES.items() if tone in kinds]
        by_style *= tones[0] if tones else 1 - np.sum([*c.TONES.values()], axis=0)
        self.tempers *= by_style[:, None] + UNLIKELY
        for act in acts:
            about = trade if act.kind in ("yes", "no") else act
            if about and about.clause:
                other = about.other_index if about.other else about.index
                self._weigh(_would_say(act.kind, about.index, other)[:, None])
            elif act.kind == "leave":
                told = [
                    [c.deadline_told(d, b, self.max_turns) for d in self.deadlines]
                    for b in _IS_BLUFFER.astype(bool)
                ]
                self.tempers *= np.where(np.array(told) == act.value, 1, UNLIKELY)[:, None]

    def _weigh(self, likelihoods: NDArray[Any]) -> None:
        orders = self.orders * likelihoods
        # However often a claim is repeated, what is possible must not round to nothing.
        self.orders = np.maximum(orders / orders.max(), UNLIKELY**8 * (orders > 0))


class Hindsight(Reader):
    """A reader who keeps what it believed at the end of each renewal, to draw them all."""

    def __init__(self, view: DialogueView) -> None:
        super().__init__(view)
        self._beliefs: list[tuple[Reader, Chances]] = []
        self.catch_up(view)
        self._beliefs.append((self, self.posterior()))

    def renew(self) -> None:
        self._beliefs.append((copy(self), self.posterior()))
        super().renew()

    def sample(self, stream: Stream) -> tuple[list[m.Mandate], Temper]:
        """A mandate for each renewal so far, by sampling backwards, and today's temper."""
        draws: list[list[int]] = []
        for reader, chances in reversed(self._beliefs):
            if draws:
                story, is_shark, _, order, _ = draws[-1]
                stories = slice(1, None) if story else slice(1)
                earlier = stories, is_shark, slice(None), m.drifts()[:, order]
                everything, chances = chances, np.zeros_like(chances)
                chances[earlier] = everything[earlier]
            draws.append(
                [int(x[0]) for x in reader.draw(chances, np.array([stream.random()]), stream)]
            )
        totals = self.wariness.cumsum()
        wariness = c.WARINESSES[totals.searchsorted(stream.random() * totals[-1], "right")]
        story, is_shark, deadline, *_ = draws[0]
        temper = Temper(bool(story), bool(is_shark), wariness, deadline, story)
        return [m.mandate(self.memory.seat, *draw[3:]) for draw in reversed(draws)], temper
