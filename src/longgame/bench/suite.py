"""The benchmarks that `longgame bench` runs."""

import os
import platform
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from longgame.bench.engine import DOUBLES_PER_C_STEP, measure_memory, measure_speed
from longgame.bench.games import measure_game, measure_matches, measure_tables
from longgame.bench.growth import GROWTH_NOTES, growth_parts
from longgame.bench.models import MODEL_NOTES, measure_concurrency
from longgame.bench.timing import Measurement
from longgame.core import UsageError
from longgame.core.errors import require_between
from longgame.core.extras import MissingExtraError, needing_extra
from longgame.entries import MAX_GAMES
from longgame.games import game_class
from longgame.games.loot_survivor.arrays import require_room

MAX_SECONDS = 600

# Figures from elsewhere, each measured on an AMD EPYC.
PUBLISHED_HEIST = "the published game (a quoted figure)", 35_000
NEGMAS = "NegMAS 0.16 (a quoted figure)", 330
PUBLISHED_TRIAGE = "the published game (a quoted figure)", 1_470
PUBLISHED_NETWORKS = "the published game (a quoted figure)", 900

NOTES: tuple[str, ...] = (
    f"The C engine is not run. One of its steps is taken as {DOUBLES_PER_C_STEP} of NumPy's random "
    "doubles, timed in this run. That held on an AMD EPYC, and is an estimate on any other "
    "processor.",
    "Quoted figures are not run either. They were measured on an AMD EPYC.",
    "A turn of negotiation is a move by each side. Choosing the moves is timed.",
    "Ad-fraud plays full matches of its heuristic players. Choosing the moves is timed.",
    "Two threads gain only if two cores are idle.",
)


@dataclass(frozen=True)
class Benchmark:
    machine: str
    measurements: list[Measurement]
    notes: tuple[str, ...]


def bench(
    *,
    seconds: float = 2.0,
    worlds: int = 1_000_000,
    games: int = 49_152,
    server: bool = False,
    models: bool = False,
    board: bool = False,
    growth: bool = False,
    entry: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Benchmark:
    """Time each workload for `seconds`, weigh a batch of `worlds`, and score `games`.

    Or measure instead the `server` under load, calls to `models`, reading a `board`, the
    `growth` of costs with size, or the time to train an `entry`.
    """
    if not 0 < seconds <= MAX_SECONDS:
        raise UsageError(f"The seconds must be above 0 and at most {MAX_SECONDS}, not {seconds}.")
    if server + models + board + growth + entry > 1:
        raise UsageError("Measure the server, models, a board, growth or an entry: one at once.")
    if entry:
        with needing_extra("train"):
            from longgame.bench.entry import ENTRY_NOTES, measure_entry
        return _run([lambda: measure_entry(seconds)], ENTRY_NOTES, progress)
    if growth:
        return _run(growth_parts(seconds), GROWTH_NOTES, progress)
    if board:
        with needing_extra("serve"):
            from longgame.bench.board import BOARD_NOTES, measure_board
        return _run([lambda: measure_board(seconds)], BOARD_NOTES, progress)
    if models:
        return _run([lambda: [measure_concurrency()]], MODEL_NOTES, progress)
    if server:
        with needing_extra("serve"):
            from longgame.bench.server import SERVER_NOTES, server_parts
        return _run(server_parts(seconds), SERVER_NOTES, progress)
    require_room(worlds)
    require_between("The games", games, 1, MAX_GAMES)
    parts: list[Callable[[], list[Measurement]]] = [
        lambda: measure_speed(seconds),
        lambda: [measure_memory(worlds)],
        lambda: measure_game(game_class("heist")(), seconds, *PUBLISHED_HEIST),
        lambda: measure_matches(
            game_class("negotiation")(),
            "data_processing",
            ("linear", "reference"),
            seconds,
            *NEGMAS,
        ),
        lambda: measure_tables(game_class("ad-fraud")(), "triage", seconds, *PUBLISHED_TRIAGE),
        lambda: measure_tables(game_class("ad-fraud")(), "networks", seconds, *PUBLISHED_NETWORKS),
    ]
    notes = NOTES
    try:
        with needing_extra("train"):
            from longgame.bench.training import measure_scoring, measure_training
        parts += [lambda: measure_training(seconds), lambda: measure_scoring(games)]
    except MissingExtraError as error:
        notes += (f"Training and scoring were left out. {error}",)
    return _run(parts, notes, progress)


def _run(
    parts: list[Callable[[], list[Measurement]]],
    notes: tuple[str, ...],
    progress: Callable[[int, int], None] | None,
) -> Benchmark:
    measurements = []
    for done, part in enumerate(parts):
        if progress:
            progress(done, len(parts))
        measurements += part()
    machine = f"{_processor()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    return Benchmark(machine, measurements, notes)


def _processor() -> str:
    description = Path("/proc/cpuinfo")
    for line in description.read_text().splitlines() if description.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
