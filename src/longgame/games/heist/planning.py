"""The fewest moves that bring every resource up to its minimum."""

from functools import lru_cache
from itertools import compress, product

from longgame.games.heist.actions import Action, Deploy, Scout, Trade
from longgame.games.heist.city import (
    DEPLOY_BONUSES,
    DEPLOY_PRICE,
    MOST_PER_TRADE,
    RESOURCES,
    SCOUT_INTEL,
    SCOUT_PRICE,
    SECTORS,
    TRADE_FEES,
    Amount,
    Sector,
    Stock,
)
from longgame.games.heist.view import View


def plan_top_up(view: View, minimums: Stock) -> tuple[Action, ...]:
    """Trades, with an unpaid bonus or a scout wherever that saves a turn. Empty if none is due."""
    spare = tuple(view.resources[resource] - minimums[resource] for resource in RESOURCES)
    return _shortest_plan(spare, frozenset(view.deployments), view.mission.target)


@lru_cache(maxsize=8192)
def _shortest_plan(
    spare: tuple[int, ...], deployments: frozenset[Sector], target: Sector
) -> tuple[Action, ...]:
    extras: list[tuple[Action, Amount, Amount]] = [
        (Scout(target), SCOUT_PRICE, Amount("intel", SCOUT_INTEL)),
        *((Deploy(s), DEPLOY_PRICE, DEPLOY_BONUSES[s]) for s in SECTORS if s not in deployments),
    ]
    plans = []
    for used in product((False, True), repeat=len(extras)):
        left, plan = dict(zip(RESOURCES, spare, strict=True)), []
        for action, price, gain in compress(extras, used):
            left[price.resource] -= price.units
            left[gain.resource] += gain.units
            plan.append(action)
        plans.append(plan + _trades(left))
    shortest = min(plans, key=len)
    return tuple(shortest)


def _trades(spare: Stock) -> list[Action]:
    trades: list[Action] = []
    while min(spare.values()) < 0:
        resource = min(spare, key=spare.__getitem__)
        spare[TRADE_FEES[resource].resource] -= TRADE_FEES[resource].units
        spare[resource] += MOST_PER_TRADE
        trades.append(Trade(resource))
    return trades
