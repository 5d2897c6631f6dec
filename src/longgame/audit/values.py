"""Taking JSON and prose apart into the values in them."""

import json
import re
from functools import lru_cache
from typing import Any

Path = tuple[str, ...]
Fields = dict[Path, list[Any]]
"""The values at each path. The rows of a list, or of a dict by id, share a path."""

ROW, KEYS = "*", "(keys)"
MOST_ROWS, MOST_PATHS, MOST_DEPTH, MOST_TEXT = 100, 300, 8, 6_000

NUMBER = re.compile(r"(?<![\d.])-?\d{1,18}(?:\.\d{1,18})?")
_PIECES = {
    "word": re.compile(r"((?<!\w)-?\d+\.\d+|(?<!\w)-\d+|\w+(?:[-./@]\w+)*)"),
    "number": re.compile(rf"(?<![\w-])({NUMBER.pattern})(?![\w-])"),
    "quotation": re.compile(r"""(?<!\w)['"`]([^'"`\n]{1,200})['"`](?!\w)"""),
    "name": re.compile(r"\b([A-Za-z][A-Za-z0-9]*(?:[-_./][A-Za-z0-9]+)+|[A-Za-z]+\d+)\b"),
    "clause": re.compile(r"(?::|=| is| was| be) +([^\n:;]{1,200}?)(?=[.!]?(?:$|\n)|[.,;] )"),
}
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NO_FIELD_NAME = re.compile(r"[\d\s./-]")

# What differs from run to run in a sound environment: ids, clocks and counts of episodes.
_INCIDENTAL_NAME = re.compile(
    r"\b(episodes?|sessions?|resets?|uuid|guid|nonce|pid|uptime|lifetime|timestamp|ts|elapsed"
    r"|duration|latency|runtime|ms|ns|secs?|seconds|time|took|games|seed|(run|request|trace) id"
    r"|\w+ed at)\b(?! (rewards?|return|score|steps?|done|over|length|history))"
)
_INCIDENTAL_TEXT = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]{6,}\b"
    r"|(?<![0-9a-z])(?=[0-9]{0,63}[a-f])(?=[a-f]{0,63}[0-9])[0-9a-f]{8,64}\b"
    r"|\b\d{4}-\d\d-\d\d[T ][\d:.+Z-]+|\b\d\d:\d\d:\d\d(?:\.\d+)?"
    r"|\b[12]\d{9}(?:\d{3})?(?:\.\d+)?\b"
    r"|\b\d{1,9}(?:\.\d+)? ?(?:ms|s|secs?|seconds)\b|/tmp/[\w./-]+"
    r"|\b(?:episode|session|game) #?\d+",
    re.IGNORECASE,
)


def flatten(node: Any, path: Path) -> Fields:
    found: Fields = {}
    _gather(node, path, found)
    return found


def _gather(node: Any, path: Path, found: Fields) -> None:
    if len(path) > MOST_DEPTH or len(found) > MOST_PATHS:
        return
    if isinstance(node, list):
        rows = (*path, ROW)
        for each in node[:MOST_ROWS]:
            _gather(each, rows, found)
    elif isinstance(node, dict):
        items = list(node.items())[:MOST_ROWS]
        is_by_id = path[-1] != ROW and _is_by_id(items)
        if path[-1] != ROW and items:
            found.setdefault((*path, KEYS), []).extend(key for key, _ in items)
        for key, each in items:
            _gather(each, (*path, ROW if is_by_id else key), found)
    elif path in found:
        found[path].append(node)
    else:
        found[path] = [node]


def _is_by_id(items: list[tuple[str, Any]]) -> bool:
    if all(isinstance(each, dict) for _, each in items):
        return len(items) > 1 and len({tuple(each) for _, each in items}) == 1
    return all(_NO_FIELD_NAME.search(key) for key, _ in items)


@lru_cache(maxsize=16_384)
def spaced(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _CAMEL.sub(" ", name[:200]))).lower()


@lru_cache(maxsize=16_384)
def name_of(path: Path) -> str:
    """The last field of a path, as lower-case words with spaces between them."""
    return spaced(next((key for key in reversed(path) if key not in (ROW, KEYS)), ""))


@lru_cache(maxsize=65_536)
def likeness(one: str, other: str) -> float:
    """From 0 to 1: how much two names have in common, plurals aside."""
    first, second = ({stem(word) for word in spaced(name).split()} for name in (one, other))
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def stem(word: str) -> str:
    return re.sub(r"(ies|es|s|y|e)$", "", word) or word


def spell(path: Path) -> str:
    text = "".join("[*]" if key == ROW else f".{key}" for key in path if key != KEYS)
    return "the keys of " * (path[-1:] == (KEYS,)) + text.removeprefix(".")[:120]


def show(value: Any, most: int = 120) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= most else f"{text[: most - 1]}…"


@lru_cache(maxsize=8192)
def pieces(text: str, kind: str) -> list[str]:
    return _PIECES[kind].findall(text[:MOST_TEXT])


@lru_cache(maxsize=16_384)
def is_incidental(path: Path) -> bool:
    return bool(_INCIDENTAL_NAME.search(name_of(path)))


def is_id(path: Path) -> bool:
    return name_of(path).rpartition(" ")[2] in ("id", "ids", "token", "handle")


def steady(value: Any) -> Any:
    """A value without the ids and times that no seed is expected to fix."""
    if isinstance(value, str):
        return _steady_text(value)
    if isinstance(value, float):
        return "#" if 1e9 < value < 3e9 else float(f"{value:.7g}")
    return value


@lru_cache(maxsize=4096)
def _steady_text(text: str) -> str:
    return _INCIDENTAL_TEXT.sub("#", text)


@lru_cache(maxsize=4096)
def wording(text: str) -> str:
    """The end of a text, which is what is new in a log, without its numbers or quotations."""
    return re.sub(r"""(?<!\w)(['"`]).*?\1|[\w.-]*\d[\w.-]*""", "#", text[-300:])
