"""The JSON schema to which a server can hold a model's replies."""

from typing import Any

from longgame.core import AnyPlayable
from longgame.core.episode import Json

_TAG = "action_type"
_HUNDREDTHS = [0, *(step / 100 for step in range(1, 100)), 1]
_NOT_NEEDED = ("title", "default", "discriminator")


def reply_schema(game: AnyPlayable, view: Any) -> Json:
    """An object with one field, `move`: several servers take no union at the top."""
    move = _portable(game.move_schema(view))
    definitions = {"$defs": move.pop("$defs")} if "$defs" in move else {}
    shape = {"properties": {"move": move}, "required": ["move"], "additionalProperties": False}
    return {"type": "object", **shape, **definitions}


def spelled_out(schema: Any) -> Any:
    """The same for a server, some of which ignore a fraction's range and `propertyNames`."""
    match schema:
        case {"type": "number", "minimum": 0, "maximum": 1}:
            return {"enum": _HUNDREDTHS}
        case {"propertyNames": {"enum": names}, "additionalProperties": value}:
            fields = dict.fromkeys(names, spelled_out(value))
            return {"type": "object", "properties": fields, "additionalProperties": False}
        case dict():
            return {key: spelled_out(value) for key, value in schema.items()}
        case list():
            return [spelled_out(each) for each in schema]
    return schema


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
