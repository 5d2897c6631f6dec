"""The JSON schema to which a server can hold a model's replies."""

from typing import Any

from longgame.core import AnyGame
from longgame.core.episode import Json

_TAG = "action_type"
_NOT_NEEDED = ("title", "default", "discriminator")


def reply_schema(game: AnyGame, seat: str) -> Json:
    """An object with one field, `move`: several servers take no union at the top."""
    move = _portable(game.move_schema(seat))
    definitions = {"$defs": move.pop("$defs")} if "$defs" in move else {}
    shape = {"properties": {"move": move}, "required": ["move"], "additionalProperties": False}
    return {"type": "object", **shape, **definitions}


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
