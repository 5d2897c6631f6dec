"""The operator's settings file."""

import ipaddress
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)

from longgame.board.evaluator import Allowance
from longgame.core import UsageError
from longgame.core.episode import Json
from longgame.core.errors import first_fault, quote, unknown_name
from longgame.core.files import read_within
from longgame.core.numbers import TypedByHand
from longgame.core.text import parse_toml

MAX_SETTINGS_BYTES = 2**20


class _Section(TypedByHand, BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Limits(_Section):
    open_episodes: Annotated[int, Field(ge=1)] = 1024
    idle_seconds: Annotated[float, Field(gt=0, le=10**6)] = 600
    """How long a seat may take over a move, or a socket stay silent or unread."""
    message_bytes: Annotated[int, Field(ge=256)] = 65_536
    requests_per_second: Annotated[int, Field(ge=1)] = 2_000
    """HTTP requests and new sockets, from one address."""
    messages_per_second: Annotated[int, Field(ge=1)] = 20_000
    """On one socket."""
    spectators: Annotated[int, Field(ge=1)] = 1024
    uploads: Annotated[int, Field(ge=1)] = 128
    """Archives on their way in at once."""
    upload_seconds: Annotated[float, Field(gt=0, le=10**6)] = 600
    entries_per_hour: Annotated[int, Field(ge=1)] = 20
    """From one entrant."""
    review_seconds: Annotated[float, Field(gt=0, le=600)] = 10
    """The CPU time that the arena gives to one review."""


def _agent_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    if not re.fullmatch(r"[\w.:-]{1,64}", name):
        raise ValueError("A name is 1 to 64 letters, digits, or any of _ . : -")
    return name


class ListedAgent(_Section):
    """An agent that visitors may name. They never see its spec."""

    name: Annotated[str, AfterValidator(_agent_name)]
    game: str
    spec: str
    seats: list[str] = []
    """By default, every seat."""
    options: Json = {}
    """The game's options under which it plays."""


def _host_name(name: str) -> str:
    with suppress(ValueError):
        return str(ipaddress.ip_address(name.strip("[]")))
    if not name.isascii():
        raise ValueError(f"Give the host {quote(name)} in ASCII, as its xn-- name")
    if name.startswith(("*", ".")):
        raise ValueError(f"Name each host in full, since {quote(name)} is a pattern")
    if not re.fullmatch(r"[\w.-]+", name):
        raise ValueError(f"Give a host's name alone, without a scheme or a port, not {quote(name)}")
    return name.lower().removesuffix(".")


def _host_names(given: object) -> list[str]:
    """Any text may list several, as `SPACE_HOST` does on a Space with a custom domain."""
    texts: list[Any] = given if isinstance(given, list) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("A host's name is text")
    return [_host_name(name) for text in texts for name in re.findall(r"[^\s,;]+", text)]


class ServerSettings(_Section):
    hosts: Annotated[list[str], BeforeValidator(_host_names)] = []
    """Names by which the server may be reached, besides `localhost` and any IP address."""
    limits: Limits = Limits()
    agents: list[ListedAgent] = []
    worker: Allowance = Allowance()


def read_settings(path: Path | str) -> ServerSettings:
    written = parse_toml(read_within(path, MAX_SETTINGS_BYTES, UsageError), path)
    try:
        return ServerSettings.model_validate(written)
    except ValidationError as error:
        raise UsageError(f"{path}: {_explain(error)}") from None


def with_hosts(settings: ServerSettings, hosts: Sequence[str]) -> ServerSettings:
    try:
        added = _host_names(hosts if isinstance(hosts, str) else list(hosts))
    except ValueError as error:
        raise UsageError(f"{error}.") from None
    return settings.model_copy(update={"hosts": [*settings.hosts, *added]})


def _explain(error: ValidationError) -> str:
    sections: dict[object, type[BaseModel]] = {
        "limits": Limits,
        "agents": ListedAgent,
        "worker": Allowance,
    }
    for fault in error.errors():
        if fault["type"] == "extra_forbidden":
            section = sections.get(fault["loc"][0], ServerSettings)
            return unknown_name("setting", fault["loc"][-1], section.model_fields)
    return f"{first_fault(error)}."
