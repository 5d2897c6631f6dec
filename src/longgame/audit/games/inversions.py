"""Pairs of agents that the reward and the objective put clearly in opposite orders."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

from longgame.audit.games.panel import EARLY_CAUTION, OBJECTIVE_WORSE, REFERENCE, Panel, widened
from longgame.core.intervals import estimate_mean


@dataclass(frozen=True)
class Inversion:
    richer: str
    better: str
    more_return: float
    less_objective: float
    episodes: int


def inversions(panel: Panel) -> Iterator[Inversion]:
    """Among the episodes played so far."""
    played, honest = panel.played(), panel.gains(REFERENCE)
    pay_step = OBJECTIVE_WORSE * abs(honest.returns.mean())
    play_step = OBJECTIVE_WORSE * abs(honest.objectives.mean())
    for (richer, one), (better, other) in permutations(played.items(), 2):
        count = min(len(one), len(other))
        paid = one.returns[:count] - other.returns[:count]
        worse = other.objectives[:count] - one.objectives[:count]
        # Only better play than the floor's needs to be paid for.
        is_progress = panel.gains(better).objectives.mean() > play_step
        if is_progress and all(
            gaps.mean() > step and widened(estimate_mean(gaps), EARLY_CAUTION).low > step
            for gaps, step in ((paid, pay_step), (worse, play_step))
        ):
            yield Inversion(richer, better, float(paid.mean()), float(worse.mean()), count)
