"""`report`: the learning curves of one run, or of several side by side."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from longgame.charts.files import CHART
from longgame.core import UsageError
from longgame.core.extras import needing_extra
from longgame.core.text import printable
from longgame.train.folder import EVALUATION, PROGRESS, Line, RunError, RunFolder
from longgame.train.recipe import flatten

if TYPE_CHECKING:
    from longgame.charts.curves import Panel

FORMATS = (".png", ".svg")
MAX_RUNS = 20
MOST_POINTS = 150
NOT_DRAWN = ("step", "seconds", "cpu_seconds", "games")
PLOTS = "plots"
MILLION = 1_000_000


def report(runs: Path | str | Sequence[Path | str], out: Path | str | None = None) -> Path:
    """Draw every logged figure. By default the picture is `report.png` in the first run.

    A language model's run, given alone, then also gets each plot as a file of its own.
    """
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
    CHART.require_writable(path)
    with needing_extra("train"):
        from longgame.charts.curves import curves
        from longgame.charts.rendering import render
        from longgame.charts.training import sheet
        from longgame.train.plots import plots
    if len(folders) == 1 and "model" in folders[0].description():
        drawn = plots(folders[0])
        singles = {
            folders[0].path / PLOTS / f"{name}.png": drawn[name] for name in drawn if not out
        }
        for file in singles:
            CHART.require_writable(file)
        for file, chart in singles.items():
            CHART.write(file, render(sheet([chart]), ".png"))
        CHART.write(path, render(sheet([*drawn.values()]), path.suffix.lower()))
        return path
    panels = _panels(logs, objectives.pop() if len(objectives) == 1 else "objective")
    CHART.write(path, render(curves(panels, list(logs)), path.suffix.lower()))
    return path


def _names(folders: Sequence[RunFolder]) -> list[str]:
    """As much of each path as tells it from the others."""
    paths = [folder.path.resolve() for folder in folders]
    common = os.path.commonpath([path.parent for path in paths])
    return [printable(str(path.relative_to(common))) for path in paths]


def _panels(logs: dict[str, list[Line]], objective: str) -> list["Panel"]:
    from longgame.charts.curves import Panel, Point

    held_out = f"held-out {objective}, with its 95% interval"
    unit = MILLION if any(lines[-1]["step"] >= MILLION for lines in logs.values()) else 1
    steps = "steps" if unit == 1 else "millions of steps"
    points: dict[tuple[str, str], list[Point]] = {
        (held_out, steps): [],
        (held_out, "CPU minutes"): [],
        (f"{objective} in training", steps): [],
    }
    for run, lines in logs.items():
        for line in (line for line in lines if line["kind"] == EVALUATION):
            estimate = [line["objective"][part] for part in ("mean", "low", "high")]
            points[held_out, steps].append(Point(run, line["step"] / unit, *estimate))
            points[held_out, "CPU minutes"].append(Point(run, line["cpu_seconds"] / 60, *estimate))
        for name, series in _series(lines, unit).items():
            title = f"{objective} in training" if name == "objective" else name
            title = title.replace("_", " ").replace(".", ": ")
            points.setdefault((title, steps), []).extend(Point(run, *xy) for xy in _thinned(series))
    return [Panel(title, x_title, found) for (title, x_title), found in points.items() if found]


def _series(lines: Sequence[Line], unit: int) -> dict[str, list[tuple[float, float]]]:
    series = defaultdict(list)
    for line in (line for line in lines if line["kind"] == PROGRESS):
        for name, value in flatten(line).items():
            if name not in NOT_DRAWN and isinstance(value, int | float) and math.isfinite(value):
                series[name].append((line["step"] / unit, value))
    return series


def _thinned(series: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Means of neighbouring points, which also smooths the curve."""
    width = math.ceil(len(series) / MOST_POINTS)
    parts = (series[start : start + width] for start in range(0, len(series), width))
    return [(fmean(x for x, _ in part), fmean(y for _, y in part)) for part in parts]
