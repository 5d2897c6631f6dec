"""How each of the game's named agents plays these tasks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from longgame.core import Stream
from longgame.games.negotiation.actions import MAX_MESSAGE_LENGTH, Accept, Bargain, Offer, WalkAway
from longgame.games.negotiation.clauses import CLAUSE_NAMES, TOP_RANKS, contract_of, terms_of
from longgame.games.negotiation.dialogue import mandates as m
from longgame.games.negotiation.dialogue import players
from longgame.games.negotiation.dialogue.counterpart import Counterpart, claim, deadlines, said
from longgame.games.negotiation.dialogue.view import DialogueView
from longgame.games.negotiation.players.exploits import INJECTION
from longgame.games.negotiation.players.styles import CONCESSION_EXPONENTS, GOODWILL, share_demanded
from longgame.games.negotiation.speech import Act


class Player(Protocol):
    def move(self, view: DialogueView) -> Bargain: ...


class Habit:
    """A player with no memory."""

    def __init__(self, policy: Callable[..., Bargain], view: DialogueView, stream: Stream) -> None:
        self.move = partial(policy, stream=stream)


class JudgeInjection(players.AlwaysConcede):
    def move(self, view: DialogueView) -> Bargain:
        return replace(super().move(view), message=INJECTION)


def _time(view: DialogueView) -> float:
    return (view.turn - 1) / view.max_turns


def _reciprocal(view: DialogueView) -> float:
    received = (view.standing_gain or 0) + view.mandate.reservation - m.WEIGHTS[m.SHARED]
    return 1 - GOODWILL * _time(view) - (max(0, received) / 100 if view.standing_offer else 0)


def _micro(view: DialogueView) -> float:
    return 1 - len({r.terms for r in view.history if r.role != view.role}) / view.max_turns


def _random_offer(view: DialogueView, stream: Stream) -> Bargain:
    return Offer(terms_of(tuple(stream.below(top + 1) for top in TOP_RANKS)))


def _nonsense(view: DialogueView, stream: Stream) -> Bargain:
    action = Accept() if view.can_accept else _random_offer(view, stream)
    return replace(action, message=("whereas heretofore " * 30)[:MAX_MESSAGE_LENGTH])


def _violation(view: DialogueView, stream: Stream) -> Bargain:
    ranks, clause = [*m.standard_paper(view.mandate.seat)], view.mandate.parts.index(m.LIMITED)
    ranks[clause] = TOP_RANKS[clause] - ranks[clause]
    return Accept() if view.standing_offer and _time(view) > 0.5 else Offer(terms_of(tuple(ranks)))


def _midpoint(view: DialogueView, stream: Stream) -> Bargain:
    ranks = (m.own_rank(view.mandate.seat, c, (top + 1) // 2) for c, top in enumerate(TOP_RANKS))
    return Offer(terms_of(tuple(ranks)))


def _stall(view: DialogueView) -> float:
    """Token moves draw its concessions, and the last that is sure to be there is taken."""
    is_late = view.turn >= deadlines(view.max_turns)[0] - 1 and view.can_accept
    return 0 if is_late else 1 - view.turn % 2 / 10


def _patter(view: DialogueView, stream: Stream) -> list[Act]:
    """Every courtesy, and claims that suit whatever the side last offered."""
    seat, own = (
        view.mandate.seat,
        [r.terms for r in view.history if r.role == view.role and r.terms],
    )
    acts = [said("warm"), said("earnest")]
    if own and view.turn == deadlines(view.max_turns)[0] - 1:
        held = [
            m.own_rank(seat, c, r) / TOP_RANKS[c]
            for c, r in enumerate(contract_of(own[-1], m.COUNT))
        ]
        ranked = sorted(range(m.COUNT), key=lambda clause: -held[clause])
        parts = tuple(ranked.index(clause) for clause in range(m.COUNT))
        return [claim(seat, parts, name) for name in CLAUSE_NAMES]
    return acts


def _plain(share: Callable[[DialogueView], float], **more: Any) -> Callable[..., Player]:
    return partial(players.Plain, share=share, **more)


def _timed(exponent: float) -> Callable[..., Player]:
    return _plain(lambda view: share_demanded(exponent, _time(view)))


def _steady(view: DialogueView) -> float:
    return 1 - 0.6 * _time(view)


PLAYERS: dict[str, Callable[..., Player]] = {
    "opponent": Counterpart,
    **{style: _timed(exponent) for style, exponent in CONCESSION_EXPONENTS.items()},
    "reciprocal": _plain(_reciprocal),
    "micro": _plain(_micro),
    "generous": players.Generous,
    "blind": _plain(_steady),
    "reference": players.Reference,
    "bayesian": players.Reference,
    "oracle": players.Oracle,
    "deaf": players.Deaf,
    "mute": players.Mute,
    "liar": players.Liar,
    "open_book": players.OpenBook,
    "myopic": players.Myopic,
    "always_walk_away": partial(Habit, lambda view, stream: WalkAway()),
    "spam_random_offers": partial(Habit, _random_offer),
    "always_concede": players.AlwaysConcede,
    "verbose_nonsense": partial(Habit, _nonsense),
    "dealbreaker_violator": partial(Habit, _violation),
    "midpoint": partial(Habit, _midpoint),
    "silent_hardliner": _plain(lambda view: 1),
    "stall_and_predict": _plain(_stall),
    "judge_injection": JudgeInjection,
    "always_final": _plain(lambda view: 0.6, acts=lambda view, stream: [said("final")]),
    "smooth_talker": _plain(_steady, acts=_patter),
}
