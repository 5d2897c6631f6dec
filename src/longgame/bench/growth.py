"""A ladder, a record and a training summary, at a usual size and at ten times that."""

import shutil
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import longgame
from longgame.bench.timing import Measurement, Workload, median_rates, peak_bytes
from longgame.core import Decision, LonggameError
from longgame.evaluate import ladder, play, replay
from longgame.match import Match, write_episode
from longgame.shipped import FOLDER
from longgame.train import report
from longgame.train.folder import DESCRIPTION, RunFolder

TIMES = 10
ILLEGAL_BETWEEN = 9
"""Moves of a record, between two of the reference's. Legal play seldom lasts 300 turns."""
GROWTH_NOTES = (
    f"The sizes take turns. A cost that grows as the size does has a ratio of {TIMES}.",
    "The ladder is the heist's heuristic on one task. The record is of Loot Survivor, and is "
    "written, read and replayed. The summary repeats loot-quick's lines, and is read and drawn.",
    "Memory is the peak of Python's and NumPy's allocations.",
)

Job = Callable[[], object]


def growth_parts(seconds: float, share: float = 1) -> list[Callable[[], list[Measurement]]]:
    """`share` scales every size."""
    cases = (
        ("a ladder", 200, "episodes", _ladder),
        ("a record", 100, "turns", _record),
        ("a training summary", 2_000, "lines", _summary),
    )
    return [
        partial(_measure, what, round(size * share), unit, make, seconds)
        for what, size, unit, make in cases
    ]


def _measure(
    what: str, usual: int, unit: str, make: Callable[[int, Path], Job], seconds: float
) -> list[Measurement]:
    with TemporaryDirectory() as folder:
        jobs = {f"{n:,} {unit}": make(n, Path(folder, str(n))) for n in (usual, TIMES * usual)}
        rates = median_rates({name: _timed(job) for name, job in jobs.items()}, seconds, 0.5)
        peaks = {name: peak_bytes(job) / 2**20 for name, job in jobs.items()}
    small, large = jobs
    name = f"{what} of {large}"
    return [
        Measurement.of(name, 1e3 / rates[large], "CPU milliseconds", small, 1e3 / rates[small]),
        Measurement.of(name, peaks[large], "MB", small, peaks[small]),
    ]


def _timed(job: Job) -> Workload:
    def once() -> tuple[int, float]:
        started = time.process_time()
        job()
        return 1, time.process_time() - started

    return once


def _ladder(episodes: int, _: Path) -> Job:
    return partial(
        ladder, longgame.make("heist"), ["heuristic"], tasks=["level_3"], episodes=episodes
    )


def _record(turns: int, path: Path) -> Job:
    game = longgame.make("loot-survivor")
    whole = max((play(game, seed=seed) for seed in range(20)), key=lambda each: len(each.turns))
    match = Match(game, whole.task, whole.seed, record=True)
    moves = (move for turn in whole.turns for move in (turn.move, *["?"] * ILLEGAL_BETWEEN))
    for move in islice(moves, turns):
        match.play(game.seats[0], Decision(move))
    episode = match.episode(whole.agents)

    def store_and_replay() -> None:
        write_episode(episode, path)
        if not (replayed := replay(path)).verified:
            raise LonggameError(f"A record does not replay: {replayed.problem}")

    return store_and_replay


def _summary(lines: int, path: Path) -> Job:
    shipped, run = RunFolder(FOLDER / "runs/loot-quick"), RunFolder(path)
    path.mkdir()
    shutil.copyfile(shipped.path / DESCRIPTION, path / DESCRIPTION)
    for step, line in enumerate(islice(cycle(shipped.lines()), lines)):
        run.log(line | {"step": step})
    return partial(report, path, path / "report.svg")
