"""The training page: the figures of some runs, read again whenever one of them has grown."""

from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import FileResponse, JSONResponse

from longgame.serve.arena.library import choose
from longgame.serve.arena.runs import Axis, Run, figures
from longgame.serve.arena.site import InWing, OnSite, Site, chart_reply, new_router
from longgame.serve.arena.wings import Wing
from longgame.serve.refusals import RefusalError

MOST_RUNS = 8

RunIds = Annotated[list[str] | None, Query(alias="run", max_length=MOST_RUNS)]

router = new_router()


def _runs(site: Site, wing: Wing, ids: list[str] | None) -> tuple[list[Run], list[Run]]:
    """Every run of the game, and those that are to be drawn."""
    runs = [Run(entry) for entry in site.library.runs(wing.name)]
    return runs, [run for run in runs if ids is None or run.entry.id in ids][:MOST_RUNS]


@router.get("/games/{game}/training/figures")
def live(
    wing: InWing, site: OnSite, ids: RunIds = None, axis: Axis = "steps", since: str = ""
) -> Response:
    """Nothing, if no run has changed `since` the stamp of an earlier reply."""
    from longgame.charts.live import live_chart

    runs, drawn = _runs(site, wing, ids)
    stamp = f"{hash(tuple((run.entry.id, run.changed_at) for run in runs)):x}"
    if stamp == since:
        return Response(status_code=204)
    labels = [run.label for run in drawn]
    charts = [
        {"title": figure.title, "spec": live_chart(figure, labels, axis)}
        for figure in figures(drawn, wing.game.objective, axis)
    ]
    facts = [run.facts() | {"is_drawn": run in drawn} for run in runs]
    return JSONResponse({"stamp": stamp, "runs": facts, "charts": charts, "most": MOST_RUNS})


@router.get("/games/{game}/training/figure.png")
def picture_of_a_figure(
    wing: InWing, site: OnSite, title: str, ids: RunIds = None, axis: Axis = "steps"
) -> Response:
    from longgame.charts.live import live_chart

    _, drawn = _runs(site, wing, ids)
    for figure in figures(drawn, wing.game.objective, axis):
        if figure.title == title:
            return chart_reply(live_chart(figure, [run.label for run in drawn], axis), "png")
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
