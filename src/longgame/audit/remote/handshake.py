"""First contact: the schema, a reset that works, and any MCP tools."""

from collections.abc import Callable
from random import Random
from typing import Any

from longgame.audit.remote.action_generator import ActionGenerator
from longgame.audit.remote.budget import Budget
from longgame.audit.remote.client import Connection, UnreachableError
from longgame.audit.remote.episodes import show
from longgame.audit.remote.messages import Reader
from longgame.audit.remote.probe import SEED_LIMIT, Probe
from longgame.audit.remote.settings import AuditSettings
from longgame.core.episode import Json
from longgame.envs.schemas import fields_of, takes_tools, tool_calls

SMALL_SEED_LIMITS = (1_000, 10)
"""Some environments take the seed as a row of their data."""
FIRST_REPLY_SHARE = 0.6
"""An environment may load its data when its first session starts."""


def handshake(
    url: str,
    settings: AuditSettings,
    budget: Budget,
    new_link: Callable[[], Connection],
    reader: Reader,
) -> tuple[Probe, Json]:
    """A probe and the action schema. Raises `UnreachableError` if no episode can be started."""
    usual, budget.patience = budget.patience, FIRST_REPLY_SHARE * budget.seconds
    schemas = _schemas(url, settings, budget, reader)
    random, link = Random(settings.seed), new_link()
    seed_limit = _seed_limit(link, settings, random)
    budget.patience = usual
    schema = schemas["action"]
    if takes_tools(schema):
        schema = tool_calls(link.ask("step", {"type": "list_tools"}).observation) or schema
    probe = Probe(
        settings, budget, link, new_link, ActionGenerator(schema, settings.examples, random), random
    )
    probe.seed_limit = seed_limit
    probe.observation_fields = set(fields_of(schemas.get("observation")))
    return probe, schema


def _schemas(url: str, settings: AuditSettings, budget: Budget, reader: Reader) -> Json:
    try:
        schemas = reader.fetch(f"{url}/schema", settings.headers, budget.wait)
        if not isinstance(schemas, dict) or not isinstance(schemas.get("action"), dict):
            raise ValueError("it holds no action schema")
    except (OSError, ValueError) as error:
        if isinstance(error, ValueError) and settings.examples:
            return {"action": _schema_of(settings.examples)}
        raise UnreachableError(f"Cannot read /schema: {error}.") from None
    return schemas


def _seed_limit(link: Connection, settings: AuditSettings, random: Random) -> int | None:
    for limit in (SEED_LIMIT, *SMALL_SEED_LIMITS, None):
        # From the top of the range, since a lower seed might work by luck.
        seed = {} if limit is None else {"seed": limit - 1 - random.randrange(limit // 10)}
        reply = link.reset(settings.reset | seed)
        if not reply.error:
            return limit
        if reply.is_fatal:
            break
    raise UnreachableError(f"A reset failed with {reply.error}: {show(reply.message, 300)}.")


def _schema_of(examples: Any) -> Json:
    """A stand-in for a server that publishes none."""
    kinds = {str: "string", int: "integer", float: "number", bool: "boolean"}
    forms = [
        {
            "properties": {
                name: {"type": kinds[type(value)], "examples": [value]}
                if type(value) in kinds
                else {"const": value}
                for name, value in example.items()
            },
            "required": list(example),
        }
        for example in examples
        if isinstance(example, dict)
    ]
    return {"anyOf": forms}
