"""HTTP calls to a model's server, with deadlines and retries.

The `openai` client is not used. It sends `OPENAI_*` variables as headers to whatever server it is
given, and its timeout lets a reply that trickles last for ever.
"""

import asyncio
import json
import os
import random
import re
import threading
import time
import weakref
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx

from longgame.core import UsageError
from longgame.core.episode import Json
from longgame.core.text import as_saved

T = TypeVar("T")

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30.0
LONGEST_RETRY_AFTER = 300.0
CONNECT_SECONDS = 10.0
MAX_REPLY_BYTES = 8 * 2**20
MAX_COMPLAINT_LENGTH = 300
SHORTEST_SECRET = 8
"""A shorter key, such as `ollama` or `EMPTY`, is a placeholder that a move could well contain."""

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_WORTH_RETRYING = (408, 409, 425, 429)


class NoAnswerError(Exception):
    """The server could not be reached, or did not finish its reply."""


@dataclass(frozen=True)
class Response:
    status: int
    text: str
    retry_after: float | None

    @property
    def data(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return None

    @property
    def is_passing_fault(self) -> bool:
        return self.status in _WORTH_RETRYING or self.status >= 500

    @property
    def complaint(self) -> str:
        """The status, and the server's own words from wherever it puts them."""
        said = self.data or self.text
        while isinstance(said, dict):
            said = said.get("error") or said.get("message") or said.get("detail") or ""
        words = " ".join(str(said).split())[:MAX_COMPLAINT_LENGTH].removesuffix(".")
        return f"HTTP {self.status}: {words}" if words else f"HTTP {self.status}"


def read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise UsageError(f"The key in {variable} must be one word of ASCII text.")
    return key


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` on the one loop that every thread's calls share."""
    future = asyncio.run_coroutine_threadsafe(work, _loop())
    try:
        return future.result()
    finally:
        future.cancel()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="longgame-models", daemon=True).start()
    return loop


class Transport:
    def __init__(self, url: str, key: str) -> None:
        self.url, self._key = url, key
        self._certificates = httpx.create_ssl_context()
        self._idle: list[httpx.AsyncClient] = []
        weakref.finalize(self, _close, self._idle, _loop())

    async def call(self, route: str, body: Json | None, timeout: float, retries: int) -> Response:
        """The first response that trying again would not change, or else the last."""
        for attempt in range(retries):
            pause = min(FIRST_PAUSE * 2**attempt, LONGEST_PAUSE) * random.uniform(0.75, 1)
            with suppress(NoAnswerError):
                response = await self._call_once(route, body, timeout)
                pause = max(pause, response.retry_after or 0)
                if not response.is_passing_fault or pause > LONGEST_RETRY_AFTER:
                    return response
            await asyncio.sleep(pause)
        return await self._call_once(route, body, timeout)

    async def _call_once(self, route: str, body: Json | None, timeout: float) -> Response:
        data, method = bytearray(), "POST" if body else "GET"
        # A client for each call under way, since one pool slows with the square of its size.
        client = self._idle.pop() if self._idle else self._new_client()
        try:
            async with (
                asyncio.timeout(timeout),
                client.stream(method, self.url + route, json=body) as reply,
            ):
                async for chunk in reply.aiter_bytes():
                    data += chunk
                    if len(data) > MAX_REPLY_BYTES:
                        raise NoAnswerError(f"its reply is over {MAX_REPLY_BYTES >> 20} MB")
        except TimeoutError:
            raise NoAnswerError(f"no reply came within {timeout:g} seconds") from None
        except httpx.HTTPError as error:
            cause = self._without_key(str(error)).removesuffix(".") or type(error).__name__
            raise NoAnswerError(f"the connection failed ({cause})") from None
        finally:
            self._idle.append(client)
        text = self._without_key(_text_of(bytes(data), reply.is_success))
        response = Response(reply.status_code, text, _seconds(reply.headers.get("retry-after", "")))
        match response.status, response.data:
            case 200, {"error": {"code": int(status)}}:
                # A gateway that has begun its reply can report a fault only inside it.
                return replace(response, status=status)
        return response

    def _new_client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            verify=self._certificates,
            # A proxy that is set for the internet cannot reach this machine's own servers.
            trust_env=urlsplit(self.url).hostname not in _LOOPBACK,
        )

    def _without_key(self, text: str) -> str:
        """Servers quote a key in their errors, and errors are shown and stored."""
        return text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_SECRET else text


def _text_of(data: bytes, is_success: bool) -> str:
    if not is_success:
        # A complaint is only shown, and a proxy's page may be in any encoding.
        return data.decode(errors="backslashreplace")
    try:
        return as_saved(data, "its reply")
    except UsageError as error:
        raise NoAnswerError(str(error).partition(". ")[0]) from None


def _close(clients: list[httpx.AsyncClient], loop: asyncio.AbstractEventLoop) -> None:
    for client in clients:
        asyncio.run_coroutine_threadsafe(client.aclose(), loop)


def _seconds(retry_after: str) -> float | None:
    """The header holds seconds, or a date."""
    with suppress(ValueError):
        return float(retry_after)
    with suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return None
