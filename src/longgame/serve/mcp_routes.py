"""A standard MCP endpoint for each game, over streamable HTTP."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from longgame.core import AnyGame, Decision, GiveUp
from longgame.core.episode import Json
from longgame.core.errors import require_known
from longgame.interop.mcp import Session, make_server
from longgame.serve.http_errors import RefusalError
from longgame.serve.schemas import SeatedResetParams
from longgame.serve.sessions import GameSession, SessionPool, as_lost

SPARE_CLIENTS = 1024
"""How many more clients a game takes than the server has open episodes."""
LINGER_SECONDS = 1800
"""How long a silent client is kept past the idle limit, so that it can hear of its forfeit."""


class McpEndpoint:
    """An ASGI app. Its `manager` must be running."""

    def __init__(self, pool: SessionPool, game: AnyGame) -> None:
        self.manager = StreamableHTTPSessionManager(
            make_server(game, list(game.tasks), partial(_open_session, pool, game)),
            json_response=True,
            session_idle_timeout=pool.limits.idle_seconds + LINGER_SECONDS,
            max_request_body_size=pool.limits.message_bytes,
            max_sessions=pool.limits.open_episodes + SPARE_CLIENTS,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.manager.handle_request(scope, receive, send)


@asynccontextmanager
async def _open_session(pool: SessionPool, game: AnyGame) -> AsyncIterator[Session]:
    session = ServedSession(pool, game)
    try:
        yield session
        # The client has left. A server that stops cancels this instead, and charges nobody.
        async with session.lock:
            if session.is_open:
                with suppress(RefusalError):
                    await session.play(GiveUp())
    finally:
        session.leave()


class ServedSession(Session):
    def __init__(self, pool: SessionPool, game: AnyGame) -> None:
        super().__init__()
        self._pool, self._game = pool, game
        self._episode: GameSession | None = None
        self._idle_timer: asyncio.Task[None] | None = None

    async def start(self, task: str, query: Mapping[str, str]) -> None:
        given = _fields(query) | {"task": task}
        request, self._episode = await SeatedResetParams.open_alone(
            self._pool, self._game.name, given
        )
        self.match, self.seat = self._episode.match, request.seat_in(self._episode.match.game)
        await self._advance()

    async def play(self, move: object) -> None:
        self._stop_timer()
        await self._advance(Decision(move))

    def leave(self) -> None:
        self._stop_timer()
        if self._episode is not None:
            self._episode.close()

    async def _advance(self, *decisions: Decision | None) -> None:
        episode = self._episode
        assert episode is not None
        try:
            for decision in decisions:
                episode.play(self.seat, decision)
            await episode.let_agents_move()
            if self.is_open:
                self._idle_timer = asyncio.create_task(self._forfeit_when_idle())
            else:
                await episode.store("mcp")
        except Exception as error:
            self.match = None
            episode.close()
            raise as_lost(error) from None

    async def _forfeit_when_idle(self) -> None:
        """The SDK's own timer will not do, since a client's pings hold it off."""
        await asyncio.sleep(self._pool.limits.idle_seconds)
        async with self.lock:
            self._idle_timer = None
            with suppress(RefusalError):
                await self._advance(None)

    def _stop_timer(self) -> None:
        if self._idle_timer is not None:
            self._idle_timer.cancel()


def _fields(query: Mapping[str, str]) -> Json:
    """Those of a reset, from an address such as `?seat=client&opponents.vendor=linear`."""
    fields: Json = {"opponents": {}, "options": {}}
    for key, value in query.items():
        table, _, name = key.partition(".")
        if name and table in ("opponents", "options"):
            fields[table][name] = value
        else:
            known = ("seat", "split", "opponents.SEAT", "options.KEY")
            require_known("parameter of the address", key, known)
            fields[key] = value
    return fields
