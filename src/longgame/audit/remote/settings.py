"""The audit's arguments, checked before anything is sent."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from longgame.core.episode import Json
from longgame.core.errors import UsageError, quote, require_between
from longgame.core.seeds import read_seed

DEFAULT_STEPS = 30_000
MOST_STEPS = 10_000_000
MOST_SECONDS = 86_400
MOST_CONNECTIONS = 1024
CONNECTIONS_NEEDED = 2
MOST_ARGUMENT_BYTES = 32_768

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HEADER_VALUE = re.compile(r"[\t -~]*")
_HANDSHAKE_HEADER = re.compile(r"host|connection|upgrade|content-length|sec-websocket-.*", re.I)
_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}
_ROUTES = re.compile(r"(/(ws|web|docs|schema|health))?/*$")


@dataclass(frozen=True)
class Settings:
    seconds: float
    steps: int
    connections: int
    seed: int
    headers: Mapping[str, str] = field(repr=False)
    reset: Json
    examples: Sequence[Any]


def read_settings(
    seconds: float,
    steps: int | None,
    connections: int | None,
    seed: int | str,
    headers: Mapping[str, str] | None,
    reset: Mapping[str, object] | None,
    examples: Sequence[object],
) -> Settings:
    if isinstance(seconds, bool) or not (
        isinstance(seconds, int | float) and 0 < seconds <= MOST_SECONDS
    ):
        raise UsageError(
            f"The seconds must be above 0 and at most {MOST_SECONDS:,}, not {quote(seconds)}."
        )
    steps = DEFAULT_STEPS if steps is None else steps
    connections = CONNECTIONS_NEEDED if connections is None else connections
    require_between("The steps", steps, 1, MOST_STEPS)
    require_between("The connections", connections, 1, MOST_CONNECTIONS)
    if not isinstance(reset, Mapping | None):
        raise UsageError(f"The reset arguments are names with values, not {quote(reset)}.")
    if reset and "seed" in reset:
        raise UsageError("The audit chooses each episode's seed. Set its own seed instead.")
    if isinstance(examples, str | bytes) or not isinstance(examples, Sequence):
        raise UsageError(f"The examples are a list of actions, not {quote(examples)}.")
    return Settings(
        seconds,
        steps,
        connections,
        read_seed(seed),
        _read_headers({} if headers is None else headers),
        as_json("The reset arguments", dict(reset or {})),
        [as_json("An example", example) for example in examples],
    )


def read_url(text: str, what: str = "The server's address") -> str:
    """The root to which `/schema` and `/ws` are added. No error quotes what may hold a secret."""
    try:
        parts = urlsplit(text.strip())
        is_sound = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0
        (parts.hostname or "").encode("idna")
    except (AttributeError, ValueError):
        is_sound = False
    if not is_sound or re.search(r"[\x00-\x20\x7f]", text.strip()):
        raise UsageError(f"{what} must be a URL such as http://127.0.0.1:8000.")
    if "@" in parts.netloc or parts.query:
        raise UsageError(f"{what} cannot hold a password or a query. Send secrets in a header.")
    return urlunsplit((_SCHEMES[parts.scheme], parts.netloc, _ROUTES.sub("", parts.path), "", ""))


def as_json(what: str, value: object) -> Any:
    """`value` as the server will get it. A Pydantic model, such as an `Action`, is dumped."""
    try:
        if hasattr(value, "model_dump"):
            value = value.model_dump(mode="json")
        text = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"{what} must be JSON: {error}.") from None
    if len(text) > MOST_ARGUMENT_BYTES:
        raise UsageError(f"{what} must be at most {MOST_ARGUMENT_BYTES:,} bytes of JSON.")
    return json.loads(text)


def _read_headers(headers: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(headers, Mapping):
        raise UsageError("The headers are names with values.")
    for name, value in headers.items():
        # A name that is no name may be a whole header, secret and all.
        if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
            raise UsageError("A header's name is one word, such as Authorization.")
        if _HANDSHAKE_HEADER.fullmatch(name):
            raise UsageError(f"The header {name} belongs to the connection, and cannot be set.")
        if not isinstance(value, str) or not _HEADER_VALUE.fullmatch(value.strip()):
            raise UsageError(f"The value of the header {name} must be one line of ASCII text.")
    return {name: value.strip() for name, value in headers.items()}
