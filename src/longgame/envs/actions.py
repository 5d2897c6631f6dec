"""An outside environment's actions: read from text or JSON, checked, spelled, and drawn."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from longgame.core import IllegalMoveError, Stream
from longgame.core.agent import Unreadable
from longgame.core.episode import Json
from longgame.core.errors import FAULT_LENGTH, EnvError
from longgame.core.lookalikes import fold_json
from longgame.core.text import require_unicode
from longgame.envs.observations import as_data
from longgame.envs.patterns import text_matching
from longgame.envs.schemas import alternatives, simplify

MOST_CHARACTERS = 100_000
MOST_CHOICES = 256
DRAWS = 20
UNBOUNDED_REACH = 10


@dataclass(frozen=True, slots=True)
class Action:
    value: Any
    """The JSON data that the environment is given."""


class Actions:
    """Where an action has one field, its value alone is a move: `2` for `{"column": 2}`."""

    def __init__(self, schema: Json | None) -> None:
        self.schema: Json = {"type": "string"} if schema is None else _untitled(simplify(schema))
        self._is_declared = schema is not None
        fields = self.schema.get("properties", {})
        names = self.schema.get("required") or list(fields)
        self._field: str | None = names[0] if len(names) == 1 and names[0] in fields else None
        self._numbers = [name for name in fields if fields[name].get("type") == "integer"]
        """A list of them all, such as `[row, column]`, is a move too."""
        bare = fields[self._field] if self._field else self.schema
        self._choices = choices_in(bare)
        is_text = any(each.get("type", "string") == "string" for each in alternatives(bare))
        self.is_any_text = is_text and not self._choices and "properties" not in bare

    @property
    def in_words(self) -> str:
        if self.schema == {"type": "string"}:
            return "A move is any text."
        alone = f" The value of {self._field} alone will do." if self._field else ""
        return f"A move is JSON that fits this schema: {json.dumps(self.schema)}{alone}"

    def read(self, move: object) -> Action:
        if isinstance(move, Action):
            return move
        if isinstance(move, Unreadable) or move is None:
            raise IllegalMoveError(move.reason if move else "There was no move.")
        if isinstance(move, str):
            require_unicode("The move", move, IllegalMoveError)
            if len(move) > MOST_CHARACTERS:
                raise IllegalMoveError(f"A move has at most {MOST_CHARACTERS:,} characters.")
        try:
            readings = list(self._readings(move if isinstance(move, str) else as_data(move)))
        except EnvError:
            raise IllegalMoveError("A move is text, or JSON data of at most 1 MB.") from None
        validator = Draft202012Validator(self.schema)
        for reading in readings:
            if not self._is_declared or validator.is_valid(reading):
                return Action(reading)
        fault = best_match(validator.iter_errors(readings[0]))
        raise IllegalMoveError(f"Bad action. {fault.message[:FAULT_LENGTH]}.")

    def _readings(self, move: Any) -> Iterator[Any]:
        """The likeliest first, since its fault is the one that is reported."""
        values = [move]
        if isinstance(move, str) and self._is_declared:
            with suppress(ValueError, RecursionError):
                data = as_data(json.loads(fold_json(move)))
                is_whole = isinstance(data, dict) and self._field in data
                values.insert(self.is_any_text and not is_whole, data)
            values += [c for c in self._choices if str(c).casefold() == move.strip().casefold()]
        for value in values:
            is_whole = not self._field or (isinstance(value, dict) and self._field in value)
            yield value if is_whole else {self._field: value}
            if isinstance(value, list) and len(value) == len(self._numbers) > 1:
                yield dict(zip(self._numbers, value, strict=True))
            if isinstance(value, dict) and value.keys() == {"action"}:
                yield from self._readings(value["action"])

    def unwrap(self, fields: Json) -> Any:
        """The move in a JSON object that a model wrote."""
        for name in ("move", "action"):
            if name in fields and name not in self.schema.get("properties", {}):
                return fields[name]
        is_meant_as_text = self.is_any_text and self._field not in fields
        return json.dumps(fields, ensure_ascii=False) if is_meant_as_text else fields

    def spell(self, action: Action) -> str:
        value = action.value
        if isinstance(value, dict) and value.keys() == {self._field}:
            value = value if isinstance(value[self._field], dict) else value[self._field]
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def listed(self, moves: Sequence[Any]) -> list[Action]:
        """The moves that an observation lists or, if there are few enough, all that there are."""
        actions = []
        for move in moves or self._choices:
            with suppress(IllegalMoveError):
                actions.append(self.read(move))
        return actions

    def as_listed(self, action: Action, moves: Sequence[Any]) -> Action:
        """Where any value fits, only a list of moves can say that the text `3` is the number 3."""
        listed, spelling = (
            self.listed(moves) if moves and self.is_any_text else [],
            self.spell(action),
        )
        return next((each for each in listed if self.spell(each) == spelling), action)

    def sample(self, stream: Stream, text: str) -> Action:
        """Where any text will do, it is a word of the observation."""
        random = Random(stream.below(2**31))
        validator, words = Draft202012Validator(self.schema), text.split() or ["a"]
        draws = (_draw(self.schema, random, words) for _ in range(DRAWS))
        return Action(next(filter(validator.is_valid, draws), _draw(self.schema, random, words)))


def choices_in(schema: Json) -> list[Any]:
    choices: list[Any] = []
    for each in alternatives(schema):
        low, high = bounds_of(each, math.inf)
        if "enum" in each or each.get("type") == "boolean":
            choices += each.get("enum", [False, True])
        elif each.get("type") == "integer" and high - low < MOST_CHOICES:
            beyond, step = (
                (each.get("exclusiveMinimum"), each.get("exclusiveMaximum")),
                each.get("multipleOf", 1),
            )
            numbers = range(math.ceil(low), math.floor(high) + 1)
            choices += (n for n in numbers if n not in beyond and not n % step)
        else:
            return []
    return choices


def bounds_of(schema: Json, reach: float) -> tuple[float, float]:
    low = schema.get("minimum", schema.get("exclusiveMinimum"))
    high = schema.get("maximum", schema.get("exclusiveMaximum"))
    if low is None:
        low = min(0, high - reach) if high is not None else -reach if math.isinf(reach) else 0
    return low, max(low, 0) + reach if high is None else high


def _draw(schema: Json, random: Random, words: Sequence[str]) -> Any:
    schema = random.choice(alternatives(schema) or [{"enum": [None]}])
    kind, (low, high) = schema.get("type"), bounds_of(schema, UNBOUNDED_REACH)
    if choices := choices_in(schema):
        return random.choice(choices)
    if kind == "integer":
        return random.randint(math.ceil(low), max(math.ceil(low), math.floor(high)))
    if kind == "number":
        return round(random.uniform(low, high), 4)
    if kind == "array":
        least = schema.get("minItems", 0)
        size = random.randint(least, max(least, min(schema.get("maxItems", least + 3), least + 3)))
        items = schema.get("prefixItems") or [schema.get("items", {})] * size
        return [_draw(item, random, words) for item in items]
    if kind == "object" or "properties" in schema:
        return {
            name: _draw(each, random, words)
            for name, each in schema.get("properties", {}).items()
            if name in schema.get("required", ()) or random.random() < 0.5
        }
    if "pattern" in schema:
        return text_matching(schema["pattern"], random)
    word = random.choice(words).ljust(min(schema.get("minLength", 0), MOST_CHARACTERS), "a")
    return word[: schema.get("maxLength")]


def _untitled(schema: Any, is_fields: bool = False) -> Any:
    """Titles repeat the names of fields, and a prompt can do without them."""
    if isinstance(schema, list):
        return [_untitled(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: value
        if key in ("enum", "default") and not is_fields
        else _untitled(value, key == "properties" and not is_fields)
        for key, value in schema.items()
        if is_fields or key != "title"
    }
