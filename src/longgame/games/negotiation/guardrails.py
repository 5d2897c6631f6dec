"""The listed moves, and why a move is illegal or plainly wasteful, both from the view alone."""

from longgame.core import IllegalMoveError
from longgame.games.negotiation import rules
from longgame.games.negotiation.actions import Accept, Action, Ask, Offer, Ruling, WalkAway
from longgame.games.negotiation.briefs import FULL_POINTS, Side
from longgame.games.negotiation.clauses import contract_of, terms_of
from longgame.games.negotiation.players.offers import concede
from longgame.games.negotiation.tribunal import verdict_for
from longgame.games.negotiation.view import Case, View

LISTED_LEVELS = 10


def sample_moves(view: View | Case) -> list[Action]:
    """Every move but offers, the probe, and offers from the side's best contract to its worst."""
    levels = [step / LISTED_LEVELS for step in range(LISTED_LEVELS, -1, -1)]
    if isinstance(view, Case):
        return [Ruling(level, verdict_for(level)) for level in levels if view.deal]
    if view.ending:
        return []
    side = Side.of(view.brief)
    equal = [1.0] * len(view.clauses)
    contracts = (concede(side, level * FULL_POINTS, equal) for level in levels)
    offers = dict.fromkeys([*map(terms_of, contracts), view.probe_offer])
    moves: list[Action] = [*map(Offer, offers), *(Ask(clause.name) for clause in view.clauses)]
    return [*moves, *([Accept()] if view.standing_offer else []), WalkAway()]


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
