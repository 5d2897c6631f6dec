"""The training page: the figures of some runs, read again whenever one of them has grown."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import FileResponse, JSONResponse

from longgame.core.episode import Json
from longgame.serve.arena.curves import Axis, figures
from longgame.serve.arena.library import choose
from longgame.serve.arena.runs import Run
from longgame.serve.arena.site import InWing, OnSite, Site, chart_reply, new_router
from longgame.serve.arena.wings import Wing
from longgame.serve.http_errors import RefusalError
from longgame.train.folder import RunError

MOST_RUNS, FIRST_FIGURES = 8, 4

RunIds = Annotated[list[str] | None, Query(alias="run", max_length=MOST_RUNS)]

router = new_router()


def _runs(site: Site, wing: Wing, ids: list[str] | None) -> tuple[list[Run], list[Run]]:
    """Every run of the game, and those that are to be drawn."""
    runs = [Run(entry) for entry in site.library.runs(wing.name)]
    return runs, [run for run in runs if ids is None or run.entry.id in ids][:MOST_RUNS]


def _charts(wing: Wing, runs: list[Run], axis: Axis) -> Iterator[Json]:
    """The runs side by side, and then the plots that `longgame report` makes of the first model."""
    from longgame.charts.arena import live_chart, themed
    from longgame.train.plots import plots

    labels = [run.label for run in runs]
    for at, figure in enumerate(figures(runs, wing.game.objective, axis)):
        part, spec = "first" if at < FIRST_FIGURES else "rest", live_chart(figure, labels, axis)
        yield {"id": figure.title, "part": part, "title": figure.title, "spec": spec}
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
    wing: InWing, site: OnSite, ids: RunIds = None, axis: Axis = "steps", since: str = ""
) -> Response:
    """Nothing, if no run has changed `since` the stamp of an earlier reply."""
    runs, drawn = _runs(site, wing, ids)
    stamp = f"{hash(tuple((run.entry.id, run.changed_at, run.is_live) for run in runs)):x}"
    if stamp == since:
        return Response(status_code=204)
    facts = [run.facts() | {"is_drawn": run in drawn} for run in runs]
    charts = list(_charts(wing, drawn, axis))
    return JSONResponse({"stamp": stamp, "runs": facts, "charts": charts, "most": MOST_RUNS})


@router.get("/games/{game}/training/figure.png")
def picture_of_a_figure(
    wing: InWing, site: OnSite, figure: str, ids: RunIds = None, axis: Axis = "steps"
) -> Response:
    for chart in _charts(wing, _runs(site, wing, ids)[1], axis):
        if chart["id"] == figure:
            return chart_reply(chart["spec"] | {"title": chart["title"]}, "png")
    raise RefusalError(404, "These runs have no such figure.")


@router.get("/games/{game}/training/picture")
def stored_picture(wing: InWing, site: OnSite, run: str, name: str) -> Response:
    entry = choose(site.library.runs(wing.name), run)
    if entry and (file := Run(entry).pictures.get(name)):
        return FileResponse(file)
    raise RefusalError(404, "That run has no such picture.")


@router.get("/games/{game}/training")
def page(wing: InWing, site: OnSite) -> Response:
    return site.page(wing, "training", runs=_runs(site, wing, None)[0])
