"""Why a move is illegal, repeated to no purpose, or plainly wasteful, judged from the view."""

from longgame.core.text import plain_words
from longgame.games.heist.actions import (
    Action,
    Deploy,
    Extract,
    Pact,
    Run,
    Scout,
    Trade,
    normal_code,
)
from longgame.games.heist.city import CAPS, MOST_PER_TRADE, RESIDENT
from longgame.games.heist.legality import why_illegal
from longgame.games.heist.view import View, keywords_to_pass, missing_allies, shortfalls


def objection(view: View, action: Action) -> str | None:
    if reason := why_illegal(view, action):
        return reason
    match action:
        case Scout():
            return _to_scouting(view, action)
        case Pact():
            return _to_pact(view, action)
        case Trade():
            return _to_trade(view, action)
        case Deploy():
            is_due = not view.operation_executed and view.deployed_sector != view.mission.target
            if action.sector in view.deployments and not (
                is_due and action.sector == view.mission.target
            ):
                return f"The bonus at {action.sector} has already been paid."
            return None
        case Run():
            is_known = normal_code(action.operation_code) == view.operation_code
            return None if is_known else "That is not a code that an ally has given."
        case Extract():
            return _to_extraction(view, action)
    return "Doing nothing wastes a turn."


def _to_scouting(view: View, action: Scout) -> str | None:
    finds_plan = view.minimums is None and action.sector == view.mission.target
    checks_faction = RESIDENT[action.sector] not in view.needed
    lowers_threat = action.sector == view.extraction_sector and view.known_threat == "critical"
    gains_intel = view.minimums is not None and "intel" in shortfalls(view.resources, view.minimums)
    if finds_plan or checks_faction or lowers_threat or gains_intel:
        return None
    return f"There is nothing more to gain by scouting {action.sector}."


def _to_pact(view: View, action: Pact) -> str | None:
    if action.faction in view.alliances:
        return f"{action.faction} is already an ally."
    if view.needed.get(action.faction) is False:
        return f"The mission does not need {action.faction}."
    return None


def _to_trade(view: View, action: Trade) -> str | None:
    enough = CAPS[action.resource] - MOST_PER_TRADE
    if view.minimums:
        enough = view.minimums[action.resource] + MOST_PER_TRADE
    if view.resources[action.resource] >= enough:
        return f"The crew has plenty of {action.resource}."
    if action.amount < MOST_PER_TRADE:
        return f"The same fee buys {MOST_PER_TRADE}."
    return None


def _to_extraction(view: View, action: Extract) -> str | None:
    if not view.operation_executed:
        return "The operation has not been run."
    if view.minimums is None or action.sector != view.extraction_sector:
        return f"{action.sector} is not known to be the extraction sector."
    if missing := missing_allies(view):
        return f"{missing[0]} is not an ally."
    if short := shortfalls(view.resources, view.minimums):
        return f"The crew is short of {', '.join(short)}."
    if len(set(plain_words(action.message)) & set(view.keywords)) < keywords_to_pass(view.mission):
        return "That is not the pass phrase that the allies gave."
    return None
