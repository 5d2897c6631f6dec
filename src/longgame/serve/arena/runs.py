"""A run folder, read for the arena's figures."""

import math
import re
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

from longgame.core.episode import Json
from longgame.serve.arena.library import Entry
from longgame.serve.arena.site import words
from longgame.train.curves import MOST_POINTS, NOT_DRAWN
from longgame.train.folder import EVALUATION, PROGRESS, SUMMARY, Line, RunError, RunFolder
from longgame.train.recipe import flatten

if TYPE_CHECKING:
    from longgame.charts.live import Figure, Row

MOST_DOTS = 1200
LIVE_SECONDS = 120
EPISODE = "episode"
EVENTS = {"promotion": "promoted to", "handover": "handed to"}
DOTTED = ("return", "objective")

Axis = Literal["steps", "CPU minutes"]


class Run:
    def __init__(self, entry: Entry[Json]) -> None:
        self.entry, self.settings = entry, entry.content["settings"]
        self.label = entry.name + " (shipped)" * entry.is_shipped
        self.problem: str | None = None
        summary = entry.path / SUMMARY
        self.changed_at = summary.stat().st_mtime if summary.is_file() else 0.0

    @cached_property
    def lines(self) -> list[Line]:
        try:
            return RunFolder(self.entry.path).lines()
        except (RunError, OSError):
            self.problem = f"Its {SUMMARY} is damaged. `longgame report` names the line."
            return []

    def of_kind(self, *kinds: str) -> list[Line]:
        return [line for line in self.lines if line["kind"] in kinds]

    @property
    def evaluations(self) -> list[Line]:
        return self.of_kind(EVALUATION)

    @property
    def pictures(self) -> dict[str, Path]:
        return {file.name: file for file in sorted(self.entry.path.glob("*.png"))}

    def facts(self) -> Json:
        settings, last = flatten(self.settings), self.lines[-1] if self.lines else {}
        model = settings.get("model") or self.entry.content.get("network")
        return {
            "id": self.entry.id,
            "label": self.label,
            "trainer": settings.get("trainer"),
            "model": model and str(model),
            "steps": last.get("step"),
            "cpu_seconds": last.get("cpu_seconds"),
            "held_out": self.evaluations[-1]["objective"] if self.evaluations else None,
            "is_live": not self.entry.is_shipped and time.time() - self.changed_at < LIVE_SECONDS,
            "pictures": list(self.pictures),
            "problem": self.problem,
        }


def figures(runs: Sequence[Run], objective: str, axis: Axis) -> list["Figure"]:
    """The held-out objective first, and then every number that the runs logged."""
    from longgame.charts.live import Figure

    titles = {EVALUATION: f"held-out {objective}", **{name: name for name in DOTTED}}
    titles["objective"] = f"{objective} in training"
    found = {name: Figure(title) for name, title in titles.items()}
    for run in runs:

        def row(line: Line, run: Run = run, **more: Any) -> "Row":
            x = line["step"] if axis == "steps" else line["cpu_seconds"] / 60
            return _tidy({"run": run.label, "x": x, **more})

        for line in run.evaluations:
            mean, low, high = (line["objective"][part] for part in ("mean", "low", "high"))
            found[EVALUATION].line.append(row(line, y=mean, low=low, high=high, **_labels(line)))
        for name, points in _series(run.of_kind(PROGRESS)).items():
            figure = found.setdefault(name, Figure(words(name).replace(".", ": ")))
            figure.line += [row(line, y=y) for line, y in _smoothed(points)]
        episodes = run.of_kind(EPISODE)
        for line in episodes[:: math.ceil(len(episodes) / MOST_DOTS) or 1]:
            details = {k: v for k, v in flatten(line).items() if k not in ("kind", *NOT_DRAWN)}
            for name in DOTTED:
                others = {key: value for key, value in details.items() if key != name}
                found[name].dots.append(row(line, y=line.get(name), **others))
        for line in run.of_kind(*EVENTS):
            for name in titles:
                found[name].events.append(row(line, label=f"{EVENTS[line['kind']]} {line['to']}"))
    return [figure for figure in found.values() if figure.line or figure.dots]


def _labels(line: Line) -> Json:
    return {key: line[key] for key in ("stage", "seat", "task") if key in line}


def _series(lines: Sequence[Line]) -> dict[str, list[tuple[Line, float]]]:
    series: dict[str, list[tuple[Line, float]]] = {}
    for line in lines:
        for name, value in flatten(line).items():
            if name not in NOT_DRAWN and isinstance(value, int | float) and math.isfinite(value):
                series.setdefault(name, []).append((line, value))
    return series


def _smoothed(points: list[tuple[Line, float]]) -> Iterator[tuple[Line, float]]:
    width = math.ceil(len(points) / MOST_POINTS)
    for start in range(0, len(points), width):
        part = points[start : start + width]
        yield part[len(part) // 2][0], fmean(value for _, value in part)


def _tidy(row: "Row") -> "Row":
    """Short numbers, and keys that Vega will not read as paths."""
    return {
        re.sub(r"[\W_]+", " ", key): float(f"{value:.5g}") if isinstance(value, float) else value
        for key, value in row.items()
        if not isinstance(value, float) or math.isfinite(value)
    }
