"""The listed moves, and why a move is illegal or plainly wasteful, both from the view alone."""

from functools import lru_cache

from longgame.core import IllegalMoveError
from longgame.games.negotiation import rules
from longgame.games.negotiation.actions import Accept, Action, Ask, Offer, Ruling, WalkAway
from longgame.games.negotiation.briefs import FULL_POINTS, Brief, Side
from longgame.games.negotiation.clauses import CLAUSE_NAMES, Terms, contract_of
from longgame.games.negotiation.players.offers import concede, plain_offer
from longgame.games.negotiation.tribunal import verdict_for
from longgame.games.negotiation.view import Case, View

LISTED_LEVELS = 10

_LEVELS = [step / LISTED_LEVELS for step in range(LISTED_LEVELS, -1, -1)]
_QUESTIONS = tuple(map(Ask, CLAUSE_NAMES))
_ACCEPT, _WALK_AWAY = Accept(), WalkAway()


def sample_moves(view: View | Case) -> list[Action]:
    """Every move but offers, the probe, and offers from the side's best contract to its worst."""
    if isinstance(view, Case):
        return [Ruling(level, verdict_for(level)) for level in _LEVELS if view.deal]
    if view.ending:
        return []
    offers = _concessions(view.brief)
    probe = [] if view.probe_offer in offers else [Offer(view.probe_offer)]
    endings: list[Action] = [_ACCEPT, _WALK_AWAY] if view.standing_offer else [_WALK_AWAY]
    return [*offers.values(), *probe, *_QUESTIONS[: len(view.clauses)], *endings]


@lru_cache(maxsize=2048)
def _concessions(brief: Brief) -> dict[Terms, Offer]:
    side, equal = Side.of(brief), [1.0] * len(brief.weights)
    contracts = dict.fromkeys(concede(side, level * FULL_POINTS, equal) for level in _LEVELS)
    return {offer.terms: offer for offer in map(plain_offer, contracts)}


def objection(view: View | Case, action: Action) -> str | None:
    if isinstance(view, Case):
        return None if isinstance(action, Ruling) else "A judge can only rule."
    count, standing = len(view.clauses), view.standing_offer
    try:
        rules.check(action, count, bool(standing), bool(view.asked_about))
    except IllegalMoveError as error:
        return str(error)
    side = Side.of(view.brief)
    on_table = contract_of(standing, count) if standing else None
    if on_table and not side.can_sign(on_table):
        on_table = None
    if isinstance(action, Accept):
        return None if on_table else "The standing offer breaks your own limits."
    if on_table and (view.is_last_word or isinstance(action, WalkAway)):
        return "That throws away a standing offer that is within your limits."
    if isinstance(action, Offer):
        offered = contract_of(action.terms, count)
        if not side.can_sign(offered):
            return "That offer breaks your own limits."
        if on_table and side.points(offered) < side.points(on_table):
            return "That asks for less than the standing offer already gives you."
    if isinstance(action, Ask) and any(
        e.role == view.role and e.clause == action.clause for e in view.history
    ):
        return f"You have already asked about {action.clause}."
    return None
