"""The arena: the server's pages. A game's own are found through its `ui`.

The pages are Jinja templates and plain ES modules, with no build step. Under `static/`:

- `js/lanes.js` is an episode as frames, live or from a record. Every board and panel draws a lane.
- `js/theatre.js` shows lanes with a scrubber, and `js/seat.js` is a seat that outlasts a reload.
- `js/sitting.js` is what every Play page does, and `js/gestures.js` guards against double clicks.
- `js/dom.js` is the one way to make an element. The security policy forbids one made from a string.
- `vendor/` holds Vega and the fonts, as `scripts/vendor.sh` copies them.

A game's `ui` is a `core.ui.UIManifest`, which is not public yet. It holds a title, a reward table,
claims, `pages` and the `facts` that scripts need. Each file in its `ui/` folder is optional:

- `static/theme.css`, `cover.svg` and `ui.css` are its three colours, its picture and its styles.
- `static/board.js` exports `pace` and `createBoard()`, which draws a lane's frame. It may name the
  rewards that are `withheld`, or `explain` an ending.
- `templates/SLUG.html` is one of its pages. One with a shared page's slug replaces that page.
"""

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
