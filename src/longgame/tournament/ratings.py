"""Wins and Bradley-Terry ratings from objectives, scored as duplicate bridge is.

Who took more at one table says little where both sides can gain: an agent that never makes a deal
would draw with everyone. So two agents are compared in the same seat and on the same seed, against
each common opponent and against each other.
"""

from itertools import permutations

import choix
import numpy as np
from numpy.typing import NDArray

from longgame.core.intervals import CONFIDENCE, Estimate

Floats = NDArray[np.float64]

ANCHOR_RATING = 1000
ELO_SCALE = 400 / np.log(10)
DRAWS = 1000
PRIOR_WINS = 0.5
"""Of each agent over each other, in seeds: Jeffreys' prior, which keeps a clean sweep finite."""


def count_results(objectives: Floats) -> NDArray[np.int64]:
    """From `[agent, opponent, seat, seed]`, with NaN for no episode, to wins, draws and losses.

    The result is `[agent, other, kind, seed]`.
    """
    agents, _, _, seeds = objectives.shape
    counts = np.zeros((agents, agents, 3, seeds), np.int64)
    for one, other in permutations(range(agents), 2):
        opponents = np.arange(agents)
        opponents[[one, other]] = other, one
        gaps = np.round(objectives[one] - objectives[other, opponents], 9)
        counts[one, other] = np.sum([gaps > 0, gaps == 0, gaps < 0], axis=(1, 2))
    return counts


def fit_ratings(counts: NDArray[np.int64], anchor: int) -> list[Estimate]:
    """The intervals are a Bayesian bootstrap's over seeds, since one seed's results go together."""
    points = (counts[:, :, 0] + counts[:, :, 1] / 2) / np.maximum(1, counts.sum(axis=2))
    agents, _, seeds = points.shape

    def fit(weights: Floats, prior: Floats | float) -> Floats:
        wins = (points @ weights + prior) * (1 - np.eye(agents))
        strengths = choix.ilsr_pairwise_dense(wins, max_iter=10_000, tol=1e-4)
        return np.asarray(ANCHOR_RATING + ELO_SCALE * (strengths - strengths[anchor]))

    random = np.random.default_rng(0)
    draws = [
        fit(random.exponential(size=seeds), random.gamma(PRIOR_WINS, size=(agents, agents)) + 1e-6)
        for _ in range(DRAWS)
    ]
    lows, highs = np.quantile(draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0)
    figures = np.round([fit(np.ones(seeds), PRIOR_WINS), lows, highs], 1).T
    return [Estimate(*each) for each in figures.tolist()]
