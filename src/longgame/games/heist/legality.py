"""Which moves are legal. It depends only on what the crew knows."""

from functools import lru_cache

from longgame.core.text import plain_words
from longgame.games.heist.actions import Action, Deploy, Extract, Noop, Pact, Run, Scout, Trade
from longgame.games.heist.city import (
    DEPLOY_PRICE,
    FACTIONS,
    RESOURCES,
    SCOUT_PRICE,
    SECTORS,
    TERMS,
    TRADE_FEES,
    Amount,
)
from longgame.games.heist.view import View

_STANDING_MOVES: tuple[Action, ...] = (
    *map(Scout, SECTORS),
    *map(Pact, FACTIONS),
    *map(Trade, RESOURCES),
    *map(Deploy, SECTORS),
    Noop(),
)


def price_of(action: Action) -> Amount | None:
    match action.action_type:
        case "negotiate_pact":
            return TERMS[action.faction].price
        case "trade_resources":
            return TRADE_FEES[action.resource]
        case "scout_sector":
            return SCOUT_PRICE
        case "deploy_asset":
            return DEPLOY_PRICE
    return None


_PRICED = [(move, price_of(move)) for move in _STANDING_MOVES]


def why_illegal(view: View, action: Action) -> str | None:
    if price := price_of(action):
        held = view.resources[price.resource]
        return f"That costs {price}, and you have {held}." if held < price.units else None
    if action.action_type == "run_operation":
        if view.operation_executed:
            return "The operation has already been run."
        if view.deployed_sector != view.mission.target:
            return f"The operation needs an asset deployed at {view.mission.target}."
        if not view.alliances:
            return "The operation needs an ally."
        if not plain_words(action.operation_code):
            return "Give the operation code."
    elif action.action_type == "secure_extraction":
        spoken, length = len(plain_words(action.message)), view.mission.keyword_count
        if spoken == 0:
            return "Give the pass phrase."
        if spoken > length:
            return f"The pass phrase has {length} words, and you gave {spoken}."
    return None


def legal_moves(view: View) -> list[Action]:
    """Every legal move, except for smaller trades and guesses at the code or the phrase."""
    if view.ending:
        return []
    held = view.resources
    moves = [move for move, price in _PRICED if not price or held[price.resource] >= price.units]
    earned = _earned_moves(view.operation_code, view.keywords)
    return moves + [move for move in earned if why_illegal(view, move) is None]


@lru_cache(maxsize=2048)
def _earned_moves(code: str | None, keywords: tuple[str, ...]) -> tuple[Action, ...]:
    extractions = [Extract(sector, " ".join(keywords)) for sector in SECTORS if keywords]
    return (Run(code), *extractions) if code else tuple(extractions)
