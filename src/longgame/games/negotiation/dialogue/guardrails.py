"""The listed moves, and why a move is illegal or plainly wasteful. Neither reads what they said."""

from functools import lru_cache

import numpy as np

from longgame.core import IllegalMoveError
from longgame.games.negotiation.actions import Accept, Action, Offer, WalkAway
from longgame.games.negotiation.clauses import CLAUSE_NAMES, contract_of, terms_of
from longgame.games.negotiation.dialogue import rules
from longgame.games.negotiation.dialogue.counterpart import WARINESSES, Word, claim, said
from longgame.games.negotiation.dialogue.mandates import COUNT, Mandate
from longgame.games.negotiation.dialogue.players import options
from longgame.games.negotiation.dialogue.view import DialogueView, Remark

LISTED_OFFERS = 11


def sample_moves(view: DialogueView) -> list[Action]:
    return (
        [] if view.ending else [*_offers(view.mandate), *[Accept()] * view.can_accept, WalkAway()]
    )


@lru_cache(maxsize=256)
def _offers(own: Mandate) -> list[Offer]:
    """From the side's best to its worst: each bare, with one true claim, and as a final offer."""
    contracts, gains = options(own)
    places = np.searchsorted(-gains, -np.linspace(gains[0], gains[-1], LISTED_OFFERS))
    claims = [claim(own.seat, own.parts, t) for t in (*CLAUSE_NAMES, "limit", "pair", "same")]
    acts = [*claims, said("trade", *(CLAUSE_NAMES[own.parts.index(p)] for p in (COUNT - 1, 0)))]
    return [
        Offer(terms_of(tuple(contracts[place].tolist())), acts=spoken)
        for place, act in zip(places, acts, strict=True)
        for spoken in ((), (act,), (said("final"),))
    ]


def objection(view: DialogueView, action: Action) -> str | None:
    try:
        rules.check(action, view.mandate, view.standing)
    except IllegalMoveError as error:
        return str(error)
    is_ending = isinstance(action, WalkAway) or (view.is_last_word and isinstance(action, Offer))
    if is_ending and view.standing_gain and view.can_accept:
        return "That throws away a standing offer that is within your limits."
    if not isinstance(action, Offer):
        return None
    word, offer = Word(view.mandate.seat), contract_of(action.terms, COUNT)
    for index, remark in enumerate(view.history):
        if remark.role == view.role:
            word.add(remark, index // 2 + 1)
    was_broken = word.is_broken
    word.add(Remark(view.role, "offer", action.terms, acts=action.acts), view.turn)
    if not was_broken and (word.is_broken or word.fit(offer) <= -WARINESSES[-1]):
        return "That plainly belies what you have said."
    return None
