"""Verdicts on whether a game can teach: is there room to grow, and a signal to follow?"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from longgame.audit.games.case import Case, Maker
from longgame.audit.games.panel import SLOPPY, Panel, sloppy
from longgame.audit.games.rewards import panel_of
from longgame.audit.paired_eval import REFERENCE, Floats
from longgame.audit.results import Finding, passed, skipped
from longgame.audit.study import Study
from longgame.core import training_seeds

GROUPS, GROUP_SIZE, MOST_TIES = 8, 8, 0.5
SIGNIFICANCE = 0.05
ALIKE = 0.05
"""Of the range of the honest agents' objectives."""

Objectives = Mapping[str, Floats]
"""Each honest agent's, on one task and seat."""


def headroom(study: Study) -> Finding:
    panel = panel_of(study)

    def mean(name: str) -> float:
        return float(panel.results(name).objectives.mean())

    best = max((*panel.honest, *panel.oracles), key=lambda name: (mean(name), name == REFERENCE))
    start = max("random", panel.floor, key=mean)
    has_room = any(panel.above_zero(partial(_lead, panel, n, start))[0] for n in (REFERENCE, best))
    by = f"{best} (an oracle)" if best in panel.oracles and best != "oracle" else best
    line = (
        f"{start} has {panel.case.game.objective} {mean(start):.3f}, and the best known agent "
        f"{mean(best):.3f}, which is{' not' * (not has_room)} clearly more."
    )
    measured = {"untrained": mean(start), "reference": mean(REFERENCE), "best": mean(best)}
    return Finding("pass" if has_room else "fail", [line], measured | {"by": by})


def _lead(panel: Panel, name: str, other: str, count: int) -> Floats:
    return panel.results(name, count).objectives - panel.results(other, count).objectives


def signal(study: Study) -> Finding:
    panel, seeds = panel_of(study), training_seeds(study.settings.seed, GROUPS)
    random, rough = (
        _tie_rate(panel.case, make, seeds)
        for make in (sloppy(panel.case, "random", 1), panel.maker(SLOPPY))
    )
    line = (
        f"Of {GROUPS} groups of {GROUP_SIZE} rollouts on one seed, {random:.0%} tie for random "
        f"play, and {rough:.0%} for a sloppy reference. A tie teaches GRPO nothing."
    )
    measured = {"random_ties": random, "sloppy_reference_ties": rough}
    return Finding("fail" if min(random, rough) > MOST_TIES else "pass", [line], measured)


def _tie_rate(case: Case, make: Maker, seeds: Sequence[int]) -> float:
    returns = case.play(make, [seed for seed in seeds for _ in range(GROUP_SIZE)]).returns
    return float((np.ptp(returns.reshape(-1, GROUP_SIZE), axis=1) < 1e-9).mean())


def separation(by_seat: Mapping[str, Mapping[str, Objectives]]) -> Finding:
    """The one check that compares tasks. It is given each seat's results, by task."""
    from scipy.stats import kruskal

    by_seat = {seat: tasks for seat, tasks in by_seat.items() if len(tasks) > 1}
    if not by_seat:
        return skipped("There is only one task.")
    tests = sum(len(next(iter(tasks.values()))) for tasks in by_seat.values())
    seats, are_alike = [], True
    for seat, tasks in by_seat.items():
        names = [n for n in next(iter(tasks.values())) if all(n in each for each in tasks.values())]
        groups = [[each[name] for each in tasks.values()] for name in names]
        chances = [kruskal(*each).pvalue for each in groups if np.ptp(np.concatenate(each))]
        seats += [seat] * bool(min(chances, default=1) < SIGNIFICANCE / tests)
        means = np.array([[each.mean() for each in group] for group in groups])
        are_alike &= bool(np.ptp(means, axis=1).max() <= ALIKE * np.ptp(means))
    if seats:
        return passed(f"An honest agent's objective differs between tasks, as {', '.join(seats)}.")
    if are_alike:
        return Finding("fail", ["Each honest agent has much the same objective on every task."])
    return skipped("The tasks differ in their objective by no more than these episodes can tell.")
