"""The figures that set some runs side by side."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

from longgame.serve.arena.runs import Run
from longgame.serve.arena.site import words
from longgame.train.curves import MOST_POINTS, NOT_DRAWN
from longgame.train.folder import EPISODE, EVALUATION, HANDOVER, PROGRESS, PROMOTION, Line
from longgame.train.recipe import flatten

if TYPE_CHECKING:
    from longgame.charts.arena import Figure, Row

MOST_DOTS = 800
EVENTS = {PROMOTION: "promoted to {}", HANDOVER: "{} learns"}
DOTTED = ("return", "objective")
NOT_DETAILS = ("kind", "figures", *NOT_DRAWN)

Axis = Literal["steps", "CPU minutes"]
Key = tuple[str, str | None]
"""What is measured, and whose it is. Seats earn different things, so each has its own figure."""


def figures(runs: Sequence[Run], objective: str, axis: Axis) -> list["Figure"]:
    """The held-out objective first, and then every number that the runs logged."""
    from longgame.charts.arena import Figure

    found: dict[Key, Figure] = defaultdict(Figure)
    for run in runs:
        row = partial(_row, run.label, axis)
        for line in run.of_kind(EVALUATION):
            mean, low, high = (line["objective"][part] for part in ("mean", "low", "high"))
            point = row(line, y=mean, low=low, high=high, stage=line.get("stage"))
            found[EVALUATION, line.get("seat")].line.append(point)
        for key, points in _series(run.of_kind(PROGRESS)).items():
            found[key].line += [row(line, y=y) for line, y in _smoothed(points)]
        episodes = run.of_kind(EPISODE)
        for line in episodes[:: math.ceil(len(episodes) / MOST_DOTS) or 1]:
            for name in DOTTED:
                details = {k: v for k, v in line.items() if k not in (name, *NOT_DETAILS)}
                dot = row(line, **{"y": line.get(name), **flatten(details)})
                found[name, line.get("seat")].dots.append(dot)
        for line in run.of_kind(*EVENTS):
            for key in found.keys() & {(name, line.get("seat")) for name in DOTTED}:
                found[key].events.append(row(line, label=EVENTS[line["kind"]].format(line["to"])))

    titles = {EVALUATION: f"held-out {objective}", "objective": f"{objective} in training"}
    has_seats = len({seat for _, seat in found if seat}) > 1
    for (name, seat), figure in found.items():
        title = titles.get(name, words(name).replace(".", ": "))
        figure.title = f"{title}, as the {words(seat)}" if seat and has_seats else title
    order = {name: at for at, name in enumerate((EVALUATION, *DOTTED))}
    return [found[key] for key in sorted(found, key=lambda key: order.get(key[0], len(order)))]


def _series(lines: Sequence[Line]) -> dict[Key, list[tuple[Line, float]]]:
    series = defaultdict(list)
    for line in lines:
        for name, value in flatten(line).items():
            if name not in NOT_DRAWN and isinstance(value, int | float) and math.isfinite(value):
                series[name, line.get("seat") if name in DOTTED else None].append((line, value))
    return series


def _smoothed(points: list[tuple[Line, float]]) -> Iterator[tuple[Line, float]]:
    width = math.ceil(len(points) / MOST_POINTS)
    for start in range(0, len(points), width):
        part = points[start : start + width]
        yield part[len(part) // 2][0], fmean(value for _, value in part)


def _row(run: str, axis: Axis, line: Line, /, **more: Any) -> "Row":
    """With short numbers, and keys that Vega will not read as paths."""
    row = {"run": run, "x": line["step"] if axis == "steps" else line["cpu_seconds"] / 60, **more}
    return {
        re.sub(r"[\W_]+", " ", key): float(f"{value:.5g}") if isinstance(value, float) else value
        for key, value in row.items()
        if value is not None and (not isinstance(value, float) or math.isfinite(value))
    }
