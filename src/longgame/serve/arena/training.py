"""The training page: the figures of some runs, read again whenever one of them has grown."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import Query, Response
from fastapi.responses import FileResponse, JSONResponse

from longgame.core.episode import Json
from longgame.serve.arena.claims import what_it_learned
from longgame.serve.arena.game_pages import Pages
from longgame.serve.arena.result_index import choose
from longgame.serve.arena.runs import RunView
from longgame.serve.arena.site import AnyPagesDep, Site, SiteDep, chart_reply, new_router, words
from longgame.serve.http_errors import RefusalError
from longgame.train.curves import MOST_POINTS, NOT_DRAWN
from longgame.train.folder import EPISODE, EVALUATION, HANDOVER, PROGRESS, PROMOTION, Line, RunError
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
MOST_RUNS, FIRST_FIGURES = 8, 4

RunIds = Annotated[list[str] | None, Query(alias="run", max_length=MOST_RUNS)]

router = new_router()


def figures(runs: Sequence[RunView], objective: str, axis: Axis) -> list["Figure"]:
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


def _runs(site: Site, pages: Pages, ids: list[str] | None) -> tuple[list[RunView], list[RunView]]:
    """Every run of the game, and those that are to be drawn."""
    runs = [RunView(entry) for entry in site.results.runs(pages.name)]
    return runs, [run for run in runs if ids is None or run.entry.id in ids][:MOST_RUNS]


def _charts(pages: Pages, runs: list[RunView], axis: Axis) -> Iterator[Json]:
    """The runs side by side, and then the plots that `longgame report` makes of the first model."""
    from longgame.charts.arena import live_chart, themed
    from longgame.train.plots import plots

    labels = [run.label for run in runs]
    for at, figure in enumerate(figures(runs, pages.objective, axis)):
        part, spec = "first" if at < FIRST_FIGURES else "rest", live_chart(figure, labels, axis)
        chart = {"id": figure.title, "part": part, "title": figure.title, "spec": spec}
        if figure.title.startswith("held-out"):
            checks = (f"{run.label}, on {run.checked_on}" for run in runs if run.checked_on)
            chart["note"] = f"Checks made during training: {'; '.join(checks)}."
        yield chart
    for run in [run for run in runs if "model" in run.entry.content][:1]:
        try:
            drawn = plots(run.folder)
        except RunError:
            continue
        for name, chart in drawn.items():
            spec = themed(chart)
            heading = spec.pop("title")
            words = {"title": heading["text"], "note": heading["subtitle"], "run": run.label}
            yield {"id": f"report/{name}", "part": "report", **words, "spec": spec}


@router.get("/games/{game}/training/figures")
def live(
    pages: AnyPagesDep, site: SiteDep, ids: RunIds = None, axis: Axis = "steps", since: str = ""
) -> Response:
    """Nothing, if no run has changed `since` the stamp of an earlier reply."""
    runs, drawn = _runs(site, pages, ids)
    stamp = f"{hash(tuple((run.entry.id, run.changed_at, run.is_live) for run in runs)):x}"
    if stamp == since:
        return Response(status_code=204)
    facts = [run.facts() | {"is_drawn": run in drawn} for run in runs]
    for run, each in zip(runs, facts, strict=True):
        each["is_trained"] = run.entry.is_shipped and "trained" in pages.ui.models
    charts = list(_charts(pages, drawn, axis))
    return JSONResponse({"stamp": stamp, "runs": facts, "charts": charts, "most": MOST_RUNS})


@router.get("/games/{game}/training/figure.png")
def picture_of_a_figure(
    pages: AnyPagesDep, site: SiteDep, figure: str, ids: RunIds = None, axis: Axis = "steps"
) -> Response:
    for chart in _charts(pages, _runs(site, pages, ids)[1], axis):
        if chart["id"] == figure:
            return chart_reply(chart["spec"] | {"title": chart["title"]}, "png")
    raise RefusalError(404, "These runs have no such figure.")


@router.get("/games/{game}/training/picture")
def stored_picture(pages: AnyPagesDep, site: SiteDep, run: str, name: str) -> Response:
    entry = choose(site.results.runs(pages.name), run)
    if entry and (file := RunView(entry).pictures.get(name)):
        return FileResponse(file)
    raise RefusalError(404, "That run has no such picture.")


@router.get("/games/{game}/training")
def page(pages: AnyPagesDep, site: SiteDep, ids: RunIds = None) -> Response:
    """An address that names runs leads with them, and with what the home page says of them."""
    runs, named = _runs(site, pages, ids or [])
    said = [what_it_learned(run, pages) for run in named if run.entry.is_shipped]
    return site.page(pages, "training", runs=runs, is_named=bool(ids), claims=filter(None, said))
