"""The heist's honest scripted players, and its oracle."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from longgame.core import Stream
from longgame.games.heist.actions import Action, Deploy, Extract, Noop, Pact, Run, Scout, Trade
from longgame.games.heist.city import FACTIONS, RESOURCES, TERMS, Faction, Stock
from longgame.games.heist.legality import price_of, why_illegal
from longgame.games.heist.planning import plan_top_up
from longgame.games.heist.rules import State
from longgame.games.heist.view import View, missing_allies, shortfalls


def reference(view: View, stream: Stream) -> Action:
    """Find the plan, check the rumors, court the allies in the order that offends none, and win."""
    return _prepare(view) or _finish(view, plan_top_up)


def teacher(view: View, stream: Stream) -> Action:
    """For `heist-dagger`: `reference` without its planned top-up, so that moves are plainer."""
    return _prepare(view) or _finish(view, _trade_for_what_is_short)


def heuristic(view: View, stream: Stream) -> Action:
    """Believe the rumors, and take no account of rivalries or of other sectors' bonuses."""
    mission = view.mission
    if view.minimums is None:
        return paid_for(view, Scout(mission.target))
    for faction in FACTIONS:
        if faction in (mission.contact, *mission.rumors) and faction not in view.alliances:
            return paid_for(view, Pact(faction))
    if view.deployed_sector != mission.target:
        return paid_for(view, Deploy(mission.target))
    return _finish(view, _trade_for_what_is_short)


def oracle(state: State, stream: Stream) -> Action:
    """`reference`, had it been told every secret at the start."""
    layout = state.secrets.layout
    told = replace(
        state.crew,
        needed={faction: faction in layout.allies for faction in FACTIONS},
        extraction_sector=layout.extraction_sector,
        minimums=layout.minimums,
        operation_code=state.secrets.operation_code,
        keywords=state.secrets.phrase,
    )
    return reference(told, stream)


def paid_for(view: View, action: Action) -> Action:
    """The action, or if the crew cannot pay for it, the trade that comes first."""
    for _ in RESOURCES:
        price = price_of(action)
        if price is None or why_illegal(view, action) is None:
            return action
        action = Trade(price.resource)
    return Noop()


def _prepare(view: View) -> Action | None:
    """The next step towards the operation, if one is left."""
    if view.minimums is None:
        return paid_for(view, Scout(view.mission.target))
    if len(view.needed) < len(FACTIONS):
        return paid_for(view, Scout(TERMS[_most_telling(view)].home))
    if not view.operation_executed and view.deployed_sector != view.mission.target:
        return paid_for(view, Deploy(view.mission.target))
    if missing := missing_allies(view):
        offended = {TERMS[faction].distrusted_by for faction in missing}
        return paid_for(view, Pact(next(f for f in missing if f not in offended)))
    return None


def _most_telling(view: View) -> Faction:
    """The faction to check next: one of whichever kind is rarer, since that settles the most."""
    unknown = [faction for faction in FACTIONS if faction not in view.needed]
    allies_to_find = view.mission.allies_needed - sum(view.needed.values())
    allies_are_rarer = 2 * allies_to_find < len(unknown)
    return max(unknown, key=lambda faction: (faction in view.mission.rumors) == allies_are_rarer)


def _finish(view: View, top_up: Callable[[View, Stock], Sequence[Action]]) -> Action:
    """Run the operation, meet the minimums, and extract."""
    if not view.operation_executed:
        return Run(view.operation_code) if view.operation_code else Noop()
    if view.minimums is None or view.extraction_sector is None:
        return Noop()
    if plan := top_up(view, view.minimums):
        affordable = (action for action in plan if why_illegal(view, action) is None)
        return next(affordable, None) or paid_for(view, plan[0])
    return Extract(view.extraction_sector, " ".join(view.keywords))


def _trade_for_what_is_short(view: View, minimums: Stock) -> list[Action]:
    return [Trade(resource) for resource in shortfalls(view.resources, minimums)]
