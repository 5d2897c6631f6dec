"""What every request must pass first: its host, origin, rate, token and size."""

import asyncio
import base64
import ipaddress
import re
import secrets
import time
from contextlib import suppress
from urllib.parse import urlsplit

from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from longgame.core.errors import quote
from longgame.core.text import as_saved
from longgame.serve.http_errors import RefusalError
from longgame.serve.settings import ServerSettings

BODY_SECONDS = 30
OPEN_PATHS = ("/health", "/docs", "/openapi.json")
OPEN_FOLDER = "/static-offline-docs/"
"""These need no token: a probe has none, and the API's page is where a person types it in."""
UPLOAD_PATH = re.compile(r"/api/competitions/[^/]+/submissions")
"""Its body is far larger than a message, and `uploads` reads it under limits of its own."""


class TokenBucket:
    """A token bucket that holds one second's worth."""

    __slots__ = ("_filled_at", "_rate", "_tokens")

    def __init__(self, per_second: float) -> None:
        self._rate = self._tokens = per_second
        self._filled_at = time.monotonic()

    def take(self) -> bool:
        now = time.monotonic()
        self._tokens = min(self._rate, self._tokens + (now - self._filled_at) * self._rate)
        self._filled_at = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


class TokenBuckets:
    """A bucket for each key. One left alone for a second is full again, and so is forgotten."""

    def __init__(self, per_second: float) -> None:
        self._rate = per_second
        self._recent: dict[str, TokenBucket] = {}
        self._older: dict[str, TokenBucket] = {}
        self._turned_at = time.monotonic()

    def take(self, key: str) -> bool:
        if (now := time.monotonic()) > self._turned_at + 1:
            self._older, self._recent, self._turned_at = self._recent, {}, now
        if key not in self._recent:
            self._recent[key] = self._older.get(key) or TokenBucket(self._rate)
        return self._recent[key].take()


class RequestGuard:
    def __init__(self, app: ASGIApp, settings: ServerSettings, token: str | None) -> None:
        self.app, self.limits, self.token = app, settings.limits, token
        self.hosts = {"localhost", *settings.hosts}
        self.buckets = TokenBuckets(self.limits.requests_per_second)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            try:
                self._check_site(headers)
                self._check_rate(scope)
                self._check_token(headers, scope["path"])
                if scope["type"] == "http" and not UPLOAD_PATH.fullmatch(scope["path"]):
                    receive = await self._read_body(headers, receive)
            except RefusalError as refusal:
                await refusal.response()(scope, receive, send)
                return
        await self.app(scope, receive, send)

    def _check_site(self, headers: Headers) -> None:
        """A foreign page shows in `Origin`, or in `Host` if it pointed its own name at us."""
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            raise RefusalError(
                403,
                f"This server does not answer to the host {quote(host)}. "
                "Its operator can add the name to `hosts` in the settings file.",
            )
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise RefusalError(403, f"Pages from {quote(origin)} may not use this server.")

    def _is_ours(self, host: str) -> bool:
        try:
            name = (urlsplit(f"//{host}").hostname or "").removesuffix(".")
            if name not in self.hosts:
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    def _check_rate(self, scope: Scope) -> None:
        address, _ = scope.get("client") or ("", 0)
        if not self.buckets.take(address):
            rate = self.limits.requests_per_second
            raise RefusalError(429, f"One address may make {rate:,} requests a second.")

    def _check_token(self, headers: Headers, path: str) -> None:
        if self.token is None or path in OPEN_PATHS or path.startswith(OPEN_FOLDER):
            return
        if not is_same_secret(_given_token(headers), self.token):
            raise RefusalError(
                401,
                "This server needs the header Authorization: Bearer TOKEN, "
                "or from a browser, the token as the password.",
            )

    async def _read_body(self, headers: Headers, receive: Receive) -> Receive:
        """Read a body within the limits, and return a `receive` that gives it again."""
        most = self.limits.message_bytes
        too_large = RefusalError(413, f"A request's body has at most {most:,} bytes.")
        if int(headers.get("content-length", 0)) > most:
            raise too_large
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while True:
                    message = await receive()
                    body += message.get("body", b"")
                    if len(body) > most:
                        raise too_large
                    if not message.get("more_body"):
                        break
        except TimeoutError:
            raise RefusalError(408, f"A body must arrive within {BODY_SECONDS} seconds.") from None
        if body and "json" in headers.get("content-type", "").lower():
            try:
                parse_strictly(as_saved(bytes(body), "it"))
            except ValueError as error:
                raise RefusalError(
                    422, f"The body is not valid JSON: {str(error).rstrip('.')}."
                ) from None
        unread = [{**message, "body": bytes(body)}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        return again


def _given_token(headers: Headers) -> str:
    """A bearer token, or the password that a browser asked its user for."""
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(given).decode().partition(":")[2].strip()
    return given.strip() if scheme.lower() == "bearer" else ""


def parse_strictly(text: str) -> object:
    """Python's own parser lets in NaN, deep nesting and half a surrogate pair, which fail later."""
    return from_json(text, allow_inf_nan=False)


def is_same_secret(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
