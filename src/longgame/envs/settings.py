"""How an environment is to be opened, reset and judged. It is all checked before any is."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self
from urllib.parse import urlsplit, urlunsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from longgame.core.episode import Json
from longgame.core.errors import UsageError, first_fault, quote, require_known
from longgame.core.specs import import_object

MOST_ARGUMENT_BYTES = 32_768

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HEADER_VALUE = re.compile(r"[\t -~]*")
_HANDSHAKE_HEADER = re.compile(r"host|connection|upgrade|content-length|sec-websocket-.*", re.I)
_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}
_ROUTES = re.compile(r"(/(ws|web|docs|schema|health|reset|step))?/*$")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    options: Json = {}
    """For a game, its options. For a class or a registry, the arguments of its constructor."""
    reset: Json = {}
    headers: dict[str, str] = Field(default={}, repr=False)
    success: str | Callable[[Json], Any] | None = None
    max_steps: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 60
    """Seconds for one reset or step."""
    sessions: Annotated[int, Field(ge=1, le=256)] | None = None

    @property
    def given(self) -> set[str]:
        return set(self.model_dump(exclude_defaults=True))

    def for_env(self) -> Self:
        """Without the success test, which stays in the caller's process."""
        return self.model_copy(update={"success": None})


def read_settings(given: Mapping[str, Any]) -> Settings:
    for name in given:
        require_known("setting of an environment", name, Settings.model_fields)
    values = {name: value for name, value in given.items() if value not in (None, "")}
    values["reset"] = read_reset(given.get("reset"))
    values["headers"] = read_headers(given.get("headers"))
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"Bad {first_fault(error)}.") from None


def read_reset(arguments: object) -> Json:
    if not isinstance(arguments, Mapping | None):
        raise UsageError(f"The reset arguments are names with values, not {quote(arguments)}.")
    if arguments and "seed" in arguments:
        raise UsageError(
            "Longgame chooses each episode's seed. Set the command's own seed instead."
        )
    checked: Json = as_json("The reset arguments", dict(arguments or {}))
    return checked


def read_function(what: str, given: object) -> Callable[[Json], Any] | None:
    """A function of an observation, as it is or by its `py:` name."""
    if given is None or callable(given):
        return given
    found: Callable[[Json], Any] = import_object(str(given), f"the {what}", "py:checks:solved")
    if not callable(found):
        raise UsageError(f"The {what} {given} is {quote(found)}, which is not a function.")
    return found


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


def read_headers(headers: object) -> dict[str, str]:
    headers = {} if headers is None else headers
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
