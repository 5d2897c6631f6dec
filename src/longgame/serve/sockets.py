"""Around OpenEnv's WebSocket: the limits and explanations that it lacks, and quicker steps."""

import asyncio
import json
import time
from collections.abc import Awaitable
from contextvars import ContextVar
from typing import Any, Protocol

from pydantic_core import to_json
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from longgame.core import LonggameError
from longgame.core.episode import Json
from longgame.serve.encoding import joined, spliced
from longgame.serve.http_errors import FULL, explain_faults
from longgame.serve.middleware import TokenBucket, parse_strictly
from longgame.serve.settings import Limits

MESSAGES_BETWEEN_PAUSES = 16
_ERROR_START = '{"type":"error"'


class SocketEnv(Protocol):
    async def begin(self, arguments: Json) -> Json: ...

    async def play(self, move: object) -> Json: ...

    def leave(self) -> None: ...


_current: ContextVar["_Socket | None"] = ContextVar("socket", default=None)


def bind_to_socket(session: SocketEnv) -> bool:
    """Let the current socket step a session and end it, unless the session outlives its sockets."""
    if socket := _current.get():
        socket.session = session
    return socket is not None


class SocketGuard:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self.app, self.limits = app, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            await self.app(scope, receive, send)
            return
        socket = _Socket(receive, send, self.limits)
        is_resumable = QueryParams(scope["query_string"]).get("session_id")
        _current.set(None if is_resumable else socket)
        try:
            await self.app(scope, socket.receive, socket.send)
        finally:
            socket.timer.cancel()
            if socket.session:
                socket.session.leave()


class _BadMessageError(Exception):
    """Holds an error code and a reason."""


class _Socket:
    """Answers a bad message itself. OpenEnv would drop the socket, and the episode with it."""

    def __init__(self, receive: Receive, send: Send, limits: Limits) -> None:
        self._receive, self._send, self._limits = receive, send, limits
        self._bucket = TokenBucket(limits.messages_per_second)
        self._count = 0
        self.session: SocketEnv | None = None
        self._loop, self._task = asyncio.get_running_loop(), asyncio.current_task()
        self._waiting_since: float | None = None
        self._is_idle = self._is_gone = False
        self._check_idleness()

    def _check_idleness(self) -> None:
        """One timer for the socket's life is far cheaper than a timeout for each message."""
        waited = 0 if self._waiting_since is None else time.monotonic() - self._waiting_since
        if waited < self._limits.idle_seconds:
            self.timer = self._loop.call_later(
                self._limits.idle_seconds - waited, self._check_idleness
            )
        elif self._task:
            self._is_idle = True
            self._task.cancel()

    async def receive(self) -> Message:
        while not self._is_gone:
            self._count += 1
            if self._count % MESSAGES_BETWEEN_PAUSES == 0:
                # A client that sends without waiting for replies must let the others have a turn.
                await asyncio.sleep(0)
            self._waiting_since = time.monotonic()
            try:
                message = await self._receive()
            except asyncio.CancelledError:
                if not (self._is_idle and self._task) or self._task.uncancel():
                    raise
                idle = f"Closed after {self._limits.idle_seconds:g} idle seconds."
                await self._refuse("SESSION_ERROR", f"{idle} An unfinished episode is not scored.")
                return {"type": "websocket.disconnect", "code": 1000}
            self._waiting_since = None
            if message["type"] != "websocket.receive":
                return message
            try:
                fields = self._read(message)
            except _BadMessageError as fault:
                await self._refuse(*fault.args)
                continue
            kind, data = fields.get("type"), fields.get("data")
            if not (self.session and len(fields) == 2 and isinstance(data, dict)):
                return message
            if kind == "step" and len(data) == 1 and "move" in data:
                await self._answer(self.session.play(data["move"]))
            elif kind == "reset":
                await self._answer(self.session.begin(data))
            else:
                return message
        # What it sent before it went would be played for nobody.
        return {"type": "websocket.disconnect", "code": 1006}

    async def _answer(self, seeing: Awaitable[Json]) -> None:
        """Answer a plain step or reset as OpenEnv would, without the four models that it builds."""
        try:
            seen = await seeing
        except LonggameError as error:
            code = "CAPACITY_REACHED" if str(error) == FULL else "EXECUTION_ERROR"
            await self._refuse(code, str(error))
            return
        view = seen.pop("view", None)
        data = {"reward": seen.pop("reward"), "done": seen.pop("done"), "observation": seen}
        seen["metadata"] = {}
        reply = to_json({"type": "observation", "data": data}, inf_nan_mode="null")
        if view is not None:
            # It goes into the observation, which is the last thing in the data and in the reply.
            reply = spliced(reply[:-2], b"view", joined(view)) + b"}}"
        await self._write(reply.decode())

    async def send(self, message: Message) -> None:
        if message.get("text", "").startswith(_ERROR_START):
            await self._refuse(*_explained(message["text"]))
        else:
            await self._deliver(message)

    def _read(self, message: Message) -> dict[str, Any]:
        text, most = message.get("text"), self._limits.message_bytes
        if not self._bucket.take():
            rate = f"{self._limits.messages_per_second:,} messages a second"
            raise _BadMessageError("RATE_LIMITED", f"A socket may send {rate}. Send it again.")
        if text is None:
            raise _BadMessageError("INVALID_JSON", "Send JSON in a text frame, not a binary one.")
        if len(text.encode()) > most:
            raise _BadMessageError("VALIDATION_ERROR", f"A message has at most {most:,} bytes.")
        try:
            fields = parse_strictly(text.removeprefix("\ufeff"))
        except ValueError as error:
            raise _BadMessageError("INVALID_JSON", f"Invalid JSON: {error}.") from None
        if not isinstance(fields, dict):
            raise _BadMessageError("INVALID_JSON", "A message is a JSON object.")
        return fields

    async def _refuse(self, code: str, reason: str) -> None:
        reply = {"type": "error", "data": {"message": reason, "code": code}}
        await self._write(json.dumps(reply))

    async def _write(self, text: str) -> None:
        await self._deliver({"type": "websocket.send", "text": text})

    async def _deliver(self, message: Message) -> None:
        try:
            await self._send(message)
        except OSError:
            self._is_gone = True


def _explained(reply: str) -> tuple[str, str]:
    """OpenEnv's client shows only an error's code and message, so they must say it all."""
    error = json.loads(reply)["data"]
    if error["message"] == FULL or error["code"] == "CAPACITY_REACHED":
        return "CAPACITY_REACHED", FULL
    if "errors" in error:
        hint = 'A step is {"type": "step", "data": {"move": ...}}.'
        return error["code"], f"{explain_faults(error['errors'])} {hint}"
    return error["code"], error["message"]
