"""What every page shares: the games, the records, the templates, and how a page refuses."""

import logging
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.routing import APIRoute
from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined

from longgame.core import LonggameError
from longgame.core.episode import Json
from longgame.core.errors import unknown_name
from longgame.serve.arena.library import Library
from longgame.serve.arena.statics import HEADERS
from longgame.serve.arena.wings import Wing
from longgame.serve.arena.workshop import Workshop
from longgame.serve.base_app import as_refusal
from longgame.serve.http_errors import RefusalError
from longgame.serve.sessions import SessionPool

_log = logging.getLogger(__name__)


class Site:
    def __init__(self, pool: SessionPool, runs: Path | None) -> None:
        self.pool, self.library, self.workshop = pool, Library(runs), Workshop()
        wings = sorted(map(Wing, pool.registry.games.values()), key=lambda wing: wing.room.order)
        self.wings = {wing.name: wing for wing in wings}
        own = {
            w.name: FileSystemLoader(w.room.folder / "templates") for w in wings if w.room.folder
        }
        shared = FileSystemLoader(Path(__file__).with_name("templates"))
        self._templates = Environment(
            loader=ChoiceLoader([shared, PrefixLoader(own)]),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(figure=figure, words=words)
        # The order of a game's facts is the order in which its pages show them.
        self._templates.policies["json.dumps_kwargs"] = {}

    def page(self, wing: Wing, slug: str, /, **context: Any) -> HTMLResponse:
        return self.render(wing.template(slug), wing=wing, slug=slug, **context)

    def render(self, template: str, /, status: int = 200, **context: object) -> HTMLResponse:
        shared: Json = {"wings": list(self.wings.values()), "wing": None, "slug": None}
        text = self._templates.get_template(template).render(shared | context)
        return HTMLResponse(text, status, HEADERS)


def figure(value: object) -> str:
    """A number as the pages show it. Anything else is left as it is."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    digits = 0 if isinstance(value, int) else 1 if abs(value) >= 10 else 3
    return f"{value:z,.{digits}f}".replace("-", "\N{MINUS SIGN}")


def words(name: object) -> str:
    return str(name).replace("_", " ")


def chart_reply(spec: Json, suffix: str) -> Response:
    """One spec gives both the live chart and the picture. Drawing blocks."""
    if suffix == "json":
        return JSONResponse(spec)
    from longgame.charts.rendering import render

    return Response(render(spec, ".png"), media_type="image/png")


class _Route(APIRoute):
    """It refuses a browser with a page, and a script with the usual JSON."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explaining(request: Request) -> Response:
            try:
                return await handle(request)
            except Exception as error:
                if "text/html" not in request.headers.get("accept", ""):
                    raise
                if not isinstance(error, LonggameError | RequestValidationError):
                    _log.exception("The page %r failed.", request.url.path)
                site, refusal = await _site(request), as_refusal(error)
                wing = site.wings.get(request.path_params.get("game", ""))
                return site.render("refusal.html", refusal.status, refusal=refusal, wing=wing)

        return explaining


def new_router() -> APIRouter:
    return APIRouter(route_class=_Route)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


OnSite = Annotated[Site, Depends(_site)]


async def _wing(game: str, site: OnSite) -> Wing:
    if game not in site.wings:
        raise RefusalError(404, unknown_name("game", game, site.wings))
    return site.wings[game]


InWing = Annotated[Wing, Depends(_wing)]
