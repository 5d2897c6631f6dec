"""What every page shares: the games, the results, the templates, the security policy and errors."""

import logging
import shlex
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.routing import APIRoute
from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined
from starlette.concurrency import run_in_threadpool
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from longgame.core import LonggameError
from longgame.core.episode import Json
from longgame.core.errors import unknown_name
from longgame.match.usage import dollars
from longgame.serve.arena.game_pages import GamePages, OutsidePages, Pages
from longgame.serve.arena.job_cache import JobCache
from longgame.serve.arena.result_index import ResultIndex
from longgame.serve.base_app import as_refusal
from longgame.serve.http_errors import RefusalError
from longgame.serve.sessions import SessionPool

POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "font", "connect")),
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
    # With no policy that could make one, no string can become markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # A browser asks whether a file has changed, so that an upgrade never mixes two releases.
    "Cache-Control": "no-cache",
}
_log = logging.getLogger(__name__)


class Statics(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


class Site:
    def __init__(self, pool: SessionPool, runs: Path | None) -> None:
        self.pool, self.results, self.jobs = pool, ResultIndex(runs), JobCache()
        self.reviews = JobCache()
        """They have a queue of their own, so that no page waits behind them."""
        games = sorted(
            map(GamePages, pool.registry.games.values()), key=lambda pages: pages.ui.order
        )
        self.games = {pages.name: pages for pages in games}
        own = {w.name: FileSystemLoader(w.ui.folder / "templates") for w in games if w.ui.folder}
        shared = FileSystemLoader(Path(__file__).with_name("templates"))
        self._templates = Environment(
            loader=ChoiceLoader([shared, PrefixLoader(own)]),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(figure=figure, words=words, shell=shlex.quote)
        self._templates.filters.update(dollars=dollars, game_title=self.title_of)
        self._templates.tests["served"] = lambda pages: isinstance(pages, GamePages)
        # The order of a game's facts is the order in which its pages show them.
        self._templates.policies["json.dumps_kwargs"] = {}

    def environments(self) -> dict[str, OutsidePages]:
        """By slug, whatever has records and is not served here. It blocks."""
        subjects = sorted(self.results.subjects().items())
        found = (OutsidePages(name, slugs) for name, slugs in subjects if name not in self.games)
        return {pages.slug: pages for pages in found}

    def path_of(self, name: str) -> str:
        """Where the pages of a game or an outside environment are."""
        return (self.games.get(name) or OutsidePages(name, ())).path

    def title_of(self, name: str) -> str:
        return self.games[name].ui.title if name in self.games else name

    def page(self, pages: Pages, slug: str, /, **context: Any) -> HTMLResponse:
        return self.render(pages.template(slug), pages=pages, slug=slug, **context)

    def render(self, template: str, /, status: int = 200, **context: object) -> HTMLResponse:
        shared: Json = {"games": list(self.games.values()), "pages": None, "slug": None}
        text = self._templates.get_template(template).render(shared | context)
        return HTMLResponse(text, status, HEADERS)


def figure(value: object, digits: int | None = None) -> str:
    """A number as the pages show it. Anything else is left as it is."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if digits is None:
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
                pages = site.games.get(request.path_params.get("game", ""))
                return site.render("refusal.html", refusal.status, refusal=refusal, pages=pages)

        return explaining


def new_router() -> APIRouter:
    return APIRouter(route_class=_Route)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


SiteDep = Annotated[Site, Depends(_site)]


async def _pages(game: str, site: SiteDep) -> GamePages:
    if game not in site.games:
        raise RefusalError(404, unknown_name("game", game, site.games))
    return site.games[game]


PagesDep = Annotated[GamePages, Depends(_pages)]


async def _any_pages(game: str, site: SiteDep) -> Pages:
    outside = {} if game in site.games else await run_in_threadpool(site.environments)
    return outside.get(game) or await _pages(game, site)


AnyPagesDep = Annotated[Pages, Depends(_any_pages)]
"""For a page that shows only records, and so suits an outside environment too."""
