"""A suite's result as a table for the terminal or a paper, as CSV, and as a plot."""

import csv
import io
import logging
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

from longgame.charts.files import CHART
from longgame.core.extras import MissingExtraError, needing_extra
from longgame.core.files import FileKind, Saves
from longgame.core.intervals import Estimate
from longgame.core.spreadsheets import in_spreadsheet
from longgame.core.text import in_markdown
from longgame.match.usage import dollars
from longgame.suite.results import RESULT_FILE, Row, Suite

OVERALL = "overall"
_FIGURES = ("score", "low", "high", "raw", "raw_low", "raw_high")
_TOTALS = ("calls", "prompt_tokens", "completion_tokens", "cost", "lost", "override_rate", "oracle")
_KINDS = {
    RESULT_FILE: Suite.kind(),
    "suite.csv": FileKind.starting_with("a suite's table", rb"agent,part,score,low,"),
    "suite.md": FileKind.starting_with("a suite's table", rb"\| agent \| score \|.*Suite \w+, "),
    "suite.png": CHART,
}

_log = logging.getLogger(__name__)


def require_writable(folder: Path) -> None:
    for name, kind in _KINDS.items():
        kind.require_writable(folder / name)


def write(result: Suite, folder: Path, saves: Saves) -> None:
    makers = {"suite.csv": _csv, "suite.md": _markdown, "suite.png": _plot}
    for name, make in makers.items():
        if data := make(result):
            with saves.attempt():
                _KINDS[name].write(folder / name, data)


def ranked(result: Suite) -> list[Row]:
    return sorted(result.agents, key=lambda row: -row.score.mean)


def label(row: Row) -> str:
    """An agent's name, with whatever keeps its score from being simply its own."""
    notes = ["an oracle"] * row.oracle + [f"{row.lost:,} lost"] * bool(row.lost)
    notes += [f"{row.override_rate:.1%} of moves by reference"] * bool(row.override_rate)
    return row.agent + (f" ({', '.join(notes)})" if notes else "")


def points(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.mean:{sign}z.1f} ±{estimate.high - estimate.mean:.1f}"


def table(result: Suite) -> list[list[str]]:
    """The headings, and a line for each agent."""
    games = dict.fromkeys(task.game for task in result.tasks.values())
    lines = [["agent", "score", "raw", *games, "tokens", "cost"]]
    for row in ranked(result):
        figures = map(points, (row.score, row.score_raw, *row.games.values()))
        tokens = row.prompt_tokens + row.completion_tokens
        cost = dollars(row.cost) if row.calls and row.cost is not None else ""
        lines.append([label(row), *figures, f"{tokens:,}" if tokens else "", cost])
    return lines


def caption(result: Suite) -> str:
    how = "Adjusted for luck, except the raw score" if result.adjusted else "Not adjusted for luck"
    less = f"without {' or '.join(result.without)}, " if result.without else ""
    return (
        f"Suite {result.size}, {less}version {result.suite_version}, bank {result.seed}. 0 is the "
        f"best constant policy and 100 is reference. {how}. Intervals are 95%."
    )


def _markdown(result: Suite) -> bytes:
    headings, *rows = table(result)
    cells = [[in_markdown(cell, is_cell=True) for cell in row] for row in rows]
    lines = [headings, ["---", *["--:"] * (len(headings) - 1)], *cells]
    text = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"{text}\n{caption(result)}\n".encode()


def _parts(row: Row) -> Iterator[tuple[str, Estimate, Estimate]]:
    yield OVERALL, row.score, row.score_raw
    for adjusted, raw in (row.games, row.games_raw), (row.tasks, row.tasks_raw):
        yield from ((name, adjusted[name], raw[name]) for name in adjusted)


def _csv(result: Suite) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["agent", "part", *_FIGURES, *_TOTALS, "suite"])
    for row in ranked(result):
        for part, adjusted, raw in _parts(row):
            totals = [getattr(row, name) if part == OVERALL else None for name in _TOTALS]
            figures = *astuple(adjusted), *astuple(raw), *totals
            version = f"{result.size}-{result.suite_version}"
            writer.writerow([in_spreadsheet(row.agent), part, *figures, version])
    return text.getvalue().encode()


def _plot(result: Suite) -> bytes | None:
    try:
        with needing_extra("charts"):
            from longgame.charts.rendering import render
            from longgame.charts.scores import scores_chart
    except MissingExtraError as error:
        _log.warning("No plot is drawn. %s", error)
        return None
    scores = {label(row): {OVERALL: row.score, **row.games} for row in ranked(result)}
    return render(scores_chart(scores, caption(result)), ".png")
