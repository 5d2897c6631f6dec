"""Reading what a server sends: within limits, and without the secrets that we sent it."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import httpx

from longgame.audit.remote.budget import within

MOST_REPLY_BYTES = 4 * 2**20
MOST_DEPTH = 40
SHORTEST_SECRET = 4
HIDDEN = "[hidden]"


class Reader:
    """Parses JSON. A server may echo a header, so each header's value is struck out on arrival."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        parts = {part for each in secrets for part in (each, *_credentials_in(each))}
        found = sorted((part for part in parts if len(part) >= SHORTEST_SECRET), key=len)
        self._secret = re.compile("|".join(map(re.escape, reversed(found)))) if found else None

    def hide(self, text: str) -> str:
        return self._secret.sub(HIDDEN, text) if self._secret else text

    def parse(self, text: str | bytes) -> Any:
        """Numbers that are not finite become text, so that whatever is kept is strict JSON."""
        try:
            value = json.loads(text, parse_constant=str, parse_float=_finite)
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        return self._cleaned(value, 0)

    def _cleaned(self, value: Any, depth: int) -> Any:
        if depth > MOST_DEPTH:
            raise ValueError("it is nested too deeply")
        if isinstance(value, dict):
            return {self.hide(key): self._cleaned(each, depth + 1) for key, each in value.items()}
        if isinstance(value, list):
            return [self._cleaned(each, depth + 1) for each in value]
        if self._secret is None or value is None or isinstance(value, bool):
            return value
        hidden = self.hide(str(value))
        return value if hidden == str(value) else hidden

    def fetch(
        self, url: str, headers: Mapping[str, str], seconds: float, body: object = None
    ) -> Any:
        """GET, or POST `body`. Raises `OSError` or `ValueError`. No proxy or redirect is used."""

        def download() -> bytes:
            method, data = "GET" if body is None else "POST", bytearray()
            # A compressed reply could swell past any limit before it was counted.
            plain = {**headers, "Accept-Encoding": "identity"}
            with (
                httpx.Client(trust_env=False, timeout=seconds) as client,
                client.stream(method, url, headers=plain, json=body) as reply,
            ):
                if reply.status_code != httpx.codes.OK:
                    raise ValueError(explain_status(reply.status_code))
                for chunk in reply.iter_raw():
                    data += chunk
                    if len(data) > MOST_REPLY_BYTES:
                        raise ValueError(f"the reply is over {MOST_REPLY_BYTES >> 20} MB")
            return bytes(data)

        try:
            return self.parse(within(seconds, download))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise OSError(self.hide(str(error) or type(error).__name__)) from None
        except (json.JSONDecodeError, UnicodeError):
            raise ValueError("the reply is not JSON") from None


def explain_status(status: int) -> str:
    if httpx.codes.is_redirect(status):
        return f"HTTP {status}, a redirect, which the audit does not follow"
    needs_key = status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
    return f"HTTP {status}" + ", so a header may be missing or the path wrong" * needs_key


def _finite(text: str) -> float | str:
    return number if math.isfinite(number := float(text)) else text


def _credentials_in(header: str) -> list[str]:
    """The token after a scheme such as `Bearer`, and each cookie's value."""
    return [*header.split()[1:], *re.findall(r"=([^\s;=]+)", header)]
