"""The JSON schema to which a server can hold a model's replies."""

from collections.abc import Iterator
from typing import Any

from longgame.core import AnyPlayable
from longgame.core.episode import Json

_TAG = "action_type"
_HUNDREDTHS = [0, *(step / 100 for step in range(1, 100)), 1]
_FRACTION = {"$ref": "#/$defs/Hundredths"}
_NULL = {"type": "null"}
_TYPES = {str: "string", int: "number", float: "number"}
_NOT_NEEDED = ("title", "default", "discriminator")


def reply_schema(game: AnyPlayable, view: Any) -> Json:
    """An object with one field, `move`: several servers take no union at the top."""
    move = _portable(game.move_schema(view))
    definitions = {"$defs": move.pop("$defs")} if "$defs" in move else {}
    shape = {"properties": {"move": move}, "required": ["move"], "additionalProperties": False}
    return {"type": "object", **shape, **definitions}


def response_format(schema: Json) -> Json:
    """OpenAI holds a reply only to a strict schema, which no object with free keys can be."""
    closed = _closed(schema)
    if _FRACTION in _nodes(closed):
        # It is defined once, since a strict schema may have 1,000 enum values in all.
        hundredths = {"type": "number", "enum": _HUNDREDTHS}
        closed["$defs"] = closed.get("$defs", {}) | {"Hundredths": hundredths}
    objects = [node for node in _nodes(closed) if node.get("type") == "object"]
    is_strict = all(node.get("additionalProperties") is False for node in objects)
    shape = {"name": "move", "strict": is_strict, "schema": closed}
    return {"type": "json_schema", "json_schema": shape}


def without_nulls(move: Any, schema: Json) -> Any:
    """In a strict schema, null stands for a field that is left out."""
    if isinstance(move, list):
        return [without_nulls(each, schema) for each in move]
    if not isinstance(move, dict):
        return move
    needed = {
        name
        for node in _nodes(schema)
        if isinstance(node.get("required"), list)
        for name in node["required"]
        if "null" in str(node.get("properties", {}).get(name))
    }
    kept = {name: value for name, value in move.items() if value is not None or name in needed}
    return {name: without_nulls(value, schema) for name, value in kept.items()}


def _closed(schema: Any) -> Any:
    """Every field is required. Some servers ignore a fraction's range and `propertyNames`."""
    match schema:
        case {"type": "number", "minimum": 0, "maximum": 1}:
            return _FRACTION
        case {"propertyNames": {"enum": names}, "additionalProperties": value}:
            return _closed({"type": "object", "properties": dict.fromkeys(names, value)})
        case {"type": "object", "properties": dict(fields)}:
            needed, rest = schema.get("required", ()), _closed(schema | {"properties": None})
            fields = {
                name: _closed(field) if name in needed else _or_null(_closed(field))
                for name, field in fields.items()
            }
            return rest | {
                "properties": fields,
                "required": [*fields],
                "additionalProperties": False,
            }
        case {"enum": [_, *_] as values} if "type" not in schema:
            kinds = sorted({_TYPES.get(type(value), "") for value in values})
            return schema | {"type": kinds if kinds[1:] else kinds[0]} if all(kinds) else schema
        case dict():
            return {key: _closed(value) for key, value in schema.items()}
        case list():
            return [_closed(each) for each in schema]
    return schema


def _or_null(field: Any) -> Json:
    choices = field.get("anyOf", [field]) if isinstance(field, dict) else [field]
    return {"anyOf": choices if _NULL in choices else [*choices, _NULL]}


def _nodes(schema: Any) -> Iterator[Json]:
    if isinstance(schema, dict):
        yield schema
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from _nodes(part)


def _portable(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_portable(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    plain = {}
    for key, value in schema.items():
        if key in ("properties", "$defs"):
            # Fields are written in order, and a model must choose its action before the details.
            names = sorted(value, key=lambda name: name != _TAG)
            plain[key] = {name: _portable(value[name]) for name in names}
        elif key not in _NOT_NEEDED:
            plain["anyOf" if key == "oneOf" else key] = _portable(value)
    return plain
