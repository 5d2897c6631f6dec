"""The operator's settings file."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from longgame.core import UsageError
from longgame.core.episode import Json
from longgame.core.errors import first_fault, unknown_name

MAX_SETTINGS_BYTES = 2**20


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Limits(_Section):
    open_episodes: Annotated[int, Field(ge=1)] = 1024
    idle_seconds: Annotated[float, Field(gt=0, le=10**6)] = 600
    """How long a seat may take over a move, or a socket stay silent."""
    message_bytes: Annotated[int, Field(ge=256)] = 65_536
    requests_per_second: Annotated[int, Field(ge=1)] = 2_000
    """HTTP requests and new sockets, from one address."""
    messages_per_second: Annotated[int, Field(ge=1)] = 20_000
    """On one socket."""
    spectators: Annotated[int, Field(ge=1)] = 1024


def _agent_name(name: str) -> str:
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
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
        raise ValueError("Give a host's name alone, without a scheme or a port")
    return name.lower()


class Settings(_Section):
    hosts: list[Annotated[str, AfterValidator(_host_name)]] = []
    """Names by which the server may be reached, besides `localhost` and any IP address."""
    limits: Limits = Limits()
    agents: list[ListedAgent] = []


def read_settings(path: Path | str) -> Settings:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_SETTINGS_BYTES + 1)
        if len(data) > MAX_SETTINGS_BYTES:
            raise UsageError(f"{path} is over the limit of {MAX_SETTINGS_BYTES >> 20} MB.")
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        # Any other odd byte is likely to be in a comment.
        text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
        return Settings.model_validate(tomllib.loads(re.sub(r"\r\n?", "\n", text)))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise UsageError(f"{path}: {_explain(error)}") from None


def _explain(error: ValidationError) -> str:
    sections: dict[object, type[_Section]] = {"limits": Limits, "agents": ListedAgent}
    for fault in error.errors():
        if fault["type"] == "extra_forbidden":
            section = sections.get(fault["loc"][0], Settings)
            return unknown_name("setting", fault["loc"][-1], section.model_fields)
    return f"{first_fault(error)}."
