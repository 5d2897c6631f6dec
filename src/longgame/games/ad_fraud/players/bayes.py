"""The Bayes reviewer, whose mean review score is a grader score of 1.

Where the budget covers every check and verdict and there is no expert, as in `triage`, ads do not
compete, and it is exact. Elsewhere it is an approximation, and `bound` says how good.
"""

import numpy as np

from longgame.core import Stream
from longgame.games.ad_fraud.actions import Action
from longgame.games.ad_fraud.players import values
from longgame.games.ad_fraud.players.reviewer import PRICES, Plan
from longgame.games.ad_fraud.players.values import ACTION_PRICES, EXPERT_PRICES, Prices
from longgame.games.ad_fraud.posterior import Evidence
from longgame.games.ad_fraud.tasks import ACTIONS_PER_ARRIVAL, TASKS
from longgame.games.ad_fraud.view import Review


def bayes(view: Review, stream: Stream) -> Action:
    """Like `reference`, but every ad's checks are planned to their end, and not one at a time."""
    plan = Plan(view, _prices(view))
    plan.deepen(plan.open)
    return plan.choose(stream)


def _prices(view: Review) -> Prices:
    """Those at which the waiting ads would, on average, use up just what is left."""
    task = TASKS[view.task_id]
    waiting = [Evidence.of(view.task_id, case) for case in view.cases if not case.verdict]
    if task.ring_chance or not waiting:
        return PRICES[view.task_id]
    budget = view.budget - (view.rounds - view.round) * task.arrivals * ACTIONS_PER_ARRIVAL
    bounds = values.dual(np.sum([values.value(each) for each in waiting], 0), budget, view.experts)
    action, expert = divmod(int(bounds.round(9).argmin()), len(EXPERT_PRICES))
    return Prices(ACTION_PRICES[action], EXPERT_PRICES[expert])
