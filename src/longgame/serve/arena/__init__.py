"""The arena: the server's pages. A game's own are found through its `ui`."""

from pathlib import Path

from fastapi import FastAPI

from longgame.serve.arena import (
    audits,
    competitions,
    ladders,
    leaderboard,
    pages,
    replays,
    reviews,
    scripts,
    training,
)
from longgame.serve.arena.site import Site, Statics
from longgame.serve.sessions import SessionPool


def add_arena(app: FastAPI, pool: SessionPool, runs: Path | None) -> None:
    app.state.site = site = Site(pool, runs)
    # The last has the route that takes any page's name.
    parts = competitions, ladders, leaderboard, audits, training, scripts, replays, reviews, pages
    for part in parts:
        app.include_router(part.router, include_in_schema=False)
    app.mount("/static", Statics(directory=Path(__file__).with_name("static")))
    for name, game in site.games.items():
        if game.ui.folder:
            app.mount(f"/ui/{name}", Statics(directory=game.ui.folder / "static"))
