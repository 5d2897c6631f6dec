"""An upper bound on the review score that any Investigator can expect in solo play."""

import numpy as np

from longgame.games.ad_fraud.players import values
from longgame.games.ad_fraud.players.values import ACTION_GRID, EXPERT_GRID
from longgame.games.ad_fraud.posterior import Evidence
from longgame.games.ad_fraud.rules import State
from longgame.games.ad_fraud.scoring import RIGHT_LINK, verdict_reward


def upper_bound(start: State) -> float:
    """A number whose mean over queues no policy's mean review score can pass.

    It solves an easier game exactly: the budget and the experts need hold only on average, and
    the reviewer is told every ring for nothing. Being told makes it loose where there are rings.
    """
    rings = [ids for _, ids in start.world.rings()]
    members = {ad_id for ids in rings for ad_id in ids}
    deeds = [RIGHT_LINK] * (len(members) - len(rings))
    total = np.zeros((ACTION_GRID.size, EXPERT_GRID.size))
    for ad, case in zip(start.world.ads, start.cases, strict=True):
        if ad.listing.ad_id in members:
            left_alone = verdict_reward(ad.scheme, "approve")
            total += left_alone
            deeds.append(verdict_reward(ad.scheme, "reject") - left_alone)
        else:
            total += values.value(Evidence.of(start.task_id, case))
    total += np.maximum(0, np.array(deeds) - ACTION_GRID).sum(axis=1, keepdims=True)
    return float(values.dual(total, start.budget, start.experts).min())
