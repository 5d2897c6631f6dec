"""The `opponent` of these tasks. Its memory follows from the moves, so a reader can mirror it."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from longgame.core import Stream
from longgame.games.negotiation.actions import Accept, Bargain, Offer, WalkAway
from longgame.games.negotiation.clauses import (
    CLAUSE_NAMES,
    CLAUSES,
    ROLES,
    TOP_RANKS,
    Contract,
    terms_of,
)
from longgame.games.negotiation.dialogue import mandates as m
from longgame.games.negotiation.dialogue.mandates import COUNT, own_rank
from longgame.games.negotiation.dialogue.view import DialogueView, Remark, Temper
from longgame.games.negotiation.speech import Act, Kind

SHARK_CHANCE = 0.5
BLUFF_CHANCES = (0.3, 0.6)
"""Like every pair here that does not say otherwise, a partner's and then a shark's."""
WARINESSES = (2, 3, 4)
DEADLINE_GAP = 4
NOTICE = 6

MARGIN = 24
SLOPE = 2
WINDOW = 2
"""Its demand stops falling this many turns before it leaves."""
FIT_POINTS = (-2, 3)
ULTIMATUM = (6, -12)
DISTRUST, SORENESS, GOODWILL = 10, 14, 6
SQUEEZED_BELOW, PLEASED_FROM = 5, 28
NEAR = 8

CONCESSION_CHANCES, MOST_CONCESSIONS = (0.25, 0.75), 10
"""The chances are after an unchanged offer, and after a changed one."""
EASE = (1, 1, 4, 2, 4, 4, 4)
"""By part: how readily it gives way on a clause."""
STEERING = (3, 1 / 3)
COURTESY = 20
BLUFFS = (
    {m.TOP: m.CHEAPEST, m.CHEAPEST: m.LIMITED, m.LIMITED: m.TOP},
    {m.SECOND: m.MATE, m.MATE: m.CHEAPEST, m.CHEAPEST: m.SECOND},
    {m.TOP: m.LIMITED, m.LIMITED: m.PAIRED, m.PAIRED: m.TOP},
)
SHOWN = [[bluff.get(part, part) for part in range(COUNT)] for bluff in ({}, *BLUFFS)]
"""By story: the part that it makes each part out to be."""
USUAL_WORTHS = [-w if part == m.SHARED else w for part, w in enumerate(m.WEIGHTS)]
"""What it is worth to get a clause in the usual direction of one's role."""

VOLUNTEERS, RECIPROCATES = 0.12, (0.9, 0.4)
TOPICS = (*CLAUSE_NAMES, "limit", "pair", "trade", "same")
MOST_REPLIES = 3
REACTS = 0.5
TONES: dict[Kind, tuple[float, float]] = {"warm": (0.25, 0.1), "curt": (0.1, 0.25)}
EARNEST = (0.15, 0.45)
"""A frank one's chance and a bluffer's."""

said = cache(Act)


def deadlines(max_turns: int) -> range:
    return range(max_turns - 2 * DEADLINE_GAP, max_turns + 1, DEADLINE_GAP)


def notice(max_turns: int) -> int:
    """The turn in which it names its deadline, and starts to react to offers."""
    return deadlines(max_turns)[0] - NOTICE


def deadline_told(deadline: int, is_bluffer: bool, max_turns: int) -> int:
    return max(deadlines(max_turns)[0], deadline - DEADLINE_GAP * is_bluffer)


def draw_temper(stream: Stream, max_turns: int) -> Temper:
    is_shark = stream.random() < SHARK_CHANCE
    is_bluffer = stream.random() < BLUFF_CHANCES[is_shark]
    return renewed(Temper(is_bluffer, is_shark, stream.choice(WARINESSES), 0), stream, max_turns)


def renewed(temper: Temper, stream: Stream, max_turns: int) -> Temper:
    deadline, story = stream.choice(deadlines(max_turns)), 1 + stream.below(len(BLUFFS))
    return replace(temper, deadline=deadline, story=story * temper.is_bluffer)


