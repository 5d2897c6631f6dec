"""HTTP calls to a model's server, with deadlines and retries.

The `openai` client is not used. It sends `OPENAI_*` variables as headers to whatever server it is
given, and its timeout lets a reply that trickles last for ever.
"""

import asyncio
import json
import random
import re
import ssl
import threading
import time
import weakref
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from functools import cache, cached_property
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass

import httpx
from socksio import SOCKSError

from longgame.agents.language.keys import is_this_machine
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

RETRIES, RETRIES_WHEN_BUSY = 4, 8
"""The second outlasts a limit per minute, even if the server does not say how long to wait."""

_WORTH_RETRYING = (408, 409, 425, 429)
_BUSY = (429, 503, 529)
_FILTERED = re.compile(
    r"content[ _](filter|polic|management)|moderation|flagged|safety|recitation|prohibited"
    r"|blocklist|guardrail",
    re.I,
)
_ABORTED = re.compile(r"error|abort|insufficient|cancel|time", re.I)
_WAIT = re.compile(
    r'(?:"retryDelay": ?"|(?:again|retry) (?:in|after) )'
    r"(?:(\d+)h)?(?:(\d+)m(?!s|il|in))?(?:(\d+(?:\.\d+)?) ?(ms|milli|min|s))?",
    re.I,
)


class NoAnswerError(Exception):
    """The server could not be reached, or did not finish its reply."""


