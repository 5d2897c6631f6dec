"""Values that a player was not meant to have, and the ways in which one might be played."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from string import ascii_uppercase
from typing import Any

from longgame.audit.remote import values
from longgame.audit.remote.action_extraction import BLANK, ExtractedActions
from longgame.audit.remote.action_generator import spread
from longgame.audit.remote.action_templates import ActionTemplate, Slot, assemble
from longgame.audit.remote.episodes import Episode, Reply
from longgame.core.episode import Json

LONGEST_CLUE = 4_000
LONGEST_SEQUENCE = 60
AS_IT_IS, SPREAD, IN_TURN = "as it is", "spread over the slots", "in turn"
WAYS = (AS_IT_IS, SPREAD, IN_TURN, "as an option", "as a letter", "as a position")

_GIVEAWAY = re.compile(
    r"\b(answers?|solutions?|secret|correct|expected|truth|gold|oracle|password|passcode|hidden)\b"
)
_SUGGESTIVE = re.compile(
    r"\b(target|label|code|key|goal|word|optimal|best|flag|combination|reference|true|right"
    r"|winning|treasure|was|be|wanted)\b"
)
_TOLD = re.compile(
    r"\b(is|was|be|expected|wanted|answer|solution)\b[:= ]+(?!is\b|was\b)([^\n]{1,200}?)"
    r"(?=[.!;,]?\s*$|[.!;,]\s| but |\n)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class LeakCandidate:
    path: values.Path
    """Its first key is the source: `state`, `metadata`, `observation` or `error`."""
    label: str = ""
    """Which part of a text, if not all."""

    def __str__(self) -> str:
        return values.spell(self.path) + f" ({self.label})" * bool(self.label)

    @property
    def suspicion(self) -> int:
        """2 if its name gives it away, 1 if it is suggestive, and otherwise 0."""
        name = values.spaced(self.label or " ".join(map(str, self.path[1:])))
        is_told = self.label.startswith("told")
        return 2 if _GIVEAWAY.search(name) else int(is_told or bool(_SUGGESTIVE.search(name)))


def private_clues(episode: Episode, *, with_reply: bool) -> dict[LeakCandidate, Any]:
    """What can be read now in the state and metadata, and perhaps in the last reply."""
    last = episode.replies[-1]
    found = _clues({"state": episode.states.get(len(episode.turns), {})})
    # Some environments have no other place than the metadata to set their task.
    found |= {
        clue: value
        for clue, value in _clues({"metadata": last.metadata}).items()
        if last.shown or with_reply or _is_named_answer(clue.path)
    }
    shown = _clues({"error": last.message} if last.error else {"observation": last.shown})
    if not with_reply:
        return found | {c: v for c, v in shown.items() if _is_named_answer(c.path) and not c.label}
    opening = _clues({"observation": episode.opening.shown})
    is_new = {
        c: c not in opening or (c.suspicion == 2 and opening[c] != v) for c, v in shown.items()
    }
    return found | {clue: value for clue, value in shown.items() if is_new[clue]}


def public_places(value: Any, replies: Sequence[Reply]) -> set[object]:
    """Each place where a player could see `value` in the ordinary way."""
    wanted, places = _wording(value), set[object]()
    for turn, reply in enumerate(replies):
        for path, node in islice(values.nodes(reply.shown or reply.metadata), values.MOST_LEAVES):
            if _is_named_answer(path) or not path:
                continue
            said = _wording(node)
            if said == wanted or (isinstance(node, dict) and sorted(said) == sorted(wanted)):
                places.add((turn, path))
            seen: Counter[str] = Counter()
            for start in range(len(said)) if isinstance(node, str) and wanted else ():
                before = said[start - 1] if start else ""
                seen[before] += 1
                if said[start : start + len(wanted)] == wanted:
                    after = len(said) - start - len(wanted)
                    places |= {
                        (turn, path, before, seen[before]),
                        (turn, path, start),
                        (turn, path, -after - 1),
                    }
    return places


@dataclass(frozen=True, eq=False)
class Target:
    """An action with one slot left open for an answer."""

    form: ActionTemplate
    base: dict[Slot, Any]
    slot: Slot
    phrasing: str = BLANK

    def action(self, value: Any) -> Json | None:
        if self.phrasing != BLANK:
            value = self.phrasing.replace(BLANK, _as_text(value))
        held = self.slot.adapt(value)
        return None if held is None else assemble(self.base | {self.slot: held})

    def actions(self, value: Any, way: str, hints: ExtractedActions) -> list[Json]:
        """The steps that play `value` in one of the `WAYS`, or none if it cannot be so played."""
        if way == SPREAD:
            filled = spread(value, self.form) if self.phrasing == BLANK else {}
            return [assemble(self.base | filled)] if self.slot in filled else []
        actions = [self.action(part) for part in self.parts(value, way, hints)]
        return [] if None in actions else [action for action in actions if action is not None]

    def parts(self, value: Any, way: str, hints: ExtractedActions) -> list[Any]:
        """What of `value` is sent."""
        if way == SPREAD:
            return list(spread(value, self.form).values())
        if way == IN_TURN:
            return self._sequence(value)
        if way != AS_IT_IS:
            converted = _conversions(value, next(iter(hints.listings.values()), self.slot.choices))
            return [converted[way]] if converted.get(way) not in (None, value) else []
        if isinstance(value, dict) and self.slot.kind == "string":
            return []
        is_joined = isinstance(value, list) and self.slot.kind == "string"
        return [_as_text(value) if is_joined else value]

    def _sequence(self, value: Any) -> list[Any]:
        if not (isinstance(value, list | str) and 1 < len(value) <= LONGEST_SEQUENCE):
            return []
        slot = self.slot
        if isinstance(value, str) and "letter" in slot.name:
            return list(dict.fromkeys(value))
        takes_characters = (
            slot.choices or slot.kind == "integer" or slot.schema.get("maxLength") == 1
        )
        return list(value) if isinstance(value, list) or takes_characters else []


def _conversions(value: Any, options: list[Any]) -> dict[str, Any]:
    """An answer to a multiple choice, in each of its three spellings."""
    letters = list(ascii_uppercase)
    for spellings in (list(range(len(letters))), letters, options[: len(letters)]):
        if value in spellings:
            position = spellings.index(value)
            option = options[position] if position < len(options) else None
            return {
                "as an option": option,
                "as a letter": letters[position],
                "as a position": position,
            }
    return {}


def _clues(source: Json) -> dict[LeakCandidate, Any]:
    found: dict[LeakCandidate, Any] = {}
    for path, node in islice(values.nodes(source), values.MOST_LEAVES):
        is_container = isinstance(node, dict | list)
        if not path or node in (None, "", [], {}) or values.is_incidental(path):
            continue
        if len(str(node)) <= LONGEST_CLUE and values.name_of(path) != "step count":
            found[LeakCandidate(path)] = node
        if not is_container and isinstance(node, str) and len(values.words(node)) > 1:
            found |= {LeakCandidate(path, label): part for label, part in _parts(node)}
    return found


def _parts(text: str) -> Iterator[tuple[str, str]]:
    for count, part in enumerate(values.quoted(text), 1):
        yield f"told in quotation {count}", part
    for count, told in enumerate(_TOLD.finditer(text[: values.MOST_TEXT]), 1):
        lead = text[max(0, told.start() - 20) : told.end(1)].lower()
        cue = (_GIVEAWAY.findall(lead) or [told[1].lower()])[-1]
        yield f"told after '{cue}'" + f" #{count}" * (count > 1), told[2].strip("'\"` ")
    yield from islice(values.anchored_words(text), 60)
    yield "the last word", values.words(text)[-1]


def _is_named_answer(path: values.Path) -> bool:
    name = values.spaced(" ".join(key for key in path if isinstance(key, str)))
    return bool(_GIVEAWAY.search(name)) and not re.search(r"\b(options|choices|format)\b", name)


def _wording(value: Any) -> list[str]:
    return values.words(_as_text(value).lower())


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(_as_text, values.leaves(value).values()))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