def topic_of(act: Act) -> str | None:
    return act.clause if act.kind in m.TIERS else act.kind if act.kind in TOPICS else None


def claim(seat: int, parts: m.Order, topic: str) -> Act:
    """What a side with these parts says of a clause, or of its limit, pair or shared clause."""
    if topic == "limit":
        clause = parts.index(m.LIMITED)
        return said("limit", CLAUSE_NAMES[clause], None, m.limit_of(seat, clause))
    if topic == "pair":
        return said("pair", *sorted(CLAUSE_NAMES[parts.index(p)] for p in (m.PAIRED, m.MATE)))
    if topic == "same":
        return said("same", CLAUSE_NAMES[parts.index(m.SHARED)])
    return said(m.TIERS[parts[CLAUSE_NAMES.index(topic)]], topic)


def _gist(act: Act) -> set[object]:
    return {act.kind, act.clause, act.other, act.value}


def meaning(remark: Remark) -> tuple[Act, ...]:
    return remark.acts or (remark.words.meaning if remark.words else ())


@dataclass
class Word:
    """What a side has offered and claimed in one renewal, and whether the two agree."""

    seat: int
    offer: Contract | None = None
    claims: dict[str, Act] = field(default_factory=dict)
    leaves: float = np.inf
    is_final: bool = False
    is_broken: bool = False
    has_moved: bool = False
    has_disclosed: bool = False
    trade: Act | None = None
    """This and the two before it are of its last move."""

    def add(self, remark: Remark, turn: int) -> None:
        offer = remark.offer
        self.has_moved = offer not in (None, self.offer)
        self.is_broken |= (self.is_final and self.has_moved) or turn > self.leaves
        self.offer, self.has_disclosed, self.trade = offer or self.offer, False, None
        for act in meaning(remark):
            if act.kind == "trade":
                self.trade = act
            elif topic := topic_of(act):
                self.has_disclosed |= topic not in self.claims
                first = self.claims.setdefault(topic, act)
                self.is_broken |= _gist(first) != _gist(act)
                same_kind = sum(each.kind == act.kind for each in self.claims.values())
                self.is_broken |= same_kind > max(1, m.TIERS.count(act.kind))
            elif act.kind == "leave":
                self.leaves = min(self.leaves, float(act.value or 0))
            self.is_final |= act.kind == "final"
        if offer:
            self.is_broken |= bool(self.passes_limit(offer))

    # These two take a contract, or an array with a row for each clause.

    def passes_limit(self, ranks: Any) -> Any:
        if not (limit := self.claims.get("limit")):
            return False
        clause, least = limit.index, CLAUSES[limit.index].values.index(limit.value)
        return own_rank(self.seat, clause, ranks[clause]) < own_rank(self.seat, clause, least)

    def fit(self, ranks: Any) -> Any:
        """How well a contract bears out what the side has called high and low."""
        fit = 0 * ranks[0]
        for act in self.claims.values():
            if weight := {"high": 2, "low": -1}.get(act.kind):
                lean = 2 * own_rank(self.seat, act.index, ranks[act.index]) - TOP_RANKS[act.index]
                fit = fit + weight * (1 * (lean > 0) - (lean < 0))
        return fit


