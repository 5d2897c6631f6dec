"""Views and records as JSON bytes, with nothing encoded twice.

A move changes little of a view, and a game never changes what it has made. So a field, or an item
of a tuple, that is the very object that it was in the seat's last view has the same JSON.
"""

import json
from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress
from math import isfinite
from operator import attrgetter, ne
from typing import Any, NamedTuple, get_args

from pydantic import ConfigDict, TypeAdapter
from pydantic_core import SchemaSerializer, core_schema, to_json

from longgame.core import AnyGame, Game, Sight, Step, Trace
from longgame.core.changes import changed_places
from longgame.core.episode import GaveUp, Json
from longgame.match import Match
from longgame.match.match import turn_of
from longgame.match.record import Recorder, encode_line

TURNS_AT_ONCE = 32
"""Made together, turns take less time, since the code stays in the processor's caches."""
_SCALARS = ("str", "int", "float", "bool", "literal")


class _Items(NamedTuple):
    """A member that is a list, whose items are joined only if all of it is wanted."""

    key: bytes
    items: list[bytes]

    def __bytes__(self) -> bytes:
        return b"%b[%b]" % (self.key, b",".join(self.items))


Members = dict[str, bytes | _Items]
"""A JSON object's members by name, each as `"name":value`."""


class EncodedMatch(Match):
    """A match whose sights hold each view as `Members`. `members_recorder` writes its record.

    Its `turns` lag behind until `catch_up`, or until the episode ends.
    """

    def __init__(self, game: AnyGame, task: str, seed: int) -> None:
        super().__init__(game, task, seed, record=True)
        self._encoders = {seat: ViewEncoder(game) for seat in game.seats}
        self._seen: list[tuple[str, Sight | tuple[Any, str]]] = []
        self._played: list[tuple[Any, ...]] = []
        """For each turn that is not yet made: what its seat saw, and the rest of it."""

    def sight(self, seat: str) -> Sight:
        if seat not in self._sights:
            self._sights[seat] = self._encoded(seat, self.news(seat))
        return self._sights[seat]

    def catch_up(self) -> None:
        assert self._turns is not None
        seen, played, self._seen, self._played = self._seen, self._played, [], []
        sights = [saw if isinstance(saw, Sight) else self._encoded(seat, saw) for seat, saw in seen]
        for saw, rest in zip(sights, played, strict=True):
            self._turns.append(turn_of(self.game, saw, *rest))

    def _encoded(self, seat: str, news: tuple[Any, str]) -> Sight:
        return Sight(self._encoders[seat].encode(news[0]), news[1])

    def _look(self, seat: str) -> None:
        self.news(seat)

    def _keep(
        self, seat: str, move: object, trace: Trace | None, step: Step[Any], gave_up: GaveUp | None
    ) -> None:
        self._seen.append((seat, self._sights.get(seat) or self.news(seat)))
        self._played.append((seat, move, trace, step, gave_up))
        # A reward that cannot be stored must fail now, before a trainer is sent it.
        is_storable = all(isfinite(sum(each.values())) for each in step.rewards.values())
        is_last = not self.game.to_move(step.state)
        if is_last or not is_storable or len(self._played) >= TURNS_AT_ONCE:
            self.catch_up()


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
        before, values = self._values, self._read(view)
        members, fresh = self._members.copy(), []
        for index in changed_places(values, before):
            (name, key, to_bytes, is_itemized), value = fields[index], values[index]
            if is_itemized:
                kept = members.get(name)
                items = kept.items[: len(value)] if isinstance(kept, _Items) else []
                for place in changed_places(value, before[index] if before else ()):
                    fresh.append(encoded := to_bytes(value[place], ensure_ascii=True))
                    items[place : place + 1] = [encoded]
                members[name] = _Items(key, items)
            else:
                fresh.append(encoded := to_bytes(value, ensure_ascii=True))
                members[name] = key + encoded
        _finite(b"[%b]" % b",".join(fresh))
        self._values, self._members = values, members
        return members


class _Field(NamedTuple):
    name: str
    key: bytes
    to_bytes: Callable[..., bytes]
    """Of one item, if it is itemized."""
    is_itemized: bool
    """Whether it is a tuple whose items are worth keeping one by one."""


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
            is_itemized = is_tuple and part["items_schema"][0]["type"] not in _SCALARS
            part = part["items_schema"][0] if is_itemized else part
            part = core_schema.definitions_schema(part, list(named.values()))
            serializer = SchemaSerializer(part, whole["config"])
            fields.append(_Field(name, to_json(name) + b":", serializer.to_json, is_itemized))
    # Of one name, `attrgetter` gives no tuple.
    return fields if len(fields) > 1 else []


def encode_compactly(fields: Json | str) -> bytes:
    """What `encode_line` gives, without spaces, four times sooner."""
    try:
        return _finite(to_json(fields, ensure_ascii=True))
    except ValueError:
        return encode_line(fields)


def members_recorder() -> Recorder:
    """For the record of an `EncodedMatch`."""
    return Recorder(_encode_spliced, _pack_members)


def _encode_spliced(fields: Json) -> bytes:
    if saw := fields.pop("saw", None):
        return spliced(encode_compactly(fields), b"saw", saw)
    if sights := fields.pop("last_saw", None):
        by_seat = [encode_compactly(seat) + b":" + saw for seat, saw in sights.items()]
        return spliced(encode_compactly(fields), b"last_saw", b"{%b}" % b",".join(by_seat))
    return encode_compactly(fields)


def _pack_members(sight: Sight, last: Members | None) -> bytes:
    """What `record.pack_sight` does, in bytes."""
    text, view = encode_compactly(sight.text), sight.view
    if last is None or list(last) != list(view):
        return b'{"text":%b,"view":%b}' % (text, joined(view))
    changes, lists = [], []
    for name in compress(view, map(ne, view.values(), last.values())):
        new, old = view[name], last[name]
        if isinstance(old, _Items) and 0 < len(old.items) <= len(new.items):
            places = changed_places(new.items, old.items, ne)
            pairs = [b"[%d,%b]" % (place, new.items[place]) for place in places]
            lists.append(b"%b[%b]" % (new.key, b",".join(pairs)))
        else:
            changes.append(new if isinstance(new, bytes) else bytes(new))
    items = b',"items":{%b}' % b",".join(lists) if lists else b""
    return b'{"text":%b,"changes":{%b}%b}' % (text, b",".join(changes), items)


def spliced(encoded: bytes, name: bytes, value: bytes) -> bytes:
    """A JSON object that has members, with one more."""
    return b'%b,"%b":%b}' % (encoded[:-1], name, value)


def joined(members: Members) -> bytes:
    return b"{%b}" % b",".join([m if isinstance(m, bytes) else bytes(m) for m in members.values()])


def _finite(encoded: bytes) -> bytes:
    """Refuse a number that JSON lacks. Its name may as well be a word of some text."""
    # With `in`, Python first tries the word as an integer, which takes longer than the search.
    if encoded.find(b"NaN") >= 0 or encoded.find(b"Infinity") >= 0:
        encode_line(json.loads(encoded))
    return encoded
