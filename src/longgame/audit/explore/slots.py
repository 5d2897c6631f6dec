"""An action schema as forms to fill in: each branch of a union is a form, with a slot per value."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product
from typing import Any

from longgame.audit.values import ROW, name_of
from longgame.core.episode import Json
from longgame.envs.actions import bounds_of, choices_in
from longgame.envs.schemas import alternatives, fields_of, is_number

Place = tuple[str | int, ...]
PAIRS = "(pairs)"
"""In a place, the rows of a dict whose keys are values too. Each has a `key` and a `value`."""

MOST_FORMS, MOST_PLACES, LONGEST_TEXT = 64, 64, 4_000
_VERB = re.compile(
    r"(^| )(action|tool|command|cmd|operation|op|move|type|kind|decision|method|function|verb)"
    r"( (type|name|id))?$"
)


@dataclass(eq=False)
class Slot:
    place: Place
    schema: Json = field(default_factory=dict)
    is_required: bool = False

    @cached_property
    def name(self) -> str:
        keys = (key for key in self.place if isinstance(key, str) and key != PAIRS)
        return name_of((self.schema.get("title", ""), *keys))

    @cached_property
    def choices(self) -> list[Any]:
        return choices_in(self.schema)

    @cached_property
    def kinds(self) -> set[str]:
        listed = {each.get("type", "any") for each in alternatives(self.schema)}
        return {"string", "number", "any"} if "any" in listed else listed

    @property
    def is_text(self) -> bool:
        return "string" in self.kinds and not self.choices

    @property
    def is_dict(self) -> bool:
        return "object" in self.kinds and not self.choices

    @cached_property
    def _branches(self) -> list[Json]:
        return alternatives(self.schema)

    def fit(self, value: Any) -> Any:
        """The value as this slot takes it, or None if it cannot be made to."""
        if self.choices:
            return self._by_text.get(str(value).lower())
        if "any" in self.kinds:
            return value
        is_text = isinstance(value, str)
        for branch in sorted(self._branches, key=lambda b: (b.get("type") == "string") != is_text):
            if (fitted := _fit(branch, value)) is not None:
                return fitted
        return None

    @cached_property
    def _by_text(self) -> dict[str, Any]:
        return {str(each).lower(): each for each in self.choices}


def _fit(schema: Json, value: Any) -> Any:
    kind = schema.get("type")
    if "enum" in schema:
        return value if value in schema["enum"] else None
    if kind == "string" and not isinstance(value, dict | list | bool):
        text = str(value)[: schema.get("maxLength", LONGEST_TEXT)]
        try:
            is_match = "pattern" not in schema or re.search(schema["pattern"], text[:200])
        except (re.error, RecursionError, OverflowError):
            is_match = True
        return text if is_match and len(text) >= schema.get("minLength", 0) else None
    if kind in ("integer", "number"):
        if isinstance(value, str) and re.fullmatch(r"-?\d{1,15}(\.\d{1,15})?", value):
            value = float(value)
        if not is_number(value) or (kind == "integer" and value != int(value)):
            return None
        low, high = bounds_of(schema, math.inf)
        is_out = value in (schema.get("exclusiveMinimum"), schema.get("exclusiveMaximum"))
        if is_out or not low <= value <= high or value % schema.get("multipleOf", value or 1):
            return None
        return int(value) if kind == "integer" else value
    expected = {"boolean": bool, "object": dict, "array": list}.get(str(kind))
    return value if expected and isinstance(value, expected) else None


@dataclass(eq=False)
class Form:
    slots: list[Slot]
    containers: dict[Place, Json]
    """The lists and objects that must be there even when they are empty, with their schemas."""
    _named: dict[Place, Slot] = field(default_factory=dict)

    def slot(self, place: Place) -> Slot:
        """An open dict has whatever slots are asked of it."""
        if not self._named:
            self._named = {slot.place: slot for slot in self.slots}
        if place not in self._named:
            owner = self._named.get(place[:-2] if PAIRS in place else place[:-1])
            values = [b.get("additionalProperties", {}) for b in owner._branches] if owner else []
            schema = (
                {"type": "string", "maxLength": 80}
                if place[-2:] == (PAIRS, "key")
                else next(iter(values), {})
            )
            self._named[place] = Slot(place, schema)
        return self._named[place]

    @cached_property
    def verb(self) -> Slot | None:
        """The slot that says what kind of move this is."""
        plain = [s for s in self.slots if ROW not in s.place and len(s.choices) != 1]
        words = [s for s in plain if s.is_text or (s.choices and s.kinds != {"boolean"})]
        named = (s for s in words if _VERB.search(s.name) and len(s.place) <= 2)
        needed = (s for s in words if s.choices and s.is_required and "integer" not in s.kinds)
        if len(self.slots) > len(plain) and self.tag:
            return None
        return next(iter([*named, *needed, *words * (len(plain) == 1)]), None)

    @cached_property
    def tag(self) -> str:
        tags = [str(slot.choices[0]) for slot in self.slots if len(slot.choices) == 1]
        return tags[-1] if tags else ""


def forms_of(schema: Json) -> list[Form]:
    found = islice(_forms(schema, (), True), MOST_FORMS)
    return [Form(slots[:MOST_PLACES], containers) for slots, containers in found] or [Form([], {})]


def _forms(
    schema: Json, place: Place, is_required: bool
) -> Iterator[tuple[list[Slot], dict[Place, Json]]]:
    branches = alternatives(schema)
    nested = [b for b in branches if "enum" not in b and (fields_of(b) or b.get("type") == "array")]
    if plain := [branch for branch in branches if branch not in nested]:
        shared = {key: each for key, each in schema.items() if key != "anyOf"}
        yield [Slot(place, shared | {"anyOf": plain}, is_required)], {}
    for branch in nested:
        size = branch.get("minItems", 0)
        children: list[tuple[str | int, Json, bool]]
        if fields := fields_of(branch):
            needed = branch.get("required", ())
            children = [(name, each, name in needed) for name, each in fields.items()]
        elif "prefixItems" in branch or MOST_PLACES >= size == branch.get("maxItems"):
            items = branch.get("prefixItems") or [branch.get("items", {})] * size
            children = [(index, each, True) for index, each in enumerate(items)]
        else:
            about = {"description": branch.get("description", "")}
            children = [(ROW, about | branch.get("items", {}), True)]
        options = [
            list(islice(_forms(each, (*place, key), is_needed and is_required), MOST_FORMS))
            for key, each, is_needed in children
        ]
        for parts in product(*filter(None, options)):
            containers = {place: branch} if is_required else {}
            containers |= {at: each for _, inner in parts for at, each in inner.items()}
            yield [slot for slots, _ in parts for slot in slots], containers
