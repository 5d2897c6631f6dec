"""The audit's arguments, checked before anything is sent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from longgame.core.episode import Json
from longgame.core.errors import UsageError, quote, require_between
from longgame.core.seeds import read_seed
from longgame.envs.settings import as_json, read_headers, read_reset

DEFAULT_STEPS = 30_000
MOST_STEPS = 10_000_000
MOST_SECONDS = 86_400
MOST_CONNECTIONS = 1024
CONNECTIONS_NEEDED = 2


@dataclass(frozen=True)
class AuditSettings:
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
) -> AuditSettings:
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
    if isinstance(examples, str | bytes) or not isinstance(examples, Sequence):
        raise UsageError(f"The examples are a list of actions, not {quote(examples)}.")
    return AuditSettings(
        seconds,
        steps,
        connections,
        read_seed(seed),
        read_headers(headers),
        read_reset(reset),
        [as_json("An example", example) for example in examples],
    )
