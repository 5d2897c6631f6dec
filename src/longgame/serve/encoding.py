"""Views and records as JSON bytes, with nothing encoded twice.

A move changes little of a view, and a game never changes what it has made. So a field, or an item
of a tuple, that is the very object that it was in the seat's last view has the same JSON.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import compress, count
from operator import attrgetter, is_not
from typing import Any, NamedTuple, get_args

from pydantic import ConfigDict, TypeAdapter
from pydantic_core import SchemaSerializer, core_schema, to_json

from longgame.core import AnyGame, Game, Sight
from longgame.core.episode import Json
from longgame.match import Match
from longgame.match.record import encode_line

Members = dict[str, bytes]
"""A JSON object's members by name, each as `"name":value`."""


class EncodedMatch(Match):
    """A match whose sights hold each view as `Members`. `encode_spliced` writes its record."""

    def __init__(self, game: AnyGame, task: str, seed: int) -> None:
        super().__init__(game, task, seed, record=True)
        self._encoders = {seat: ViewEncoder(game) for seat in game.seats}

    def sight(self, seat: str) -> Sight:
        if seat not in self._sights:
            view, text = self.news(seat)
            self._sights[seat] = Sight(self._encoders[seat].encode(view), text)
        return self._sights[seat]


class ViewEncoder:
    """Gives what `game.view_json` does, for one seat's views in turn."""

    def __init__(self, game: AnyGame) -> None:
        self._game, self._fields = game, _fields_by_class(game.__class__)
        self._kind: type | None = None

    def encode(self, view: Any) -> Members:
        if not (fields := self._fields.get(type(view))):
            data = self._game.view_json(view)
            return {name: encode_compactly({name: data[name]})[1:-1] for name in data}
        if type(view) is not self._kind:
            self._kind, self._read = type(view), attrgetter(*(field.name for field in fields))
            self._values: Sequence[Any] = ()
            self._members: Members = {}
            self._items: dict[str, tuple[Sequence[Any], list[bytes]]] = {}
        values, members, fresh = self._read(view), self._members.copy(), []
        for index in _changed(values, self._values):
            (name, key, to_bytes, is_tuple), value = fields[index], values[index]
            if is_tuple:
                before, items = self._items.get(name) or ((), [])
                del items[len(value) :]
                for place in _changed(value, before):
                    fresh.append(to_bytes(value[place], ensure_ascii=True))
                    items[place : place + 1] = fresh[-1:]
                self._items[name] = value, items
                members[name] = b"%b[%b]" % (key, b",".join(items))
            else:
                fresh.append(to_bytes(value, ensure_ascii=True))
                members[name] = key + fresh[-1]
        _finite(b"[%b]" % b",".join(fresh))
        self._values, self._members = values, members
        return members


def _changed(now: Sequence[object], before: Sequence[object]) -> list[int]:
    return [*compress(count(), map(is_not, now, before)), *range(len(before), len(now))]


class _Field(NamedTuple):
    name: str
    key: bytes
    to_bytes: Callable[..., bytes]
    """Of one item, if it is a tuple."""
    is_tuple: bool


@cache
def _fields_by_class(game: type[AnyGame]) -> dict[type, list[_Field]]:
    kinds = get_args(game.view_type) or [game.view_type]
    return {kind: _fields(kind) for kind in kinds} if game.view_json is Game.view_json else {}


def _fields(kind: Any) -> list[_Field]:
    """Empty unless it is a dataclass whose JSON is that of its fields, each on its own."""
    config = ConfigDict(ser_json_inf_nan="constants")
    schema: Any = TypeAdapter(list[kind], config=config).core_schema
    named = {each["ref"]: each for each in schema.get("definitions", ())}
    whole = schema.get("schema", schema)["items_schema"]
    whole = named.get(whole.get("schema_ref"), whole)
    if whole["type"] != "dataclass" or "serialization" in whole:
        return []
    if whole["schema"].get("computed_fields", True):
        return []
    fields = []
    for field in whole["schema"]["fields"]:
        name, part = field["name"], field["schema"]
        part = part["schema"] if part["type"] == "default" else part
        if "serialization_exclude_if" in field or "serialization" in field["schema"] | part:
            return []
        if not field.get("serialization_exclude"):
            is_tuple = part.get("variadic_item_index") == 0
            part = part["items_schema"][0] if is_tuple else part
            part = core_schema.definitions_schema(part, list(named.values()))
            serializer = SchemaSerializer(part, whole["config"])
            fields.append(_Field(name, to_json(name) + b":", serializer.to_json, is_tuple))
    # Of one name, `attrgetter` gives no tuple.
    return fields if len(fields) > 1 else []


def encode_compactly(fields: Json | str) -> bytes:
    """What `encode_line` gives, without spaces, four times sooner."""
    try:
        return _finite(to_json(fields, ensure_ascii=True))
    except ValueError:
        return encode_line(fields)


def encode_spliced(fields: Json) -> bytes:
    """The same, for a line of the record of an `EncodedMatch`."""
    if saw := fields.pop("saw", None):
        return spliced(encode_compactly(fields), b"saw", _saw(saw))
    if sights := fields.pop("last_saw", None):
        by_seat = [encode_compactly(seat) + b":" + _saw(saw) for seat, saw in sights.items()]
        return spliced(encode_compactly(fields), b"last_saw", b"{%b}" % b",".join(by_seat))
    return encode_compactly(fields)


def spliced(encoded: bytes, name: bytes, value: bytes) -> bytes:
    """A JSON object that has members, with one more."""
    return b'%b,"%b":%b}' % (encoded[:-1], name, value)


def joined(members: Mapping[str, bytes]) -> bytes:
    return b"{%b}" % b",".join(members.values())


def _saw(saw: Json) -> bytes:
    name, members = saw.popitem()
    return spliced(encode_compactly(saw), name.encode(), joined(members))


def _finite(encoded: bytes) -> bytes:
    """Refuse a number that JSON lacks. Its name may as well be a word of some text."""
    if b"NaN" in encoded or b"Infinity" in encoded:
        encode_line(json.loads(encoded))
    return encoded
