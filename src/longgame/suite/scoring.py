"""Scores and their intervals, from episodes.

A task's score is a ratio of paired means: the agent's gain over the floor, to `reference`'s.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from scipy.special import stdtrit

from longgame.core.errors import LostEpisodeError
from longgame.core.intervals import CONFIDENCE, Estimate
from longgame.evaluate.scores import LEAST_FOR_AN_INTERVAL
from longgame.suite.results import Difference, Played, Row, Suite

LEAST_FOR_A_TASK = 10
"""With fewer episodes, a task counts in its game's score, but has none of its own."""
_FIELDS = {"": "adjusted", "_raw": "objectives"}


@dataclass(frozen=True)
class _Gap:
    game: str
    mean: float
    variance: float
    episodes: int


def scored(result: Suite, agents: Sequence[Played]) -> Suite:
    """The result with these agents' rows, and the differences among them."""
    differences = []
    for one, other in permutations(agents, 2):
        gaps = {end: _gaps(result, one, other, field) for end, field in _FIELDS.items()}
        if all(gaps.values()):
            figures = {f"difference{end}": _mean(list(gaps[end].values())) for end in gaps}
            differences.append(Difference(agent=one.agent, other=other.agent, **figures))
    rows = [_row(result, played) for played in agents]
    return result.model_copy(update={"agents": rows, "differences": differences})


def _row(result: Suite, played: Played) -> Row:
    figures: dict[str, Any] = {}
    for end, field in _FIELDS.items():
        gaps, games = _gaps(result, played, result.anchors[0], field), defaultdict(list)
        if not gaps:
            raise LostEpisodeError(
                f"{played.agent} cannot be scored: on the episodes of a task that are left, "
                "reference does not beat the floor. Play those that were lost, or another seed."
            )
        for gap in gaps.values():
            games[gap.game].append(gap)
        figures[f"score{end}"] = _mean(list(gaps.values()))
        figures[f"games{end}"] = {game: _mean(parts) for game, parts in games.items()}
        figures[f"tasks{end}"] = {
            key: _mean([gap]) for key, gap in gaps.items() if gap.episodes >= LEAST_FOR_A_TASK
        }
    return Row(**dict(played) | figures)


def _gaps(result: Suite, one: Played, other: Played, field: str) -> Mapping[str, _Gap]:
    """By task, on the seeds that neither lost. It is empty if those cannot give every task one."""
    gaps = {}
    is_exact = {one.agent, other.agent} <= {anchor.agent for anchor in result.anchors}
    for key, task in result.tasks.items():
        sides = (one, other, *result.anchors)
        values = np.array([getattr(side.episodes[key], field) for side in sides], float)
        own, others, floor, reference = values[:, ~np.isnan(values).any(0)]
        count, unit = len(own), reference - floor
        if count < LEAST_FOR_AN_INTERVAL or unit.mean() <= 0:
            return {}
        mean = (own - others).mean() / unit.mean()
        residuals = (own - others - mean * unit) / unit.mean()
        # A few episodes may all agree by chance, so the variance counts one more that is off by the
        # whole scale, much as Agresti and Coull's does.
        variance = ((residuals**2).sum() + 1) / (count - 1) / count
        gaps[key] = _Gap(task.game, float(mean), 0.0 if is_exact else float(variance), count)
    return gaps


def _mean(gaps: Sequence[_Gap]) -> Estimate:
    """Games count alike, and so do a game's tasks. The degrees of freedom are Satterthwaite's."""
    tasks = Counter(gap.game for gap in gaps)
    shares = np.array([tasks[gap.game] * len(tasks) for gap in gaps])
    mean = 100 * np.average([gap.mean for gap in gaps], weights=1 / shares)
    parts = np.array([gap.variance for gap in gaps]) / shares**2
    spread = (parts**2 / [gap.episodes - 1 for gap in gaps]).sum()
    freedom = parts.sum() ** 2 / spread if spread else 1
    reach = 100 * stdtrit(freedom, (1 + CONFIDENCE) / 2) * parts.sum() ** 0.5
    return Estimate(*(round(float(value), 3) for value in (mean, mean - reach, mean + reach)))
