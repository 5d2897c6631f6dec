"""Reading a board of the real competition's size, and of ten and a hundred times that."""

import random
import time
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient
from sqlalchemy import Engine

from longgame.bench.timing import Measurement, Workload, median_rates
from longgame.board.organiser import Organiser
from longgame.core import LonggameError
from longgame.serve.base_app import new_app
from longgame.serve.board_routes import add_competitions
from longgame.serve.settings import Limits
from longgame.store.database import writing
from longgame.store.tables import entrants, scorings, submissions

SIZES = (250, 2_500, 25_000)
ENTRIES_EACH = 5
BUDGET_MILLISECONDS = 1000
SLICE_SECONDS = 0.2
ROUTES = {"JSON": "board", "CSV": "board.csv"}

BOARD_NOTES = (
    "Each read is a request to the server's route, in this process and on SQLite, with no cache. "
    "The boards are in one database, and hold made-up scores.",
    "The sizes take turns. A ratio of 1 between them is a cost that grows as the board does.",
)


def measure_board(seconds: float, sizes: Sequence[int] = SIZES) -> list[Measurement]:
    """The time to read the second size, and what an entry costs at each beside the one before."""
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())
        organiser = stack.enter_context(Organiser(Path(folder, "boards.db")))
        for size in sizes:
            made = organiser.open(str(size), title="A benchmark", closes="1d")
            _fill(organiser.engine, made.id, made.public_banks, range(size, 2 * size))
        app = new_app("Boards", "", "1")
        add_competitions(app, organiser.engine, Limits())
        http = stack.enter_context(TestClient(app))
        measurements = []
        for form, route in ROUTES.items():
            reads = {str(size): _reading(http, route, size) for size in sizes}
            rates = median_rates(reads, seconds, min(seconds, SLICE_SECONDS))
            measurements += _figures(form, {size: 1 / rates[str(size)] for size in sizes})
    return measurements


def _figures(form: str, entry_seconds: dict[int, float]) -> list[Measurement]:
    size = list(entry_seconds)[1]
    whole = 1e3 * size * entry_seconds[size], "CPU milliseconds"
    return [
        Measurement.of(f"{size:,} entries as {form}", *whole, "the budget", BUDGET_MILLISECONDS),
        *(
            Measurement.of(
                f"{more:,} entries as {form}",
                1e6 * entry_seconds[more],
                "CPU microseconds an entry",
                f"{fewer:,} entries",
                1e6 * entry_seconds[fewer],
            )
            for fewer, more in pairwise(entry_seconds)
        ),
    ]


def _reading(http: TestClient, route: str, size: int) -> Workload:
    def read() -> tuple[int, float]:
        started = time.process_time()
        reply = http.get(f"/api/competitions/{size}/{route}")
        spent = time.process_time() - started
        if (rows := reply.text.count("made up")) != size:
            raise LonggameError(f"A board has {rows:,} rows, and should have {size:,}.")
        return size, spent

    return read


def _fill(engine: Engine, competition: str, banks: Sequence[str], numbers: range) -> None:
    draw, start = random.Random(0), datetime.now(UTC)
    people = [
        {"number": number, "competition": competition, "name": f"Entrant {number}"}
        for number in numbers[::ENTRIES_EACH]
    ]
    sent, scored = [], []
    for number in numbers:
        xp = round(draw.uniform(27, 351), 4)
        sent.append(
            {
                "number": number,
                "id": draw.randbytes(8).hex() + f"{number:016x}",
                "entrant": draw.choice(people)["number"],
                "sha256": draw.randbytes(32).hex(),
                "submitted_at": start + timedelta(seconds=number),
            }
        )
        figures = {"mean_xp": xp, "low": xp - 2, "high": xp + 2}
        scored.append({"submission": number, "per_seed": dict.fromkeys(banks, xp), **figures})
    alike = scorings.insert().values(
        competition=competition,
        stage="public",
        status="scored",
        attempts=1,
        due_at=start,
        evaluator="made up",
        tied_with_leader=False,
    )
    with writing(engine) as connection:
        connection.execute(entrants.insert(), people)
        connection.execute(submissions.insert(), sent)
        connection.execute(alike, scored)
