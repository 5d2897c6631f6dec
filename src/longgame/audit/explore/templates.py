"""Moves that say where each of their values comes from, so that they carry over to other seeds."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol

from longgame.audit import values
from longgame.audit.explore.slots import PAIRS, Form, Place, Slot
from longgame.audit.rollouts import Frame, Rollout
from longgame.audit.values import ROW, Path

MOST_ITEMS = 25
NEXT = -1
"""In place of a row: one further down with each move of the kind."""


class Source(Protocol):
    def value(self, rollout: Rollout, row: int) -> Any:
        """None if there is none."""


@dataclass(frozen=True)
class Const:
    json: str

    @classmethod
    def of(cls, value: Any) -> "Const":
        return cls(json.dumps(value))

    @cached_property
    def _value(self) -> Any:
        return json.loads(self.json)

    def value(self, rollout: Rollout | None = None, row: int = 0) -> Any:
        return self._value


@dataclass(frozen=True)
class Among:
    options: tuple[Any, ...]

    def value(self, rollout: Rollout, row: int) -> Any:
        return self.options[row % len(self.options)]


@dataclass(frozen=True)
class Field:
    """A value of the reply or, with `piece`, a word, number or quotation in its text."""

    path: Path
    piece: str = ""
    index: int | None = None

    def options(self, frame: Frame) -> Sequence[Any]:
        found = frame.at(self.path)
        if self.piece:
            texts = (each for each in found if isinstance(each, str))
            return [piece for text in texts for piece in values.pieces(text, self.piece)]
        return found

    def value(self, rollout: Rollout, row: int) -> Any:
        found = self.options(rollout.peek() if self.path[0] == "state" else rollout.last)
        if not found and self.path[0] == "observation" and not self.piece:
            found = self.options(rollout.frames[0])
        if self.index is None:
            return found[row % len(found)] if found else None
        return found[self.index] if -len(found) <= self.index < len(found) else None

    def __str__(self) -> str:
        return f"a {self.piece} in " * bool(self.piece) + values.spell(self.path).rstrip(".")


@dataclass(frozen=True)
class Row:
    first: int = 0

    def value(self, rollout: Rollout, row: int) -> Any:
        return self.first + row


@dataclass(frozen=True)
class Echo:
    """All the text that has been shown."""

    def value(self, rollout: Rollout, row: int) -> Any:
        return " ".join(dict.fromkeys([rollout.frames[0].text, rollout.last.text]))


@dataclass(frozen=True)
class Phrase:
    before: str
    inner: Source
    after: str = ""

    def value(self, rollout: Rollout, row: int) -> Any:
        inner = self.inner.value(rollout, row)
        return None if inner is None else f"{self.before}{inner}{self.after}"


_PLAIN = (Const, Among, Field, Row, Echo)
JUNK = Const.of("zqxj")


@dataclass(frozen=True)
class Template:
    form: Form
    parts: tuple[tuple[Place, Source], ...]
    row: int = 0
    """Every part takes the same row of its list, so an item's id and its price go together."""
    items: int = 1
    """How many rows go into a list. With 0, all do."""
    origin: object = field(default=None, compare=False)
    """Set by whoever wants to know it again in a rollout."""

    def source(self, place: Place) -> Source | None:
        return next((source for at, source in self.parts if at == place), None)

    @property
    def text_places(self) -> list[Place]:
        slots = [*self.form.slots, *(self.form.slot(place) for place, _ in self.parts)]
        is_alone = len(self.form.slots) == 1
        return [s.place for s in slots if s.is_text and (s is not self.form.verb or is_alone)]

    def changed(self, place: Place, source: Source | None) -> "Template":
        others = [part for part in self.parts if part[0] != place]
        parts = others if source is None else [*others, (place, source)]
        # A dict is filled in before what it holds.
        return replace(self, parts=tuple(sorted(parts, key=lambda p: (len(p[0]), str(p[0])))))

    def resolve(self, rollout: Rollout) -> Any:
        # A remembered reply is the same object, so most moves of a replay need no work.
        if self.row == NEXT or any(type(each) not in _PLAIN for _, each in self.parts):
            return self._action(rollout)
        if self._last[0] is not rollout.last:
            self._last[:] = rollout.last, self._action(rollout)
        return self._last[1]

    @cached_property
    def _last(self) -> list[Any]:
        return [None, None]

    def _action(self, rollout: Rollout) -> Any:
        row = self.row
        if row == NEXT:
            row = sum(getattr(move, "parts", None) == self.parts for move in rollout.moves)
        action: dict[Any, Any] = {}
        for place, schema in self.form.containers.items():
            if ROW not in place:
                _put(action, (None, *place), {} if "properties" in schema else _Rows())
        count = self._count(rollout)
        for place, source in self.parts:
            slot = self.form.slot(place)
            marker = next((key for key in place if key in (ROW, PAIRS)), None)
            for item in range(count if marker else 1):
                value = source.value(rollout, row + item)
                if value is None or (value := slot.fit(value)) is None:
                    if marker and item:
                        continue
                    return None
                _put(action, (None, *_numbered(place, item)), value)
        return _finished(action.get(None, {}))

    def _count(self, rollout: Rollout) -> int:
        least = max((each.get("minItems", 0) for each in self.form.containers.values()), default=0)
        if self.items:
            return max(self.items, min(least, 1000))
        sizes = [
            len(source.options(rollout.last) if isinstance(source, Field) else source.options)
            for place, source in self.parts
            if isinstance(source, Field | Among) and (ROW in place or PAIRS in place)
        ]
        return max(min(max(sizes, default=1), MOST_ITEMS), 1, min(least, 1000))

    def general(self, action: Any, frame: Frame) -> "Template":
        """With any id that is on show read from there, so that it carries over to other seeds."""
        result, is_placed = self, any(not isinstance(each, Const) for _, each in self.parts)
        for place, source in self.parts:
            value, is_free = value_at(action, place), not self.form.slot(place).choices
            if is_free and isinstance(source, Const) and isinstance(value, str):
                for path, shown in frame.fields.items():
                    if value in shown and _names_an_item(Field(path), value):
                        row = result.row if is_placed else shown.index(value)
                        index = None if shown[row % len(shown)] == value else shown.index(value)
                        result = replace(result.changed(place, Field(path, "", index)), row=row)
                        is_placed = True
                        break
        return result

    def frozen(self, action: Any) -> "Template":
        """Blind: with the values that it had in `action`. Only ids are still read."""
        result = self
        for place, source in self.parts:
            value = value_at(action, place)
            if value is not None and not _names_an_item(source, value):
                result = result.changed(place, Const.of(value))
        return result


