"""`report`: the learning curves of one run, or of several side by side."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from longgame.core import UsageError
from longgame.core.extras import needing_extra
from longgame.core.files import require_writable, write_atomically
from longgame.core.text import printable
from longgame.train.folder import EVALUATION, PROGRESS, Line, RunError, RunFolder
from longgame.train.recipe import flatten

if TYPE_CHECKING:
    from longgame.charts.curves import Panel

FORMATS = (".png", ".svg")
MAX_RUNS = 20
MOST_POINTS = 150
NOT_DRAWN = ("step", "seconds", "cpu_seconds", "games")
STEPS = "millions of steps"


def report(runs: Path | str | Sequence[Path | str], out: Path | str | None = None) -> Path:
    """Draw every logged figure. By default the picture is `report.png` in the first run."""
    given = [runs] if isinstance(runs, Path | str) else runs
    folders = [RunFolder(path) for path in {Path(run).resolve(): run for run in given}.values()]
    if not 1 <= len(folders) <= MAX_RUNS:
        raise UsageError(f"A report takes from 1 to {MAX_RUNS} runs, not {len(folders)}.")
    path = folders[0].path / "report.png" if out is None else Path(out)
    if path.suffix.lower() not in FORMATS:
        raise UsageError(f"A report is a {' or a '.join(FORMATS)} file, and {out} is neither.")
    objectives = {str(folder.description().get("objective")) for folder in folders}
    logs = dict(zip(_names(folders), (folder.lines() for folder in folders), strict=True))
    for folder, lines in zip(folders, logs.values(), strict=True):
        if not lines:
            raise RunError(f"{folder.path} has logged nothing yet.")
    require_writable(path)
    with needing_extra("train"):
        from longgame.charts.curves import curves
        from longgame.charts.rendering import render
    panels = _panels(logs, objectives.pop() if len(objectives) == 1 else "objective")
    write_atomically(path, render(curves(panels, list(logs)), path.suffix.lower()))
    return path


def _names(folders: Sequence[RunFolder]) -> list[str]:
    """As much of each path as tells it from the others."""
    paths = [folder.path.resolve() for folder in folders]
    common = os.path.commonpath([path.parent for path in paths])
    return [printable(str(path.relative_to(common))) for path in paths]


def _panels(logs: dict[str, list[Line]], objective: str) -> list["Panel"]:
    from longgame.charts.curves import Panel, Point

    held_out = f"held-out {objective}, with its 95% interval"
    points: dict[tuple[str, str], list[Point]] = {
        (held_out, STEPS): [],
        (held_out, "CPU minutes"): [],
        (f"{objective} in training", STEPS): [],
    }
    for run, lines in logs.items():
        for line in (line for line in lines if line["kind"] == EVALUATION):
            estimate = [line["objective"][part] for part in ("mean", "low", "high")]
            points[held_out, STEPS].append(Point(run, line["step"] / 1e6, *estimate))
            points[held_out, "CPU minutes"].append(Point(run, line["cpu_seconds"] / 60, *estimate))
        for name, series in _series(lines).items():
            title = f"{objective} in training" if name == "objective" else name
            title = title.replace("_", " ").replace(".", ": ")
            points.setdefault((title, STEPS), []).extend(Point(run, *xy) for xy in _thinned(series))
    return [Panel(title, x_title, found) for (title, x_title), found in points.items() if found]


def _series(lines: Sequence[Line]) -> dict[str, list[tuple[float, float]]]:
    series = defaultdict(list)
    for line in (line for line in lines if line["kind"] == PROGRESS):
        for name, value in flatten(line).items():
            if name not in NOT_DRAWN and isinstance(value, int | float) and math.isfinite(value):
                series[name].append((line["step"] / 1e6, value))
    return series


def _thinned(series: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Means of neighbouring points, which also smooths the curve."""
    width = math.ceil(len(series) / MOST_POINTS)
    parts = (series[start : start + width] for start in range(0, len(series), width))
    return [(fmean(x for x, _ in part), fmean(y for _, y in part)) for part in parts]
