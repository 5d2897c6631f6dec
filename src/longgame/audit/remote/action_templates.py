"""An action schema, flattened into the forms that an action can take and the slots of each."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

from jsonschema import Draft202012Validator
from pydantic_core import SchemaError, SchemaValidator, core_schema

from longgame.audit.remote.values import NUMBER, spaced
from longgame.core.episode import Json
from longgame.envs.schemas import alternatives, is_number

MOST_FORMS = 64
MOST_CHOICES = 32

_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": (int, float),
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}


@dataclass(frozen=True, eq=False)
class Slot:
    """A place in an action for a value that is not itself a record."""

    path: tuple[str, ...]
    schema: Json
    is_required: bool = True

    @property
    def name(self) -> str:
        return spaced(self.path[-1]) if self.path else ""

    @property
    def kind(self) -> str:
        return str(self.schema.get("type", "any"))

    @cached_property
    def choices(self) -> list[Any]:
        """Every value that fits, where there are few. Otherwise none."""
        if "enum" in self.schema or self.kind == "boolean":
            return list(self.schema.get("enum", [False, True]))
        low, high = self.bounds
        if self.kind != "integer" or low is None or high is None or high - low > MOST_CHOICES:
            return []
        return [n for n in range(math.floor(low), math.ceil(high) + 1) if self.fits(n)]

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        get = self.schema.get
        return get("minimum", get("exclusiveMinimum")), get("maximum", get("exclusiveMaximum"))

    @cached_property
    def _validator(self) -> Draft202012Validator:
        return Draft202012Validator(_without_patterns(self.schema))

    def fits(self, value: Any) -> bool:
        # Most values are turned away here, at far less cost than the validator's.
        if not isinstance(value, _PYTHON_TYPES.get(self.kind, object)):
            return False
        pattern = self.schema.get("pattern")
        if pattern and isinstance(value, str) and not _matches(pattern, value):
            return False
        return self._validator.is_valid(value)

    def adapt(self, value: Any) -> Any:
        """`value` as this slot would hold it, such as 7 for "7", or else None."""
        spellings = [value]
        if is_number(value):
            spellings += [str(int(value))] if value == int(value) else [str(value)]
        elif isinstance(value, bool):
            spellings += [str(value).lower()]
        elif isinstance(value, str):
            if NUMBER.fullmatch(value):
                spellings.append(float(value) if "." in value else int(value))
            spellings += [value.lower(), value.upper()]
        return next((each for each in spellings if each is not None and self.fits(each)), None)


ActionTemplate = tuple[Slot, ...]


def forms_of(
    schema: Json, path: tuple[str, ...] = (), is_required: bool = True
) -> list[ActionTemplate]:
    """One form for each way through the schema's unions and optional records."""
    forms: list[ActionTemplate] = []
    for option in alternatives(schema):
        if not option.get("properties"):
            forms.append((Slot(path, option, is_required),))
            continue
        parts = [
            forms_of(each, (*path, name), name in option["required"]) or [()]
            for name, each in option["properties"].items()
            # Every OpenEnv action inherits this field, and it is no part of the move.
            if path or name != "metadata" or name in option["required"]
        ]
        forms += [sum(chosen, ()) for chosen in _combinations(parts)]
        if not is_required:
            forms.append(())
    return forms[:MOST_FORMS]


def assemble(values: Mapping[Slot, Any]) -> Any:
    record: Json = {}
    for slot, value in values.items():
        if not slot.path:
            return value
        holder = record
        for key in slot.path[:-1]:
            holder = holder.setdefault(key, {})
        holder[slot.path[-1]] = value
    return record


def take_apart(action: Any, forms: Sequence[ActionTemplate]) -> dict[Slot, Any] | None:
    """The values from which one of the forms would assemble `action`, if any would."""
    for form in forms:
        values = {}
        for slot in form:
            with suppress(KeyError, TypeError):
                value = action
                for key in slot.path:
                    value = value[key]
                if slot.fits(value):
                    values[slot] = value
        if values and all(slot in values for slot in form if slot.is_required):
            return values
    return None


def _combinations(parts: Sequence[Sequence[ActionTemplate]]) -> Iterator[Sequence[ActionTemplate]]:
    if math.prod(map(len, parts)) <= MOST_FORMS:
        return product(*parts)
    return ([part[n % len(part)] for part in parts] for n in range(max(map(len, parts))))


def _without_patterns(schema: Any) -> Any:
    """Python's own engine can take for ever over a server's pattern."""
    if isinstance(schema, list):
        return [_without_patterns(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: value if key == "enum" else _without_patterns(value)
        for key, value in schema.items()
        if not (key == "pattern" and isinstance(value, str))
    }


def _matches(pattern: str, text: str) -> bool:
    with suppress(ValueError):
        return (validator := _linear_matcher(pattern)) is None or validator.isinstance_python(text)
    return False


@lru_cache(maxsize=256)
def _linear_matcher(pattern: str) -> SchemaValidator | None:
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern))
    except (SchemaError, re.error):
        return None