def _names_an_item(source: Source, value: Any) -> bool:
    if not isinstance(source, Field) or source.piece:
        return False
    is_numbered = isinstance(value, str) and " " not in value and values.wording(value) == "#"
    return values.is_id(source.path) or (is_numbered and not value.isdigit())


class _Rows(dict[Any, Any]):
    """A list while it is being filled."""


def _numbered(place: Place, item: int) -> Iterator[str | int]:
    for key in place:
        yield from (PAIRS, item) if key == PAIRS else (item if key == ROW else key,)


def _put(node: dict[Any, Any], place: tuple[Any, ...], value: Any) -> None:
    for key, following in pairwise(place):
        if not isinstance(node.get(key), dict):
            node[key] = _Rows() if isinstance(following, int) else {}
        node = node[key]
    node[place[-1]] = dict(value) if type(value) is dict else value


def _finished(node: Any) -> Any:
    if isinstance(node, _Rows):
        return [_finished(node[index]) for index in sorted(node)]
    if not isinstance(node, dict):
        return node
    pairs = (pair for pair in _finished(node.get(PAIRS, _Rows())) if len(pair) == 2)
    named = {key: _finished(each) for key, each in node.items() if key != PAIRS}
    return named | {pair["key"]: pair["value"] for pair in pairs}


def value_at(action: Any, place: Place) -> Any:
    for key in place:
        if isinstance(action, dict):
            action = action.get(key)
        elif isinstance(action, list) and isinstance(key, int) and key < len(action):
            action = action[key]
        else:
            return None
    return action


def kind_of(form: Form, action: Any) -> str:
    """The action's tag or verb. Of a command in free text, it is the first word."""
    verb = value_at(action, form.verb.place) if form.verb else None
    if verb is None or (form.verb and form.verb.is_text and len(str(verb)) > 80):
        return form.tag
    return str(verb) if form.verb and form.verb.choices else str(verb).partition(" ")[0]


def adopted(forms: Sequence[Form], action: Any, frame: Frame | None = None) -> Template:
    """A template for an action that came whole. An id that is on show is read from there."""

    def merit(form: Form) -> float:
        given = [(slot, value_at(action, slot.place)) for slot in form.slots]
        return sum(-9 if s.fit(each) is None else 1 for s, each in given if each is not None)

    form = max(forms, key=merit)
    template = Template(form, ())
    for place, value in _parts(form, action):
        template = template.changed(place, Const.of(value))
    return template.general(action, frame) if frame else template


def _parts(form: Form, node: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    slot: Slot = form.slot(place)
    if isinstance(node, dict) and node and not slot.choices:
        for key, each in node.items():
            yield from _parts(form, each, (*place, key))
    elif node is not None:
        yield place, node
