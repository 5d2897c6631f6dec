"""A game's OpenEnv root: OpenEnv's own routes around `GameEnvironment`."""

from functools import partial
from typing import Annotated, Any, NoReturn

from fastapi import FastAPI
from openenv.core.env_server import Action, HTTPEnvServer
from openenv.core.env_server.types import ConcurrencyConfig, ServerMode
from pydantic import Field, SkipValidation, create_model

from longgame.core import AnyGame
from longgame.core.episode import Json
from longgame.serve.base_app import new_app
from longgame.serve.environment import GameEnvironment, SeatObservation, SeatState
from longgame.serve.refusals import RefusalError
from longgame.serve.sessions import SessionPool
from longgame.serve.sockets import SocketGuard

PROTOCOL_VERSION = "1.0.0"
"""OpenEnv's validator reads the version of its HTTP standard from the OpenAPI document."""


class _Described(SeatObservation):
    """For `/schema` alone, which must describe views as they are sent."""

    @classmethod
    def model_json_schema(cls, *arguments: Any, **named: Any) -> Json:
        return super().model_json_schema(mode="serialization")


def make_env_app(pool: SessionPool, game: AnyGame) -> FastAPI:
    app = new_app(f"{game.name} over OpenEnv", game.summary, PROTOCOL_VERSION)
    # The game judges each move, and explains and prices a wrong one.
    described = Field(description="An action, or its text spelling.")
    move: Any = Annotated[str | game.action_type, SkipValidation, described]
    server = HTTPEnvServer(
        partial(GameEnvironment, pool, game),
        create_model("Move", __base__=Action, move=move),
        create_model("Observation", __base__=_Described, view=game.view_type),
        concurrency_config=ConcurrencyConfig(
            max_concurrent_envs=pool.limits.open_episodes,
            session_timeout=pool.limits.idle_seconds,
        ),
        env_name=game.name,
        state_cls=SeatState,
    )
    # This mode leaves out OpenEnv's HTTP routes for play, which forget the episode at each call.
    server.register_routes(app, ServerMode.PRODUCTION)

    async def refuse() -> NoReturn:
        raise RefusalError(
            400,
            f"OpenEnv keeps episodes only on its WebSocket: use /env/{game.name}/ws, as OpenEnv's "
            "clients do. To play over plain HTTP, start with POST /api/matches.",
        )

    for method, path in (("POST", "/reset"), ("POST", "/step"), ("GET", "/state")):
        app.add_api_route(
            path,
            refuse,
            methods=[method],
            status_code=400,
            response_model=None,
            summary="Refused: use /ws, or /api/matches",
        )

    @app.get("/", include_in_schema=False)
    async def index() -> Json:
        return {
            route: f"/env/{game.name}/{route}" for route in ("ws", "schema", "metadata", "docs")
        }

    app.add_middleware(SocketGuard, limits=pool.limits)
    return app
