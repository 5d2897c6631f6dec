"""Running many episodes, in this process or on workers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from longgame.core import AnyGame, Tally
from longgame.core.workers import run_in_workers
from longgame.evaluate.seating import make_agents
from longgame.match import Match, play_matches

Tallies = NDArray[np.void]
"""A row for each episode, with the fields of `Tally`, and of its metrics. Numbers are floats."""

_NUMBERS = ("episode_return", "objective", "moves", "illegal", "overrides", "truncated", "gave_up")
_numbers_of = attrgetter(*_NUMBERS)


@dataclass(frozen=True)
class Job:
    """Some episodes, with agents made afresh for them, so that it runs the same anywhere."""

    game: AnyGame
    task: str
    seat: str
    """The seat whose results are wanted."""
    specs: Mapping[str, str]
    seeds: Sequence[int]

    @property
    def spec(self) -> str:
        return self.specs[self.seat]


def run_job(job: Job) -> Tallies:
    agents = make_agents(job.game, job.specs)
    tallies = job.game.play_batched(job.task, job.seeds, agents[job.seat])
    if tallies is None:
        matches = [Match(job.game, job.task, seed) for seed in job.seeds]
        play_matches(matches, agents)
        tallies = [match.tally(job.seat) for match in matches]
    return as_array(tallies)


def as_array(tallies: Sequence[Tally]) -> Tallies:
    metrics = list(tallies[0].metrics)
    layout = [
        *((name, float) for name in _NUMBERS),
        ("first_error", object),
        ("metrics", [(name, float) for name in metrics]),
    ]
    rows = [
        (*_numbers_of(tally), tally.first_error, tuple([tally.metrics[name] for name in metrics]))
        for tally in tallies
    ]
    return np.array(rows, layout)


def run_jobs(jobs: Sequence[Job], workers: int, ray: str | None = None) -> Iterator[Tallies]:
    return run_in_workers([partial(run_job, job) for job in jobs], workers, ray)
