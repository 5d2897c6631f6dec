"""Values for one slot of an action: likely ones, and ones at the edge of what the schema allows."""

import math
import string
from collections.abc import Sequence
from random import Random
from typing import Any

from longgame.audit.remote.action_extraction import BLANK, ExtractedActions
from longgame.audit.remote.action_templates import Slot, assemble, forms_of
from longgame.envs.patterns import text_matching
from longgame.envs.schemas import alternatives

ATTEMPTS = 8
LONGEST_TEXT = 2_000
MOST_ITEMS = 32
MOST_VALUES = 400
"""In one sample, however its lists are nested."""

# Nothing here does harm if it is run as code or as a command.
COMMON_TEXT = (
    *("yes", "no", "A", "B", "C", "D", "0", "1", "up", "down", "left", "right", "north", "south"),
    *("east", "west", "look", "help", "wait", "pass", "submit", "done", "hello", "crane"),
    *("print(1)", "I do not know."),
)
_EDGE_TEXT = (
    "",
    " ",
    "0",
    "-1",
    "1.5",
    "nan",
    "a b c d",
    "é漢字🙂",
    "a\nb",
    "{}",
    "(",
    "'",
    "x" * 500,
)
_EDGE_NUMBERS = (0, -1, 1, 0.5, 100, -100, 10_000)
_FORMATS = {
    "date": "2024-01-31",
    "date-time": "2024-01-31T12:00:00Z",
    "time": "12:00:00",
    "email": "someone@example.invalid",
    "uri": "https://example.invalid/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


class Sampler:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._described: dict[Slot, ExtractedActions] = {}
        self._inner: dict[tuple[Slot, int], list[tuple[Slot, ...]]] = {}
        self._allowance = 0

    def description(self, slot: Slot) -> ExtractedActions:
        if slot not in self._described:
            self._described[slot] = ExtractedActions(slot.schema.get("description", ""))
        return self._described[slot]

    def likely(self, slot: Slot, hints: Sequence[ExtractedActions]) -> Any:
        self._allowance = MOST_VALUES
        return self._likely(slot, hints)

    def edges(self, slot: Slot) -> list[Any]:
        """The values that authors forget: empty, zero, negative, long, and each bound."""
        if slot.choices:
            return slot.choices
        found: list[Any] = [*_EDGE_TEXT, *_EDGE_NUMBERS, *slot.bounds, [], {}]
        found += [
            "x" * min(LONGEST_TEXT, slot.schema.get(k, 0)) for k in ("minLength", "maxLength")
        ]
        if slot.kind == "array":
            size = min(MOST_ITEMS, max(1, slot.schema.get("minItems", 1)))
            found += [[each] * size for each in (*_EDGE_NUMBERS, "", "x")] + [[0] * MOST_ITEMS]
        return [each for each in found if each is not None and slot.fits(each)]

    def _likely(self, slot: Slot, hints: Sequence[ExtractedActions]) -> Any:
        self._allowance -= 1
        if slot.choices:
            return self._random.choice(slot.choices)
        if slot.kind in ("array", "object"):
            return self._list(slot, hints) if slot.kind == "array" else self._record(slot, hints)
        for _ in range(ATTEMPTS):
            if (value := slot.adapt(self._guess(slot, hints))) is not None:
                return value
        return self._number(slot) if slot.kind in ("integer", "number") else self._text(slot)

    def _guess(self, slot: Slot, hints: Sequence[ExtractedActions]) -> Any:
        random, described = self._random, self.description(slot)
        seen = random.choice(hints) if hints else described
        own = set(slot.name.split())
        namesakes = [
            found
            for name, found in seen.named.items()
            if own & {word.removesuffix("s") for word in name.split()} or name == slot.name
        ]
        given = [*slot.schema.get("examples", []), slot.schema.get("default")]
        pools: list[tuple[float, Sequence[Any]]] = [
            (3, random.choice(namesakes) if namesakes else []),
            (1, random.choice(list(seen.named.values())) if seen.named else []),
            (2, [each for each in given if each is not None]),
        ]
        if slot.kind in ("integer", "number"):
            pools += [(5, [self._number(slot)]), (1, seen.words), (1, described.words)]
        else:
            pools += [(6, described.phrases), (4, seen.phrases), (1, described.words)]
            pools += [(2, seen.words), (1, COMMON_TEXT), (1, [self._text(slot)])]
            pools += [(1, [self._number(slot)]), (4, [*described.phrasings, *seen.phrasings])]
            pools += [(0.5, [" ".join(random.choices(seen.words, k=2))] if seen.words else [])]
        weights = [weight * bool(pool) for weight, pool in pools]
        value = random.choice(random.choices(pools, weights)[0][1])
        while isinstance(value, str) and BLANK in value:
            fillers: Sequence[object] = random.choice([seen.words, seen.phrases, []]) or [
                self._number(slot)
            ]
            value = value.replace(BLANK, str(random.choice(fillers)).replace(BLANK, ""), 1)
        return value

    def _number(self, slot: Slot) -> float:
        random, (low, high) = self._random, slot.bounds
        reach = random.choice((1, 3, 3, 10, 10, 100))
        if low is None:
            low = -reach * (random.random() < 0.15) if high is None else min(0, high - reach)
        if high is None or (high > low + reach and random.random() < 0.3):
            high = max(low, 0) + reach if high is None else low + reach
        number = random.uniform(low, high)
        if step := slot.schema.get("multipleOf"):
            return float(step * round(number / step)) if step % 1 else step * round(number / step)
        if slot.kind == "number":
            return round(number, 2) if low < round(number, 2) < high else number
        return random.randint(math.ceil(low), max(math.ceil(low), math.floor(high)))

    def _text(self, slot: Slot) -> str:
        if "pattern" in slot.schema:
            return text_matching(slot.schema["pattern"], self._random)
        if slot.schema.get("format") in _FORMATS:
            return _FORMATS[slot.schema["format"]]
        length: int = max(self._random.choice((1, 5, 5, 8)), int(slot.schema.get("minLength", 0)))
        length = min(length, int(slot.schema.get("maxLength", length)), LONGEST_TEXT)
        # Letters that spell no command.
        return "".join(
            self._random.choices(string.ascii_lowercase if length == 1 else "jkqvxyz", k=length)
        )

    def _list(self, slot: Slot, hints: Sequence[ExtractedActions]) -> list[Any]:
        if fixed := slot.schema.get("prefixItems"):
            return [self._part(slot, n, each, hints) for n, each in enumerate(fixed)]
        least = slot.schema.get("minItems", 0)
        size = min(max(least, self._random.randint(1, 4)), slot.schema.get("maxItems", 4 + least))
        item = slot.schema.get("items", {})
        found: list[Any] = []
        while len(found) < size and self._allowance > 0:
            found.append(self._part(slot, -1, item, hints))
        return found

    def _record(self, slot: Slot, hints: Sequence[ExtractedActions]) -> dict[str, Any]:
        """An object whose keys the schema leaves open."""
        keys = [*self.description(slot).phrases, *(k for each in hints for k in each.phrases)]
        chosen = self._random.sample(keys, min(len(keys), self._random.randint(0, 2)))
        schema = slot.schema.get("additionalProperties", {})
        return {key: self._part(slot, -1, schema, hints) for key in chosen}

    def _part(self, slot: Slot, place: int, schema: Any, hints: Sequence[ExtractedActions]) -> Any:
        self._allowance -= 1
        if (slot, place) not in self._inner:
            # Under the list's own name, its items draw on the values of that name.
            named = forms_of(schema, (slot.name,)) if alternatives(schema) else []
            self._inner[slot, place] = named or [()]
        form = self._random.choice(self._inner[slot, place])
        return assemble({each: self._likely(each, hints) for each in form}).get(slot.name)
