"""The Bayes reviewer, and a bound on what any Investigator can score in solo play.

Where the budget covers every check and verdict and there is no expert, as in `triage`, ads do not
compete, so the reviewer is exact and the bound is its own expected score. Elsewhere it is an
approximation.
"""

import numpy as np

from longgame.core import Stream
from longgame.games.ad_fraud.actions import Action
from longgame.games.ad_fraud.model import RING
from longgame.games.ad_fraud.players import values
from longgame.games.ad_fraud.players.lookahead import Prices, lone_outlook
from longgame.games.ad_fraud.players.reviewer import PRICES, Plan
from longgame.games.ad_fraud.players.values import ACTION_PRICES, EXPERT_PRICES
from longgame.games.ad_fraud.posterior import Evidence
from longgame.games.ad_fraud.rules import State
from longgame.games.ad_fraud.scoring import RIGHT_LINK, verdict_reward
from longgame.games.ad_fraud.tasks import ACTIONS_PER_ARRIVAL, TASKS
from longgame.games.ad_fraud.view import Review


def bayes(view: Review, stream: Stream) -> Action:
    """Like `reference`, but each ad's checks are planned to their end, and not one at a time."""
    waiting = {i: Evidence.of(view.task_id, c) for i, c in enumerate(view.cases) if not c.verdict}
    action, expert = _price_cell(view, list(waiting.values()))
    plan = Plan(view, Prices(ACTION_PRICES[action], EXPERT_PRICES[expert]))
    for index, evidence in waiting.items():
        if tools := values.open_tools(evidence):
            # What planning adds for an ad outside any ring, weighted by the chance that it is one.
            planned = values.check_gains(evidence)[:, action, expert] + plan.prices.action
            added = planned - lone_outlook(evidence, plan.prices).gains[0, tools]
            plan.gains[index, tools] += (1 - plan.chances[index, RING]) * added
    return plan.choose(stream)


def _price_cell(view: Review, waiting: list[Evidence]) -> tuple[int, int]:
    """The prices at which the waiting ads would, on average, use up just what is left."""
    task = TASKS[view.task_id]
    if task.ring_chance or not waiting:
        usual = PRICES[view.task_id]
        action = int(abs(ACTION_PRICES - usual.action).argmin())
        return action, int(abs(EXPERT_PRICES - usual.expert).argmin()) if view.experts else -1
    budget = view.budget - (view.rounds - view.round) * task.arrivals * ACTIONS_PER_ARRIVAL
    bounds = values.dual(np.sum([values.value(each) for each in waiting], 0), budget, view.experts)
    action, expert = divmod(int(bounds.round(9).argmin()), len(EXPERT_PRICES))
    return action, expert if view.experts else -1


def upper_bound(start: State) -> float:
    """A number whose mean over solo queues no policy's mean review score can pass.

    It relaxes the game twice. The budget and the experts need hold only on average, and the
    reviewer is told every ring for nothing. Being told makes it loose where there are rings.
    """
    rings = [ids for _, ids in start.world.rings()]
    members = {ad_id for ids in rings for ad_id in ids}
    deeds = [RIGHT_LINK] * (len(members) - len(rings))
    total = np.zeros((len(ACTION_PRICES), len(EXPERT_PRICES)))
    for ad, case in zip(start.world.ads, start.cases, strict=True):
        if ad.listing.ad_id in members:
            left_alone = verdict_reward(ad.scheme, "approve")
            total += left_alone
            deeds.append(verdict_reward(ad.scheme, "reject") - left_alone)
        else:
            total += values.value(Evidence.of(start.task_id, case))
    total += np.maximum(0, np.array(deeds) - ACTION_PRICES[:, None]).sum(axis=1, keepdims=True)
    return float(values.dual(total, start.budget, start.experts).min())
