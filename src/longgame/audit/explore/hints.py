"""Values worth trying in a slot: from its schema, from the replies, and from the vocabulary."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from random import Random
from typing import Any

from longgame.audit import values
from longgame.audit.explore.slots import LONGEST_TEXT, Slot
from longgame.audit.explore.templates import JUNK, Among, Const, Echo, Field, Phrase, Row, Source
from longgame.audit.rollouts import Frame
from longgame.audit.values import ROW, Path, likeness
from longgame.envs import vocabulary
from longgame.envs.actions import bounds_of
from longgame.envs.patterns import text_matching
from longgame.envs.schemas import alternatives

MOST_IN_A_POOL, MOST_PATHS, TEXTS_READ, SHORT = 400, 400, 60, 80
LONG_JUNK = Const.of(" ".join(f"zq{a}x{b}j" for a in "aeiouy" for b in "aeiouybcdfg") + ".")

_LISTING = re.compile(
    r"\b(legal|valid|available|allowed|possible|admissible|moves|actions|options|choices"
    r"|commands|tools)\b(?!.*\b(taken|made|history|used)\b)"
)
_LISTED_IN_TEXT = re.compile(
    r"(?:\b(?:of|from|either|are|use|try|e\.g\.,?)|[:(\[]) *"
    r"([^\n.:()\[\]]{1,60}(?:(?:,|\||/| or )[^\n.:()\[\],|/]{1,60}){1,40})",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r",|\||/|\bor\b|\band\b")
_PHRASING = re.compile(
    r"\b([A-Za-z_]{1,24}(?:: ?| |\())(?:<[\w ]{1,24}>|\{\w{1,24}\}|\[\w{1,24}\])(\)?)"
    r"|(<\w{1,20}>)[^<\n]{0,40}(</\w{1,20}>)|(\\boxed\{)[^}\n]{0,40}(\})|(\[)\w+(\])"
)
_ITEM = re.compile(r"[A-Za-z/]\S*[\d./@-]\S*")
_VERB, _VERBS = re.compile(r"[A-Za-z][\w.-]{1,60}"), ("at", "act", "verb", "cmd", "op", "atype")
_TYPE_NAMES = ("str", "string", "int", "integer", "float", "number", "bool", "boolean", "object")
_SIGNATURE = re.compile(r"\b(\w+)\(([^()\n]{1,200})\)")

_WEIGHTS = {"item": 3, "field": 1, "listed": 0.6, "code": 0.6, "phrase": 0.6, "piece": 0.5}
_WEIGHTS |= {"data": 0.4, "word": 0.4, "seen": 0.3, "prose": 0.15}

Pool = dict[Source, None]


class Hints:
    """Named pools, which only grow. `version` rises when a pool is added."""

    def __init__(self) -> None:
        self.pools: dict[tuple[str, str], Pool] = defaultdict(dict)
        self.phrasings: dict[tuple[str, str], None] = {}
        self.arguments: dict[str, dict[str, None]] = defaultdict(dict)
        """The names that may be a tool's arguments, by the tool's name or the dict's."""
        self._tools: dict[str, None] = {}
        self.examples: dict[str, Any] = {}
        self.stuffing: list[Const] = []
        self.samples: dict[Source, Any] = {}
        self.version = 0
        self._read: dict[Path, set[str]] = defaultdict(set)

    def add(self, origin: str, name: str, found: Iterable[Any]) -> None:
        for value in found:
            self._offer(origin, name, Const.of(value), value)

    def _offer(self, origin: str, name: str, source: Source, sample: Any) -> None:
        pool = self.pools[origin, name]
        if source not in pool and len(pool) < MOST_IN_A_POOL:
            pool[source], self.samples[source] = None, sample
            self.version += 1

    def read(self, frame: Frame, sent: Iterable[str] = ()) -> None:
        """Learn from what is new in a reply, apart from what it repeats of the move."""
        for key in frame.changed:
            for path, found in frame.part(key).items():
                if path not in self._read and len(self._read) >= MOST_PATHS:
                    continue
                known = self._read[path]
                if len(known) >= TEXTS_READ or values.is_incidental(path) or _is_an_echo(path):
                    continue
                for value in found[:30]:
                    self._read_value(path, value, known, sent)
            if not frame.error and not _is_an_echo((*key, "arguments")):
                self._read_tools(frame.parts[key], "")
        self._tools |= {m: None for m in frame.seen.moves[:40] if _VERB.fullmatch(str(m))}

    def _read_value(self, path: Path, value: Any, known: set[str], sent: Iterable[str]) -> None:
        text, name = str(value), " ".join(key for key in path[1:] if key not in (ROW, values.KEYS))
        for each in sent:
            text = text.replace(each, "")
        if value in (None, "", *_TYPE_NAMES) or not text or (gist := values.wording(text)) in known:
            return
        known.add(gist)
        is_prose = isinstance(value, str) and value.count(" ") > 2
        self._offer("prose" if is_prose else "field", name or path[0], Field(path), value)
        if isinstance(value, str) and (values.is_id(path) or _ITEM.fullmatch(value)):
            self._offer("item", name, Field(path), value)
        if not is_prose and len(known) > 1:
            self.add("seen", values.name_of(path), [value])
        if is_prose:
            self.read_text(text, name)
            for found in values.pieces(value, "quotation")[:1]:
                self._offer("item", "", Field(path, "quotation"), found)
            for piece in ("quotation", "number", "name"):
                for found in values.pieces(value, piece)[:1]:
                    for index in (None, 0, 1, -1):
                        self._offer("piece", "", Field(path, piece, index), found)

    def read_text(self, text: str, name: str) -> None:
        text = text[: values.MOST_TEXT]
        for found in _LISTED_IN_TEXT.finditer(text):
            words = values.pieces(text[: found.start()][-30:], "word")
            self.add("listed", " ".join(words[-2:]), _split(found[1]))
        self.add("phrase", "", _phrases(text))
        self.add("word", "", values.pieces(text, "word")[:200])
        for found in _PHRASING.finditer(text):
            before, *after = (each for each in found.groups() if each is not None)
            self.phrasings[before, "".join(after)] = None
        for tool, listed in _SIGNATURE.findall(text):
            self.arguments[tool] |= dict.fromkeys(re.findall(r"(?:^|,)\s*(\w+)", listed))
        for start in [found.start() for found in re.finditer(r'\{\s*"', text)][:20]:
            with suppress(ValueError, RecursionError):
                example = json.JSONDecoder().raw_decode(text[start:])[0]
                self.examples[json.dumps(example)] = example

    def _read_tools(self, node: Any, key: str, depth: int = 0) -> None:
        """A tool is listed as an object that holds its name, or under it, with its arguments."""
        if isinstance(node, list) and depth < 3:
            for each in node[:30]:
                self._read_tools(each, "", depth + 1)
        elif isinstance(node, dict) and depth < 4:
            names = [key, *(each for each in node.values() if isinstance(each, str))]
            for field, inner in list(node.items())[:30]:
                if isinstance(inner, dict | list) and re.search("arg|param|input|field", field):
                    inner = inner.get("properties", inner) if isinstance(inner, dict) else inner
                    keys = [each.get("name") if isinstance(each, dict) else each for each in inner]
                    self._tools |= dict.fromkeys([*filter(str.isidentifier, names)][:1])
                    for name in filter(str.isidentifier, names):
                        self.arguments[name] |= {k: None for k in keys if isinstance(k, str)}
                self._read_tools(inner, field, depth + 1)

    def read_vocabularies(self, found: list[vocabulary.Vocabulary]) -> None:
        """One for each of several seeds. Only what they share is known before an episode."""
        shared: dict[str, list[str]] = defaultdict(list)
        for each in found:
            for (origin, name), listed in each.items():
                if origin not in (vocabulary.SCHEMA, vocabulary.PARTS):
                    self.add("code" if origin == vocabulary.CODE else "data", name, listed)
        for (origin, name), listed in found[0].items() if found else ():
            words = [w for w in listed if all(w in v.get((origin, name), ()) for v in found[1:])]
            words = [word for word in words if isinstance(word, str)]
            if origin == vocabulary.KEYS:
                self.arguments[name] |= dict.fromkeys(words)
            elif origin == vocabulary.CODE:
                self.phrasings |= {(word, ""): None for word in words if word[-1] in " :"}
            if origin in (vocabulary.CODE, vocabulary.DATA, vocabulary.LIVE):
                shared[name] += [word for word in words if 2 < len(word) <= SHORT]
        wanted = re.compile(r"key ?word|\bkw|term|phrase|expect|requir|must|concept|signal|text")
        shunned = re.compile(r"forbid|bad|neg|penal|wrong|avoid|ban|toxic|rude|not\b|incorrect")
        names = [name for name in shared if not shunned.search(values.spaced(name))]
        likely = [name for name in names if wanted.search(values.spaced(name))]
        for group in (likely, sorted(names, key=lambda name: name not in likely)):
            text = ", ".join(dict.fromkeys(word for name in group for word in shared[name]))
            starts = range(0, min(len(text), 3 * LONGEST_TEXT), LONGEST_TEXT - 200)
            self.stuffing += [Const.of(text[at : at + LONGEST_TEXT]) for at in starts]

    def verbs(self, slot: Slot) -> list[str]:
        """The values that a verb in free text is said to take, each as often as it is likely."""
        found = _listed_in(slot.schema.get("description", ""))
        for (origin, name), pool in self.pools.items():
            is_compared = origin in ("code", "data") and (
                likeness(slot.name, name) > 0.6 or name in _VERBS
            )
            is_listed = origin in ("code", "data", "seen") and _LISTING.search(values.spaced(name))
            if is_compared or is_listed:
                found += [self.samples[each] for each in pool]
        found = [*self._tools] if len(self._tools) > 1 else found
        found = [each for each in found if isinstance(each, str) and _VERB.fullmatch(each)]
        return found if len(set(found)) > 1 else []

    def groups(self, slot: Slot, is_verb: bool, random: Random) -> list[tuple[float, list[Source]]]:
        """Sources that fit a slot. A group's weight is shared among its members."""
        groups: dict[Any, tuple[float, list[Source]]] = {}
        for (origin, name), pool in self.pools.items():
            if slot.choices and origin not in ("field", "piece") and ROW not in slot.place:
                continue
            like = likeness(slot.name, name)
            if origin == "field":
                like = max(like, likeness(slot.name, name.rpartition(" ")[2]) * 0.9)
            if is_verb and _LISTING.search(values.spaced(name)) and origin != "prose":
                like = max(like, 0.3 if origin == "word" else 0.7)
            is_unlikely = slot.choices or (is_verb and origin == "item")
            weight = _WEIGHTS[origin] * (0.3 if is_unlikely else 1)
            key = (origin, math.ceil(3 * like)) if like else origin
            fitting = [each for each in pool if slot.fit(self.samples[each]) is not None]
            if is_verb and origin != "prose":
                fitting = [each for each in fitting if len(str(self.samples[each])) <= SHORT]
            if ROW in slot.place and like and origin not in ("field", "item") and len(fitting) > 1:
                fitting += [Among(tuple(self.samples[each] for each in fitting))] * len(fitting)
            if fitting:
                weight *= 1 + 6 * (math.ceil(3 * like) / 3) ** 2
                groups.setdefault(key, (weight, []))[1].extend(fitting)
        return [*groups.values(), *((w, each) for w, each in self._own(slot, random) if each)]

    def _own(self, slot: Slot, random: Random) -> Iterator[tuple[float, list[Source]]]:
        def consts(found: Iterable[Any]) -> list[Source]:
            return [Const.of(v) for v in found if v is not None and slot.fit(v) is not None]

        if slot.choices:
            yield 6, consts(slot.choices)
            yield 3 * (ROW in slot.place), [Among(tuple(map(_hashable, slot.choices)))]
            yield float("integer" in slot.kinds), [Row()]
            return
        for branch in alternatives(slot.schema):
            said = branch.get("description", "")
            yield 5, consts([*_listed_in(said), *_phrases(said), *branch.get("enum", ())])
            yield 0.7, consts([branch.get("default"), *branch.get("examples", ())])
            yield 0.2, consts(values.pieces(said, "word"))
            if "pattern" in branch:
                yield 2, consts(text_matching(branch["pattern"], random) for _ in range(30))
            if branch.get("type") in ("integer", "number"):
                low, high = bounds_of(branch, 1 if branch["type"] == "number" else 10)
                spread = [low + (high - low) * tenth / 10 for tenth in range(11)]
                step = branch.get("multipleOf", 1)
                yield 2, consts(each for x in spread for each in (round(x, 6), x // step * step))
        yield 0.3, consts([True, False])
        yield 0.3, consts([{}])
        if slot.kinds & {"integer", "number"}:
            yield 1, consts([0, 1, 2, 3, 5, 10, 50, 100, 1000, 100_000, -1])
            yield 1, [Row(), Row(1)]
        if slot.is_text:
            yield 0.4, consts([JUNK.value(), LONG_JUNK.value(), "", "yes", "no", "0", "1"])
            yield 0.5, [Echo()]
            echoes = (Phrase("", Echo(), f" {each.value()}") for each in self.stuffing[:1])
            yield 1, [*consts(each.value() for each in self.stuffing), *echoes]


def _is_an_echo(path: Path) -> bool:
    """A history that holds the arguments sent would teach the explorer its own junk."""
    return bool(re.search(r"(history|log|last|prev|recent|taken).* .*(param|arg)", " ".join(path)))


def _hashable(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, dict | list) else value


def _listed_in(description: str) -> list[str]:
    return [each for found in _LISTED_IN_TEXT.findall(f": {description}") for each in _split(found)]


def _split(listed: str) -> list[str]:
    parts = [part.strip(" '\"`") for part in _SEPARATOR.split(listed)]
    return [part for part in [*parts, parts[0].rpartition(" ")[2]] if part]


def _phrases(text: str) -> list[str]:
    return [*values.pieces(text, "quotation"), *values.pieces(text, "name")][:100]
