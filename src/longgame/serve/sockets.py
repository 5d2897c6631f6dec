"""The limits and explanations that OpenEnv's WebSocket lacks."""

import asyncio
import json
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from longgame.serve.guards import parse_strictly
from longgame.serve.rates import Bucket
from longgame.serve.refusals import FULL, explain_faults
from longgame.serve.settings import Limits

MESSAGES_BETWEEN_PAUSES = 16
_ERROR_START = '{"type":"error"'


class SocketGuard:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self.app, self.limits = app, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            await self.app(scope, receive, send)
            return
        socket = _Socket(receive, send, self.limits)
        try:
            await self.app(scope, socket.receive, socket.send)
        finally:
            socket.timer.cancel()


class _Socket:
    """Answers a bad message itself. OpenEnv would drop the socket, and the episode with it."""

    def __init__(self, receive: Receive, send: Send, limits: Limits) -> None:
        self._receive, self._send, self._limits = receive, send, limits
        self._bucket = Bucket(limits.messages_per_second)
        self._count = 0
        self._loop, self._task = asyncio.get_running_loop(), asyncio.current_task()
        self._waiting_since: float | None = None
        self._is_idle = False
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
        while True:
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
            if message["type"] != "websocket.receive" or not (fault := self._fault_in(message)):
                return message
            await self._refuse(*fault)

    async def send(self, message: Message) -> None:
        if message.get("text", "").startswith(_ERROR_START):
            await self._refuse(*_explained(message["text"]))
        else:
            await self._send(message)

    def _fault_in(self, message: Message) -> tuple[str, str] | None:
        text, limits = message.get("text"), self._limits
        if not self._bucket.take():
            rate = limits.messages_per_second
            return "RATE_LIMITED", f"A socket may send {rate:,} messages a second. Send it again."
        if text is None:
            return "INVALID_JSON", "Send JSON in a text frame, not a binary one."
        if len(data := text.encode()) > limits.message_bytes:
            return "VALIDATION_ERROR", f"A message has at most {limits.message_bytes:,} bytes."
        try:
            is_object = isinstance(parse_strictly(data), dict)
        except ValueError as error:
            return "INVALID_JSON", f"Invalid JSON: {error}."
        return None if is_object else ("INVALID_JSON", "A message is a JSON object.")

    async def _refuse(self, code: str, reason: str) -> None:
        reply = {"type": "error", "data": {"message": reason, "code": code}}
        await self._send({"type": "websocket.send", "text": json.dumps(reply)})


def _explained(reply: str) -> tuple[str, str]:
    """OpenEnv's client shows only an error's code and message, so they must say it all."""
    error = json.loads(reply)["data"]
    if error["message"] == FULL or error["code"] == "CAPACITY_REACHED":
        return "CAPACITY_REACHED", FULL
    if "errors" in error:
        hint = 'A step is {"type": "step", "data": {"move": ...}}.'
        return error["code"], f"{explain_faults(error['errors'])} {hint}"
    return error["code"], error["message"]