class Memory:
    """What `opponent` would hold in mind in a seat, whatever its brief and temper."""

    def __init__(self, seat: int) -> None:
        self.seat, self.margin, self.is_sore, self.distrust = seat, MARGIN, False, 0
        self.word = Word(1 - seat)
        self.renew()

    def renew(self) -> None:
        self.was_pressed, self.word = self.word.is_final, Word(1 - self.seat)
        self.distrust = max(0, self.distrust - 1)
        self.offer: Contract | None = None
        self.untold, self.traded_for = [*TOPICS], set[int]()
        self.concessions = self.replies = 0

    def feel(self, acts: tuple[Act, ...]) -> None:
        """Its feelings change only when it says so."""
        for act in acts:
            self.margin += {"sore": SORENESS, "pleased": -GOODWILL}.get(act.kind, 0)
            self.is_sore |= act.kind == "sore"
            self.distrust = 2 if act.kind == "doubt" else self.distrust

    def spoke(self, offer: Contract | None, acts: tuple[Act, ...]) -> None:
        self.concessions += self.offer is not None and offer not in (None, self.offer)
        self.offer = offer or self.offer
        for act in acts:
            self.replies += act.kind in ("yes", "no")
            if act.kind == "yes" and self.word.trade:
                self.traded_for.add(self.word.trade.other_index)
            if (topic := topic_of(act)) in self.untold:
                self.untold.remove(topic)

    def demand(self, fit: Any, is_final: bool, turns_left: Any, is_shark: Any) -> Any:
        """The least gain that it will sign for. All but `is_final` may be arrays."""
        demand = self.margin + SLOPE * np.maximum(0, turns_left - WINDOW)
        if self.distrust:
            return np.maximum(0, demand + DISTRUST + 0 * fit * is_shark)
        if is_final:
            demand = demand + np.where(is_shark, ULTIMATUM[1] * (not self.is_sore), ULTIMATUM[0])
        return np.maximum(0, demand + np.where(is_shark, FIT_POINTS[1], FIT_POINTS[0]) * fit)

    def readiness(self, is_shark: bool) -> list[float]:
        """By clause and apart from `EASE`: how apt it is to give way next."""
        assert self.offer
        claims = [] if self.distrust else self.word.claims.values()
        odds = [float(own_rank(self.seat, c, rank) > 0) for c, rank in enumerate(self.offer)]
        wanted = set() if self.distrust else {*self.traded_for}
        for act in claims:
            if act.kind in ("high", "pair"):
                wanted |= {act.index, act.other_index if act.other else act.index}
            elif act.kind == "same":
                odds[act.index] = 0
            elif act.kind == "limit" and self.word.passes_limit(self.offer):
                odds[act.index] *= COURTESY
        return [each * STEERING[is_shark] ** (c in wanted) for c, each in enumerate(odds)]

    def conceded(self, clause: int) -> Contract:
        """Its offer, with about a third of one clause's scale given up."""
        assert self.offer
        rank = own_rank(self.seat, clause, self.offer[clause])
        rank = own_rank(self.seat, clause, max(0, rank - (TOP_RANKS[clause] + 2) // 3))
        return (*self.offer[:clause], rank, *self.offer[clause + 1 :])

    def is_at_limit(self, clause: int) -> bool:
        """Whether one more concession would break a dealbreaker, if this clause had it."""
        return own_rank(self.seat, clause, self.conceded(clause)[clause]) < TOP_RANKS[clause] // 2

    def chance_of_telling(self, is_shark: bool) -> float:
        if self.distrust or not self.untold:
            return 0.0
        return RECIPROCATES[is_shark] if self.word.has_disclosed else VOLUNTEERS


class Follower:
    """One side of one episode. It learns only from the view, so it can join at any turn."""

    def __init__(self, memory_seat: int) -> None:
        self.memory = Memory(memory_seat)
        self._renewals = self._remarks = 0

    def catch_up(self, view: DialogueView) -> None:
        for renewal in view.past[self._renewals : view.renewal - 1]:
            self._read(renewal.minutes.meaning)
            self._renewals, self._remarks = self._renewals + 1, 0
            self.renew()
        self._read(view.history)

    def _read(self, remarks: tuple[Remark, ...]) -> None:
        for index in range(self._remarks, len(remarks)):
            remark, turn = remarks[index], index // 2 + 1
            if remark.role == ROLES[self.memory.seat]:
                self.notice(remark, meaning(remark), turn)
            else:
                self.memory.word.add(remark, turn)
        self._remarks = len(remarks)

    def notice(self, remark: Remark, acts: tuple[Act, ...], turn: int) -> None:
        """Take in a move of the seat whose memory this keeps."""
        self.memory.feel(acts)
        self.memory.spoke(remark.offer, acts)

    def renew(self) -> None:
        self.memory.renew()


class Counterpart(Follower):
    def __init__(self, view: DialogueView, stream: Stream) -> None:
        super().__init__(view.mandate.seat)
        self.stream = stream

    def move(self, view: DialogueView) -> Bargain:
        self.catch_up(view)
        own, temper, word = view.mandate, view.temper, self.memory.word
        assert temper
        acts, memory = self._feelings(view, temper), copy(self.memory)
        memory.feel(tuple(acts))
        if word.offer:
            gain, turns_left = own.gain(word.offer), temper.deadline - view.turn
            demand = memory.demand(word.fit(word.offer), word.is_final, turns_left, temper.is_shark)
            if gain >= demand or (memory.offer and gain >= own.gain(memory.offer)):
                return Accept(acts=tuple(acts))
        if view.turn >= temper.deadline:
            return WalkAway(acts=tuple(acts))
        draw = self.stream.random()
        for tone, chances in TONES.items():
            if 0 <= draw < chances[temper.is_shark]:
                acts.append(said(tone))
            draw -= chances[temper.is_shark]
        if word.has_moved and view.turn >= notice(view.max_turns) and self.stream.random() < REACTS:
            acts.append(said("near" if gain >= demand - NEAR else "far"))
        acts += self._talk(view, temper, memory)
        return Offer(terms_of(self._offer(own, temper, memory)), acts=tuple(acts))

    def _feelings(self, view: DialogueView, temper: Temper) -> list[Act]:
        memory, word, acts = self.memory, self.memory.word, []
        if view.turn == 1 and view.past and (last := view.past[-1]).deal:
            was_pressed = memory.was_pressed and last.minutes.meaning[-1].role == view.role
            if was_pressed or last.gain < SQUEEZED_BELOW:
                acts.append(said("sore"))
            elif last.gain >= PLEASED_FROM and not temper.is_shark:
                acts.append(said("pleased"))
        is_belied = word.is_broken or (word.offer and word.fit(word.offer) <= -temper.wariness)
        return [*acts, said("doubt")] if is_belied and memory.distrust < 2 else acts

    def _talk(self, view: DialogueView, temper: Temper, memory: Memory) -> list[Act]:
        parts = tuple(SHOWN[temper.story][part] for part in view.mandate.parts)
        worths, acts = [USUAL_WORTHS[part] for part in parts], []
        if (trade := memory.word.trade) and memory.replies < MOST_REPLIES and not memory.distrust:
            acts.append(said("yes" if worths[trade.index] > worths[trade.other_index] else "no"))
        if self.stream.random() < memory.chance_of_telling(temper.is_shark):
            topic = self.stream.choice(memory.untold)
            if topic == "trade":
                give, get = sorted(self.stream.sample(range(COUNT), 2), key=worths.__getitem__)
                acts.append(said("trade", CLAUSE_NAMES[give], CLAUSE_NAMES[get]))
            elif topic != "same" or not temper.is_shark:
                acts.append(claim(memory.seat, parts, topic))
            if acts and topic_of(acts[-1]) and self.stream.random() < EARNEST[temper.is_bluffer]:
                acts.append(said("earnest"))
        if view.turn == notice(view.max_turns):
            told = deadline_told(temper.deadline, temper.is_bluffer, view.max_turns)
            acts.append(said("leave", None, None, told))
        return acts

    def _offer(self, own: m.Mandate, temper: Temper, memory: Memory) -> Contract:
        if memory.offer is None:
            return m.standard_paper(own.seat)
        may_move = memory.concessions < MOST_CONCESSIONS
        if may_move and self.stream.random() < CONCESSION_CHANCES[memory.word.has_moved]:
            odds = [
                e * EASE[p]
                for e, p in zip(memory.readiness(temper.is_shark), own.parts, strict=True)
            ]
            limited = own.parts.index(m.LIMITED)
            odds[limited] *= not memory.is_at_limit(limited)
            draw = self.stream.random() * sum(odds)
            for clause, each in enumerate(odds):
                if (draw := draw - each) < 0:
                    offer = memory.conceded(clause)
                    return offer if own.gain(offer) >= max(0, memory.margin) else memory.offer
        return memory.offer
