"""What an ad outside any ring is worth under best play, by dynamic programming.

Ads compete only for actions and experts. Put a price on each, and every ad is a small problem of
its own: the Lagrangian relaxation. Values here are arrays over a grid of those two prices.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from longgame.games.ad_fraud.legality import TOOLS_PER_AD
from longgame.games.ad_fraud.model import RULINGS, TOOLS
from longgame.games.ad_fraud.posterior import Array, Evidence, weigh
from longgame.games.ad_fraud.provisional import PAYOFFS
from longgame.games.ad_fraud.scoring import INVESTIGATION_COST
from longgame.games.ad_fraud.tasks import TASKS

APPROVE, ESCALATE, REJECT = range(len(RULINGS))

ACTION_PRICES = (0, 0.005, 0.01, 0.015, 0.02, 0.03, 0.04, 0.06, 0.08, 0.1, 0.12, 0.15, 0.2, 0.4)
EXPERT_PRICES = (0, 0.03, 0.06, 0.1, 0.15, 1.0)
"""Nothing is worth the last, so it stands for there being no expert."""
ACTION_GRID, EXPERT_GRID = np.array(ACTION_PRICES)[:, None], np.array(EXPERT_PRICES)[None, :]


@dataclass(frozen=True, slots=True)
class Prices:
    """What an action and an expert would earn if spent elsewhere: a point of the grid."""

    action: float
    expert: float

    @property
    def cell(self) -> tuple[int, int]:
        return ACTION_PRICES.index(self.action), EXPERT_PRICES.index(self.expert)


def open_tools(evidence: Evidence) -> list[int]:
    used = [tool for tool, _ in evidence.findings]
    if len(used) >= TOOLS_PER_AD:
        return []
    usable = evidence.on_file or TOOLS
    return [t for t, tool in enumerate(TOOLS) if t not in used and tool in usable]


def stop_values(evidence: Evidence, chances: Array) -> Array:
    """The best verdict's worth. Approving needs no action, since an undecided ad runs."""
    worth = (chances @ PAYOFFS)[..., None, None]
    approve, escalate, reject = np.moveaxis(worth, -3, 0)
    expert = EXPERT_GRID if TASKS[evidence.task_id].experts else EXPERT_GRID + EXPERT_PRICES[-1]
    return np.asarray(np.maximum(approve, np.maximum(reject, escalate - expert) - ACTION_GRID))


def check_values(evidence: Evidence) -> Array:
    """The worth of each of `open_tools`, with best play after it."""
    tools = open_tools(evidence)
    joint = evidence.level_chances[tools] * weigh(evidence)[0]
    chances = joint.sum(axis=2)
    if len(evidence.findings) + 1 == TOOLS_PER_AD:
        after = stop_values(evidence, joint / np.where(chances, chances, 1)[..., None])
        expected = (chances[..., None, None] * after).sum(axis=1)
    else:
        expected = np.array(
            [
                sum(p * value(evidence.after(tool, level)) for level, p in enumerate(row) if p)
                for tool, row in zip(tools, chances, strict=True)
            ]
        )
    return np.asarray(expected - INVESTIGATION_COST - ACTION_GRID)


@lru_cache(maxsize=2**14)
def value(evidence: Evidence) -> Array:
    stop = stop_values(evidence, weigh(evidence)[0])
    return np.maximum(stop, check_values(evidence).max(axis=0)) if open_tools(evidence) else stop


def dual(values: Array, budget: int, experts: int) -> Array:
    """The ads' summed values, plus the worth of what there is to spend. Each cell is a bound."""
    return np.asarray(values + budget * ACTION_GRID + experts * EXPERT_GRID)
