"""Most environments choose their task by an argument of reset, and list its values nowhere."""

import json
import re
from collections.abc import Iterator
from typing import Any

from longgame.core.episode import Json
from longgame.envs.actions import choices_in
from longgame.envs.vocabulary import KEYS, PARTS, SCHEMA, Vocabulary

MOST_CANDIDATES = 24

_OF_TASKS = re.compile(r"task|difficult|level|scenario", re.IGNORECASE)
_NAME = re.compile(r"[\w.-]{1,60}")


def arguments_in(task: str) -> Json:
    """The argument of reset in a task such as `level=2`. Other tasks have none."""
    name, is_named, value = task.partition("=")
    return {name: json.loads(value)} if is_named else {}


def task_with(name: str, value: Any) -> str:
    return f"{name}={json.dumps(value)}"


def candidates(fields: Json, vocabulary: Vocabulary) -> dict[str, list[Any]]:
    """By argument of reset, the values that may name tasks. Only play can tell which do."""
    fields = fields | {name: {} for name in vocabulary.get((KEYS, "kwargs"), ())}
    found = {
        name: choices_in(schema) or _values(name, schema.get("default"), vocabulary)
        for name, schema in fields.items()
        if _OF_TASKS.search(str(name))
    }
    return {name: list(dict.fromkeys(each))[:MOST_CANDIDATES] for name, each in found.items()}


def _values(argument: str, default: Any, vocabulary: Vocabulary) -> Iterator[Any]:
    """First from the lists that hold its default, and then from those of a likely name."""
    pools = []
    for (origin, name), values in vocabulary.items():
        holds_default = isinstance(default, str) and default in values
        if origin not in (SCHEMA, PARTS) and (holds_default or _OF_TASKS.search(name)):
            pools.append((not holds_default, name != argument, not 1 < len(values) < 16, values))
    for *_, values in sorted(pools, key=lambda pool: pool[:-1]):
        yield from (v for v in values if not isinstance(v, float) and _NAME.fullmatch(str(v)))
    yield from ("easy", "medium", "hard", 1, 2, 3)