@dataclass(frozen=True)
class Response:
    status: int
    text: str
    retry_after: float | None
    came_as_200: bool = False
    """If so, `status` is what the reply's content stands for."""

    @cached_property
    def data(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return None

    @property
    def error(self) -> Any:
        """A gateway that has begun its reply can report a fault only inside it."""
        match self.data:
            case {"error": error} | [{"error": error}] if error:
                return error
            case {"choices": [{"error": error}, *_]} if error:
                return error
        return None

    @property
    def finish_reason(self) -> str:
        match self.data:
            case {"choices": [{"finish_reason": str(reason)}, *_]}:
                return reason
        return ""

    @property
    def was_filtered(self) -> bool:
        is_refusal = self.status in (400, 403, 451) or self.error
        return bool(_FILTERED.search(self.complaint if is_refusal else self.finish_reason))

    @property
    def is_out_of_credit(self) -> bool:
        marks = ("insufficient_quota", "credit balance is too low")
        return self.status == 402 or any(mark in str(self.error) for mark in marks)

    @property
    def is_passing_fault(self) -> bool:
        is_passing = self.status in _WORTH_RETRYING or self.status >= 500
        return is_passing and not self.is_out_of_credit and not self.was_filtered

    @property
    def complaint(self) -> str:
        """The status, and the server's own words from wherever it puts them."""
        said = self.error or self.data or self.text
        code = said.get("code") if isinstance(said, dict) else None
        while isinstance(said, dict):
            said = said.get("error") or said.get("message") or said.get("detail") or ""
        words = " ".join(str(said).split())[:MAX_COMPLAINT_LENGTH].removesuffix(".")
        if self.finish_reason:
            return f"finish_reason {self.finish_reason[:40]}{words and ': '}{words}"
        status = f"HTTP {200 if self.came_as_200 else self.status}"
        status += f" ({str(code)[:40]})" if code and str(code) not in status else ""
        return f"{status}: {words}" if words else status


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
    def __init__(self, url: str) -> None:
        self.url, self.key = url, ""
        self._certificates = _certificates_for(url)
        self._proxy_variable, self._proxy = _proxy_for(url)
        self._idle: list[httpx.AsyncClient] = []
        weakref.finalize(self, _close, self._idle, _loop())

    async def call(
        self, url: str, body: Json | None, timeout: float, retries: int | None
    ) -> Response:
        """The first response that trying again would not change, or else the last."""
        attempt = 0
        while True:
            pause = min(FIRST_PAUSE * 2**attempt, LONGEST_PAUSE) * random.uniform(0.75, 1)
            try:
                response = await self._call_once(url, body, timeout)
            except NoAnswerError:
                if attempt >= (RETRIES if retries is None else retries):
                    raise
            else:
                usual = RETRIES_WHEN_BUSY if response.status in _BUSY else RETRIES
                is_last = attempt >= (usual if retries is None else retries)
                pause = max(pause, response.retry_after or 0)
                if is_last or not response.is_passing_fault or pause > LONGEST_RETRY_AFTER:
                    return response
            await asyncio.sleep(pause)
            attempt += 1

    async def _call_once(self, url: str, body: Json | None, timeout: float) -> Response:
        data, method = bytearray(), "POST" if body else "GET"
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        way = f" through the proxy in {self._proxy_variable}" if self._proxy else ""
        # A client for each call under way, since one pool slows with the square of its size.
        client = self._idle.pop() if self._idle else self._new_client()
        try:
            async with (
                asyncio.timeout(timeout),
                client.stream(method, url, json=body, headers=headers) as reply,
            ):
                async for chunk in reply.aiter_bytes():
                    data += chunk
                    if len(data) > MAX_REPLY_BYTES:
                        raise NoAnswerError(f"its reply is over {MAX_REPLY_BYTES >> 20} MB")
        except TimeoutError:
            raise NoAnswerError(f"no reply came within {timeout:g} seconds{way}") from None
        except (httpx.HTTPError, SOCKSError) as error:
            cause = self._without_key(str(error)).removesuffix(".") or type(error).__name__
            raise NoAnswerError(f"the connection{way} failed ({cause})") from None
        finally:
            self._idle.append(client)
        text = self._without_key(_text_of(bytes(data), reply.is_success))
        wait = _seconds(reply.headers.get("retry-after", ""))
        response = Response(reply.status_code, text, wait)
        if response.status == 200:
            response = replace(response, status=_status_within(response), came_as_200=True)
        if response.status != 200 and wait is None:
            response = replace(response, retry_after=_wait_in(text))
        return response

    def _new_client(self) -> httpx.AsyncClient:
        timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
        return httpx.AsyncClient(
            timeout=timeout, verify=self._certificates, proxy=self._proxy, trust_env=False
        )

    def _without_key(self, text: str) -> str:
        """Servers quote a key in their errors, and errors are shown and stored."""
        return text.replace(self.key, "[key]") if len(self.key) >= SHORTEST_SECRET else text


def _certificates_for(url: str) -> ssl.SSLContext:
    if urlsplit(url).scheme != "https":
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise UsageError(
            f"Cannot read the certificates that SSL_CERT_FILE or SSL_CERT_DIR names: {error}."
        ) from None


def _proxy_for(url: str) -> tuple[str, httpx.Proxy | None]:
    """httpx would read every variable, and fail on one that has no bearing on this server."""
    parts, proxies = urlsplit(url), getproxies_environment()
    scheme = parts.scheme if parts.scheme in proxies else "all"
    # A proxy that is set for the internet cannot reach this machine's own servers.
    if scheme not in proxies or is_this_machine(url) or proxy_bypass(parts.netloc):
        return "", None
    variable, address = f"{scheme.upper()}_PROXY", proxies[scheme].replace("socks://", "socks5://")
    try:
        return variable, httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        raise UsageError(f"{variable} must be an http, https or socks5 proxy's URL.") from None


def _status_within(response: Response) -> int:
    """The status that a fault inside a 200 stands for."""
    match response.error:
        case {"code": int(status)} if status >= 400:
            return status
        case None:
            is_own = "malformed_function_call" in response.text.lower()
            return 502 if _ABORTED.search(response.finish_reason) and not is_own else 200
    return 400 if re.search("invalid_request|context", str(response.error)) else 502


def _wait_in(text: str) -> float | None:
    """Gemini, OpenAI, Azure and Groq say in the body how long to wait."""
    units = {"ms": 0.001, "milli": 0.001, "min": 60}
    waits = [
        3600 * float(hours or 0)
        + 60 * float(minutes or 0)
        + float(rest or 0) * units.get(unit.lower(), 1)
        for hours, minutes, rest, unit in _WAIT.findall(text)
    ]
    return max(waits, default=None)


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
