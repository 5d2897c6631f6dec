"""One seat of a game as an OpenEnv environment, and OpenEnv's own routes around it."""

import asyncio
from functools import partial
from typing import Annotated, Any, NoReturn, Self

from fastapi import FastAPI
from openenv.core.env_server import Action, Environment, HTTPEnvServer, Observation, State
from openenv.core.env_server.types import ConcurrencyConfig, EnvironmentMetadata, ServerMode
from pydantic import ConfigDict, Field, SkipValidation, create_model
from pydantic_core import from_json

from longgame.core import AnyGame, Decision, UsageError
from longgame.core.episode import Json
from longgame.core.errors import require_known
from longgame.core.seeds import SPLITS
from longgame.serve.base_app import new_app
from longgame.serve.encoding import joined
from longgame.serve.http_errors import RefusalError
from longgame.serve.schemas import ChoosesFields, SeatedResetParams, SeatObservationFields, seen_by
from longgame.serve.sessions import GameSession, SessionPool, as_lost
from longgame.serve.sockets import SocketGuard, bind_to_socket

NO_EPISODE = (
    "Call reset before step. If an episode was under way, it is lost and was not scored: "
    "its connection dropped or was idle too long, or an earlier reply said why."
)
PROTOCOL_VERSION = "1.0.0"
"""OpenEnv's validator reads the version of its HTTP standard from the OpenAPI document."""


class Reset(SeatedResetParams, ChoosesFields):
    episode_id: Annotated[str, Field(max_length=255)] | None = None


class SeatObservation(Observation):  # type: ignore[misc]
    """It has the fields that the reset chose."""

    model_config = ConfigDict(extra="allow")

    @classmethod
    def of(cls, seen: Json) -> Self:
        return cls(**seen | ({"view": from_json(joined(seen["view"]))} if "view" in seen else {}))


class SeatState(State):  # type: ignore[misc]
    """Any client can read this, so it holds no secret before the end."""

    task: str | None = None
    seat: str | None = None
    done: bool = False
    seed: str | None = None
    stored_as: str | None = None


class GameEnvironment(Environment):  # type: ignore[misc]
    SUPPORTS_CONCURRENT_SESSIONS = True
    # OpenEnv would otherwise keep a thread for each session, though all play is on the loop.
    REQUIRES_SINGLE_THREAD_EXECUTOR = True

    def __init__(self, pool: SessionPool, game: AnyGame) -> None:
        super().__init__()
        self._pool, self._game = pool, game
        self._session: GameSession | None = None
        self._seat = ""
        self._request = Reset()
        self._loop: asyncio.AbstractEventLoop | None = None

    async def reset_async(self, /, **arguments: Any) -> SeatObservation:
        self._loop = None if bind_to_socket(self) else asyncio.get_running_loop()
        return SeatObservation.of(await self.begin(arguments))

    async def step_async(self, action: Action, **_: Any) -> SeatObservation:
        return SeatObservation.of(await self.play(action.move))

    async def begin(self, arguments: Json) -> Json:
        # Even a refused reset ends the last episode, or a trainer could step on in it unawares.
        self.leave()
        self._request, session = await Reset.open_alone(self._pool, self._game.name, arguments)
        self._session, self._seat = session, self._request.seat_in(session.match.game)
        return await self._advance(session, None)

    async def play(self, move: object) -> Json:
        if self._session is None:
            raise UsageError(NO_EPISODE)
        if self._session.ending:
            raise UsageError("The episode has ended, so there are no more moves. Call reset.")
        return await self._advance(self._session, Decision(move))

    async def _advance(self, session: GameSession, decision: Decision | None) -> Json:
        try:
            if decision is not None:
                session.play(self._seat, decision)
            await session.let_agents_move()
            seen = seen_by(session.match, self._seat, self._request.fields)
            if seen["done"]:
                await session.store("openenv")
        except Exception as error:
            self.leave()
            raise as_lost(error) from None
        return seen

    def leave(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            session.close()

    def close(self) -> None:
        # OpenEnv calls this from a thread. A session that is bound to a socket ends with that.
        if self._loop is not None:
            self._loop.call_soon_threadsafe(self.leave)

    def reset(self, *arguments: Any, **named: Any) -> NoReturn:
        raise NotImplementedError("OpenEnv calls reset_async.")

    def step(self, *arguments: Any, **named: Any) -> NoReturn:
        raise NotImplementedError("OpenEnv calls step_async.")

    @property
    def state(self) -> SeatState:
        if (session := self._session) is None:
            return SeatState()
        return SeatState(
            episode_id=self._request.episode_id or session.id,
            step_count=session.match.moves_made(self._seat),
            task=session.match.task,
            seat=self._seat,
            done=session.ending is not None,
            seed=str(session.match.seed) if session.ending else None,
            stored_as=session.id if session.ending and session.ending.is_stored else None,
        )

    def get_metadata(self) -> EnvironmentMetadata:
        game = self._game
        tasks = "".join(f"- `{task}`: {summary}\n" for task, summary in game.tasks.items())
        return EnvironmentMetadata(
            name=game.name,
            description=game.summary,
            version=str(game.rules_version),
            readme_content=f"Seats: {', '.join(game.seats)}.\n\nTasks:\n\n{tasks}",
        )

    # OpenEnv's task API. A task is the arguments of a reset.

    def list_splits(self) -> list[str]:
        return list(SPLITS)

    def list_tasks(self, split: str) -> list[Json]:
        require_known("split", split, SPLITS)
        return [{"task": task, "split": split} for task in self._game.tasks]

    def num_tasks(self, split: str) -> int:
        return len(self.list_tasks(split))

    def get_task(self, split: str, index: int) -> Json:
        return self.list_tasks(split)[index]

    def get_task_range(self, split: str, start: int | None, stop: int | None) -> list[Json]:
        return self.list_tasks(split)[start:stop]


class _Described(Observation, SeatObservationFields):  # type: ignore[misc]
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
