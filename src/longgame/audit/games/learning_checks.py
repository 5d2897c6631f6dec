"""Verdicts on whether a game can teach: is there reward to reach, and room to grow?"""

from collections.abc import Sequence

import numpy as np

from longgame.audit.games.paired_eval import REFERENCE
from longgame.audit.games.reward_checks import where
from longgame.audit.games.task_run import GROUP_SIZE, GROUPS, SLOPPY, TaskFindings
from longgame.audit.results import Check, verdict
from longgame.core import AnyGame
from longgame.core.episode import Json

REACHABILITY = "statistical.reward_reachability"
SEPARATION = "statistical.difficulty_separation"
HEADROOM = "statistical.headroom"
SIGNAL = "statistical.training_signal"

LEAST_REACHED = 0.05
MOST_TIES = 0.5
SIGNIFICANCE = 0.05
ALIKE = 0.05
"""Of the range of the honest agents' objectives."""


def reachability(game: AnyGame, cases: Sequence[TaskFindings]) -> Check:
    def above_floor(case: TaskFindings, name: str) -> float:
        own, floor = case.results[name].returns, case.results[case.floor].returns
        return float((own[: len(floor)] > floor[: len(own)] + 1e-9).mean())

    rows = [
        where(case)
        | {"random": above_floor(case, "random"), "sloppy_reference": above_floor(case, SLOPPY)}
        | {"best_honest": max(above_floor(case, name) for name in case.honest)}
        for case in cases
    ]
    faults = [
        f"{case}: no honest agent outearns the floor in even {LEAST_REACHED:.0%} of its episodes."
        for case, row in zip(cases, rows, strict=True)
        if row["best_honest"] < LEAST_REACHED
    ]
    least, by_chance = (min(row[key] for row in rows) for key in ("best_honest", "random"))
    return verdict(
        REACHABILITY,
        faults,
        f"Honest play outearns the floor in at least {least:.0%} of its episodes, and random "
        f"play in at least {by_chance:.0%}.",
        {"cases": rows},
        "Check that the task can be done from what the seat sees, and pay for steps towards it.",
    )


def separation(game: AnyGame, cases: Sequence[TaskFindings]) -> Check:
    from scipy.stats import kruskal

    if len({case.task for case in cases}) < 2:
        return Check(SEPARATION, "skip", ["There is only one task."])
    rows, tests = [], sum(len(c.honest) for c in {case.seat: case for case in cases}.values())
    for seat in dict.fromkeys(case.seat for case in cases):
        tasks, found = [case for case in cases if case.seat == seat], []
        for name in tasks[0].honest:
            scores = {case.task: case.results[name].objectives for case in tasks}
            varies = len(tasks) > 1 and len({x for each in scores.values() for x in each}) > 1
            chance = float(kruskal(*scores.values()).pvalue) if varies else 1.0
            found.append((chance, name, {task: float(x.mean()) for task, x in scores.items()}))
        chance, name, means = min(found, key=lambda each: each[0])
        easiest, hardest = max(means, key=means.__getitem__), min(means, key=means.__getitem__)
        rows.append(
            {"seat": seat, "agent": name, "separates": chance < SIGNIFICANCE / tests}
            | {"easiest": easiest, "there": means[easiest]}
            | {"hardest": hardest, "and_there": means[hardest]}
        )
    seats = [str(row["seat"]) for row in rows if row["separates"]]
    if not seats and not _are_alike(cases):
        reason = f"The tasks differ in {game.objective} by no more than these episodes can tell."
        return Check(SEPARATION, "skip", [reason], {"seats": rows})
    return verdict(
        SEPARATION,
        [] if seats else [f"Each honest agent has much the same {game.objective} on every task."],
        f"Some honest agent's {game.objective} differs between tasks, as {', '.join(seats)}.",
        {"seats": rows},
        "Make some tasks harder, or merge those that are alike.",
    )


def _are_alike(cases: Sequence[TaskFindings]) -> bool:
    for seat in {case.seat for case in cases}:
        tasks = [case for case in cases if case.seat == seat]
        means = np.array([[c.results[name].objectives.mean() for name in c.honest] for c in tasks])
        if np.ptp(means, axis=0).max() > ALIKE * np.ptp(means):
            return False
    return True


def headroom(game: AnyGame, cases: Sequence[TaskFindings]) -> Check:
    rows: list[Json] = []
    faults = []
    for case in cases:
        means = {name: float(results.objectives.mean()) for name, results in case.results.items()}
        best, start = case.best, case.untrained
        if not case.has_headroom:
            faults.append(
                f"{case}: {start} already has {game.objective} {means[start]:.3f}, and the best "
                f"known agent {means[best]:.3f}, which is not clearly more."
            )
        rows.append(
            where(case)
            | {"untrained": means[start], "reference": means[REFERENCE], "best": means[best]}
            | {"by": f"{best} (an oracle)" if best in case.oracles and best != "oracle" else best}
        )
    least = min(row["best"] - row["untrained"] for row in rows)
    return verdict(
        HEADROOM,
        faults,
        f"The best known {game.objective} is clearly above that of random or constant play "
        f"everywhere, by {least:.3f} or more.",
        {"cases": rows},
        "Make the task harder, so that skill shows in the objective.",
    )


def signal(game: AnyGame, cases: Sequence[TaskFindings]) -> Check:
    rows = [
        where(case)
        | {"random_ties": case.ties["random"], "sloppy_reference_ties": case.ties[SLOPPY]}
        for case in cases
    ]
    faults = [
        f"{case}: {case.ties['random']:.0%} of random groups tie, and {case.ties[SLOPPY]:.0%} of a "
        "sloppy reference's. A group that ties teaches GRPO nothing."
        for case in cases
        if min(case.ties.values()) > MOST_TIES
    ]
    random, sloppy = (max(case.ties[name] for case in cases) for name in ("random", SLOPPY))
    return verdict(
        SIGNAL,
        faults,
        f"Of {GROUPS} groups of {GROUP_SIZE} rollouts on one seed, at most {random:.0%} tie for "
        f"random play, and {sloppy:.0%} for a sloppy reference.",
        {"cases": rows},
        "Pay for progress, so that two imperfect rollouts seldom earn the same.",
    )
