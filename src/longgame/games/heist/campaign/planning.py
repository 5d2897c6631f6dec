"""The best order of jobs, by dynamic programming over the sets of jobs that could be done."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from longgame.games.heist.campaign.city import Job

_SLACK = 16
"""A job's estimated end may be out by half this many turns, either way."""


def attainable_worth(jobs: tuple[Job, ...], holders: tuple[str, ...]) -> int:
    """The most that any order of jobs is worth, given who holds each code and time enough."""
    return int(worth_by_first_job(jobs, (), (holders,), (0,) * len(jobs), _SLACK).max())


def worth_by_first_job(
    jobs: tuple[Job, ...],
    crossed: tuple[str, ...],
    worlds: tuple[tuple[str, ...], ...],
    costs: tuple[int, ...],
    turns: float,
    slowing: float = 0,
) -> NDArray[np.float32]:
    """By job and by world, the worth of the best order that starts with it, or 0 if none can.

    A world names the holder of each job's code. A job whose `after` is not in `jobs` is unlocked.
    Each takes its cost out of the turns, and `slowing` more for every job before it.
    """
    holders = np.array(
        [[1 << job.insiders.index(world[i]) for world in worlds] for i, job in enumerate(jobs)],
        np.uint8,
    )
    worths = np.array([job.worth for job in jobs], np.float32)
    layers = _layers(jobs, crossed)
    best = np.zeros((layers[-1][1].max() + 1, len(worlds)), np.float32)
    spent, prices = np.zeros(len(best), np.float32), np.array(costs, np.float32)
    for before, (source, target, job, _) in enumerate(layers):
        spent[target] = spent[source] + prices[job] + slowing * before
    in_time = np.clip((turns - spent) / _SLACK + 0.5, 0.01, 1)
    for source, target, job, insiders in reversed(layers):
        values = best[target] + (worths[job] * in_time[target])[:, None]
        values *= (holders[job] & insiders.astype(np.uint8)[:, None]) > 0
        starts = np.flatnonzero(source != np.append(-1, source[:-1]))
        best[source[starts]] = np.maximum.reduceat(values, starts)
    by_job = np.zeros((len(jobs), len(worlds)), np.float32)
    by_job[job] = values
    return by_job


@lru_cache(maxsize=512)
def _layers(jobs: tuple[Job, ...], crossed: tuple[str, ...]) -> list[NDArray[np.int32]]:
    """For each number of jobs done, every step to one more, as the columns of an array.

    A step is the set before, the set after, the job, and its insiders who are not yet crossed.
    """
    names = dict.fromkeys(name for job in jobs for name in (job.owner, *job.needs, *job.insiders))
    bit = {name: 1 << i for i, name in enumerate([*names, *(job.name for job in jobs)])}
    rows = [
        (
            bit[job.name],
            bit.get(job.after or "", 0),
            bit[job.name] + sum(map(bit.__getitem__, job.needs)),
            [bit[name] for name in job.insiders],
            bit[job.owner],
        )
        for job in jobs
    ]
    # A set has a bit for each job that is done, and one for each faction that is crossed.
    start = sum(bit.get(name, 0) for name in crossed)
    numbers, frontier = {start: 0}, [start]
    layers: list[NDArray[np.int32]] = []
    while True:
        steps, seen = [], len(numbers)
        for done in frontier:
            for i, (own, after, bars, (a, b, c), owner) in enumerate(rows):
                if done & bars or done & after != after:
                    continue
                if insiders := (not done & a) + 2 * (not done & b) + 4 * (not done & c):
                    target = numbers.setdefault(done | own | owner, len(numbers))
                    steps.append((numbers[done], target, i, insiders))
        if not steps:
            return layers
        layers.append(np.array(steps, np.int32).T)
        frontier = list(numbers)[seen:]
