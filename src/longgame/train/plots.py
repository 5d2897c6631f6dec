"""What is drawn of one language-model run."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

from longgame.charts import training as charts
from longgame.charts.curves import Point
from longgame.core.episode import Json
from longgame.train.folder import (
    EPISODE,
    EVALUATION,
    HANDOVER,
    PROGRESS,
    PROMOTION,
    Line,
    RunFolder,
)
from longgame.train.language.plan import DAGGER, RL, WARM_START
from longgame.train.recipe import flatten

MOST_POINTS = 30
TASK_SETTINGS = ("tasks", "warm_start.tasks", "dagger.tasks")

Series = Iterable[tuple[str, int, float]]
"""Names, steps and values."""


def plots(folder: RunFolder) -> dict[str, Any]:
    """Each chart, by the name of its file. One with nothing to show is left out."""
    lines, description = folder.lines(), folder.description()
    settings = flatten(description["settings"])
    taught = {task for key in TASK_SETTINGS for task in settings.get(key, ())}
    taught |= {
        task for line in lines if line["kind"] == EVALUATION for task in line.get("tasks", ())
    }
    curves = _curves(lines, str(description.get("objective")))
    return dict([*curves, *_comparisons(folder.comparison(), taught)])


def _curves(lines: Sequence[Line], objective: str) -> Iterator[tuple[str, Any]]:
    episodes, steps, evaluations = (
        [line for line in lines if line["kind"] == kind] for kind in (EPISODE, PROGRESS, EVALUATION)
    )
    events = {
        line["step"]: f"promoted to {line['to']}" for line in lines if line["kind"] == PROMOTION
    }
    events |= {line["step"]: f"{line['to']} learns" for line in lines if line["kind"] == HANDOVER}
    events |= {a["step"]: RL for a, b in pairwise(steps) if a["stage"] == DAGGER != b["stage"]}
    name_of = _namer(episodes)
    for name, key, title in ("reward", "return", "Return"), ("objective", "objective", objective):
        points = _means((name_of(line), line["step"], line[key]) for line in episodes)
        points += [
            Point(f"{line['seat']}: held out, greedy", line["step"], *line[key].values())
            for line in evaluations
        ]
        if points:
            note = "Lines are training episodes. Bars are 95% intervals."
            yield name, charts.lines(title.capitalize(), points, events, note)
    for name, key, title, stages in (
        ("warm-start-loss", "loss", "Loss in the warm start", [WARM_START]),
        ("dagger-loss", "loss", "Loss in DAgger", [DAGGER]),
        ("agreement", "agreement", "Share of moves that are the teacher's", [DAGGER]),
        ("loss", "loss", "Loss in RL", [RL]),
        ("kl", "kl", "KL divergence from where RL began, for each token", [RL]),
        ("illegal-moves", "illegal_rate", "Share of moves that are illegal", [DAGGER, RL]),
    ):
        chosen = [line for line in steps if key in line and line["stage"] in stages]
        if points := _means((line["seat"], line["step"], line[key]) for line in chosen):
            yield name, charts.lines(title, points, events if RL in stages else {})
    for title in dict.fromkeys(title for line in episodes for title in line.get("figures", {})):
        points = _means(
            (name, line["step"], value)
            for line in episodes
            for name, value in line.get("figures", {}).get(title, {}).items()
        )
        name = "-".join("".join(c if c.isalnum() else " " for c in title.lower()).split())
        yield name, charts.lines(title.capitalize(), points, events, "In training episodes.")


def _namer(episodes: Sequence[Line]) -> Callable[[Line], str]:
    has_seats = len({line["seat"] for line in episodes}) > 1
    return lambda line: f"{line['seat']}: {line['task']}" if has_seats else line["task"]


def _means(series: Series) -> list[Point]:
    """Means over stretches of steps, which is what makes a curve of single episodes readable."""
    values = list(series)
    steps = [step for _, step, _ in values] or [0]
    width, groups = (max(steps) - min(steps)) // MOST_POINTS + 1, defaultdict(list)
    for name, step, value in values:
        groups[name, (step - steps[0]) // width].append((step, value))
    return [
        Point(name, fmean(x for x, _ in group), fmean(y for _, y in group))
        for (name, _), group in groups.items()
    ]


def _comparisons(comparison: Json, taught: Collection[str]) -> Iterator[tuple[str, Any]]:
    def kept_out(rows: Sequence[Json]) -> str:
        tasks = dict.fromkeys(task for row in rows for task in row["tasks"] if task not in taught)
        return f" Kept out of this run: {', '.join(tasks)}." if tasks else ""

    if rows := comparison.get("rows"):
        bars = [_cell(row["decoding"] or "script", row) for row in rows]
        note = f"{rows[0]['episodes']:,} held-out seeds, with 95% intervals.{kept_out(rows)}"
        yield "stages", charts.bars("Return at each stage", bars, note)
    if rows := comparison.get("transfer"):
        cells = [_cell(row["tasks"][0], row) for row in rows]
        note = f"Return on {rows[0]['episodes']:,} held-out seeds of each task, greedy."
        note += kept_out(rows)
        first, *_, last, reference = dict.fromkeys(cell["name"] for cell in cells)
        ends = [cell for cell in cells if cell["name"] in (first, last, reference)]
        yield "by-task", charts.bars("Untrained against trained, by task", ends, note)
        yield "transfer", charts.heatmap("Transfer: each checkpoint on each task", cells, note)


def _cell(group: str, row: Json) -> Json:
    return {"group": group, "name": row["stage"], **row["return"]}
