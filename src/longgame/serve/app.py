"""The application: every route, behind one guard."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, WebSocket
from fastapi.security import HTTPBearer
from starlette.routing import Route

from longgame.core import AnyGame
from longgame.core.episode import Json
from longgame.serve import episode_routes, match_routes
from longgame.serve.agent_registry import AgentRegistry
from longgame.serve.arena import add_arena
from longgame.serve.base_app import new_app
from longgame.serve.batch_writer import BatchWriter
from longgame.serve.board_routes import add_competitions
from longgame.serve.broadcast_registry import BroadcastRegistry
from longgame.serve.environment import make_env_app
from longgame.serve.episode_routes import PoolDep
from longgame.serve.mcp_routes import McpEndpoint
from longgame.serve.middleware import RequestGuard
from longgame.serve.sessions import SessionPool
from longgame.serve.settings import ServerSettings
from longgame.store import EpisodeStore

DESCRIPTION = (
    "Matches, races and stored episodes. Each game's OpenEnv root is `/env/GAME`, and its MCP "
    "endpoint is `/mcp/GAME`."
)

router = APIRouter(tags=["Server"])
wrong_roots = APIRouter(include_in_schema=False)


def create_app(
    store: EpisodeStore,
    settings: ServerSettings,
    token: str | None = None,
    runs: Path | None = None,
) -> FastAPI:
    pool = SessionPool(AgentRegistry(settings.agents), BatchWriter(store), settings.limits)
    env_apps = {name: make_env_app(pool, game) for name, game in pool.registry.games.items()}
    mcp_apps = {name: McpEndpoint(pool, game) for name, game in pool.registry.games.items()}

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(pool.writer.close)
            stack.push_async_callback(app.state.broadcasts.stop)
            # OpenEnv expires idle sessions only if its lifespan runs, and mounting does not run it.
            for child in env_apps.values():
                await stack.enter_async_context(child.router.lifespan_context(child))
            for endpoint in mcp_apps.values():
                await stack.enter_async_context(endpoint.manager.run())
            app.state.broadcasts.open()
            yield

    # The guard checks the token. This only puts a box for it on the API's page.
    asks_for_token = [Depends(HTTPBearer(auto_error=False))] if token else []
    app = new_app(
        "Longgame", DESCRIPTION, version("longgame"), lifespan=lifespan, dependencies=asks_for_token
    )
    app.state.broadcasts = BroadcastRegistry(pool)
    for routes in (match_routes.router, episode_routes.router, router):
        app.include_router(routes)
    add_competitions(app, store.engine, settings.limits)
    for name, child in env_apps.items():
        app.mount(f"/env/{name}", child)
    for name, endpoint in mcp_apps.items():
        # A GET would open a stream on which nothing is ever sent. MCP lets a server refuse it.
        app.router.routes.append(Route(f"/mcp/{name}", endpoint, methods=["POST", "DELETE"]))
    add_arena(app, pool, runs)
    app.include_router(wrong_roots)
    app.add_middleware(RequestGuard, settings=settings, token=token)
    return app


@router.get("/health")
async def health(pool: PoolDep) -> Json:
    """The status is `healthy`, or `degraded` while moves or episodes wait for the database."""
    return {
        "status": "degraded" if pool.writer.is_failing else "healthy",
        "open_episodes": len(pool.sessions),
        "unstored_episodes": pool.writer.waiting_episodes,
        "limits": pool.limits,
    }


@router.get("/api/games")
async def list_games(pool: PoolDep) -> Json:
    """The games, with their tasks, their options' defaults, and the agents for each seat."""
    return {"games": [_listing(pool.registry, game) for game in pool.registry.games.values()]}


@wrong_roots.websocket("/ws")
@wrong_roots.websocket("/env/{name}/ws")
async def point_to_the_roots(socket: WebSocket) -> None:
    """OpenEnv's client shows an error that it is sent, but not why a handshake was refused."""
    roots = ", ".join(f"/env/{name}" for name in socket.app.state.broadcasts.pool.registry.games)
    error = {"message": f"No game is served here. The roots are {roots}.", "code": "SESSION_ERROR"}
    await socket.accept()
    await socket.send_json({"type": "error", "data": error})
    await socket.close()


def _listing(registry: AgentRegistry, game: AnyGame) -> Json:
    return {
        "name": game.name,
        "summary": game.summary,
        "rules_version": game.rules_version,
        "tasks": dict(game.tasks),
        "seats": game.seats,
        "agents": {seat: registry.names(game, seat) for seat in game.seats},
        "options": game.options.model_dump(mode="json"),
    }
