"""Any game's speed through the `Game` interface."""

import time
from collections.abc import Sequence
from itertools import count
from typing import Any

from longgame.agents import fill_seats, make_agent
from longgame.bench.timing import Measurement, Workload, median_rates
from longgame.core import AnyGame, Player, training_seeds
from longgame.evaluate.jobs import Job, run_job
from longgame.match import Match, play_matches

EPISODES = 66
TABLES = 10
PLAYERS = ("random", "reference")

Line = tuple[str, int, list[tuple[str, Any]]]
"""A task, a seed, and the seats and actions of a whole episode."""


def measure_game(game: AnyGame, seconds: float, baseline: str, rate: float) -> list[Measurement]:
    """Replay episodes of every task, half random and half `reference`. Starting one is timed."""
    lines = [line for spec in PLAYERS for line in _lines(game, spec)]
    workloads = {
        f"{game.name}, with views": _replaying(game, lines, with_views=True),
        f"{game.name}, without views": _replaying(game, lines, with_views=False),
    }
    return [
        Measurement.of(name, value, "steps per CPU second", baseline, rate)
        for name, value in median_rates(workloads, seconds).items()
    ]


def measure_matches(
    game: AnyGame, task: str, specs: Sequence[str], seconds: float, baseline: str, rate: float
) -> list[Measurement]:
    """Whole matches of each agent against the game's own opponents, in turns of the first seat."""
    workloads = {f"{game.name}, {spec}": _playing(game, task, spec) for spec in specs}
    return [
        Measurement.of(name, value, "turns per CPU second", baseline, rate)
        for name, value in median_rates(workloads, seconds).items()
    ]


def measure_tables(
    game: AnyGame, task: str, seconds: float, baseline: str, rate: float
) -> list[Measurement]:
    """Whole matches with the default agent in every seat, in steps of all seats."""
    banks = count()
    agents = {seat: make_agent(spec, game, seat) for seat, spec in fill_seats(game, {}).items()}

    def play() -> tuple[int, float]:
        seeds = training_seeds(next(banks), TABLES)
        started = time.thread_time()
        matches = [Match(game, task, seed) for seed in seeds]
        play_matches(matches, agents)
        steps = sum(match.tally(seat).moves for match in matches for seat in game.seats)
        return steps, time.thread_time() - started

    return [
        Measurement.of(name, value, "steps per CPU second", baseline, rate)
        for name, value in median_rates({f"{game.name}, {task}": play}, seconds).items()
    ]


def _playing(game: AnyGame, task: str, spec: str) -> Workload:
    seat, banks = game.seats[0], count()
    specs = fill_seats(game, {seat: spec})

    def play() -> tuple[int, float]:
        job = Job(game, task, seat, specs, training_seeds(next(banks), EPISODES))
        started = time.thread_time()
        return int(run_job(job)["moves"].sum()), time.thread_time() - started

    return play


def _lines(game: AnyGame, spec: str) -> list[Line]:
    tasks = game.chosen_tasks(None)
    matches = [
        Match(game, tasks[index % len(tasks)], seed, record=True)
        for index, seed in enumerate(training_seeds(0, EPISODES))
    ]
    play_matches(matches, {seat: make_agent(spec, game, seat) for seat in game.seats})
    episodes = [match.episode(dict.fromkeys(game.seats, Player(spec))) for match in matches]
    return [(e.task, e.seed, [(t.seat, game.read(t.action)) for t in e.turns]) for e in episodes]


def _replaying(game: AnyGame, lines: list[Line], *, with_views: bool) -> Workload:
    steps = sum(len(turns) for _, _, turns in lines)

    def replay() -> tuple[int, float]:
        started = time.thread_time()
        for task, seed, turns in lines:
            state = game.start(task, seed)
            for seat, action in turns:
                state = game.step(state, seat, action).state
                if with_views:
                    game.view(state, seat)
        return steps, time.thread_time() - started

    return replay
