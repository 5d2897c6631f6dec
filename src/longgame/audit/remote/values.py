"""Taking JSON and prose apart into the values in them."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

Path = tuple[str | int, ...]

MOST_LEAVES = 2_000
MOST_TEXT = 6_000

NUMBER = re.compile(r"(?<![\d.])-?\d{1,18}(?:\.\d{1,18})?")
_WORD = re.compile(r"(?<!\w)-?\d+\.\d+|(?<!\w)-\d+|\w+(?:[-./@]\w+)*")
_QUOTED = re.compile(r"""(?<!\w)(['"`])([^'"`\n]{1,80})\1(?!\w)""")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")

# What differs from run to run in a sound environment: ids, clocks and counts of episodes.
_INCIDENTAL_NAME = re.compile(
    r"\b(episodes?|sessions?|resets?|uuid|guid|nonce|pid|uptime|lifetime|timestamp|ts|elapsed"
    r"|duration|latency|runtime|ms|ns|secs?|seconds|time|took|games|(run|request|trace) id"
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


def nodes(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every part of `value`, each container before what it holds."""
    yield path, value
    if isinstance(value, dict):
        for key, each in value.items():
            yield from nodes(each, (*path, key))
    elif isinstance(value, list):
        for index, each in enumerate(value):
            yield from nodes(each, (*path, index))


def leaves(value: Any) -> dict[Path, Any]:
    found = ((path, each) for path, each in nodes(value) if not isinstance(each, dict | list))
    return dict(islice(found, MOST_LEAVES))


@lru_cache(maxsize=16_384)
def name_of(path: Path) -> str:
    """The last key of a path, as lower-case words with spaces between them."""
    return spaced(next((key for key in reversed(path) if isinstance(key, str)), ""))


def spaced(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _CAMEL.sub(" ", name[:200]))).lower()


def spell(path: Path) -> str:
    text = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)
    return text.removeprefix(".")[:120]


def words(text: str) -> list[str]:
    return _WORD.findall(text[:MOST_TEXT])


def quoted(text: str) -> list[str]:
    return [found[2] for found in _QUOTED.finditer(text[:MOST_TEXT])]


def anchored_words(text: str) -> Iterator[tuple[str, str]]:
    """Each word under a label that finds it again in a like text: the word before it."""
    seen: Counter[str] = Counter()
    before = "the start"
    for word in words(text):
        seen[before] += 1
        yield f"after {before}" + f" #{seen[before]}" * (seen[before] > 1), word
        before = "a number" if NUMBER.fullmatch(word) else f"'{word.lower()}'"


@lru_cache(maxsize=16_384)
def is_incidental(path: Path) -> bool:
    return bool(_INCIDENTAL_NAME.search(name_of(path)))


def is_id(path: Path) -> bool:
    return name_of(path).rpartition(" ")[2] in ("id", "ids", "token", "handle")


def steady(value: Any) -> Any:
    """A leaf without the ids and times that no seed is expected to fix."""
    if isinstance(value, str):
        return _steady_text(value) if len(value) <= MOST_TEXT else _INCIDENTAL_TEXT.sub("#", value)
    if isinstance(value, float):
        return "#" if 1e9 < value < 3e9 else float(f"{value:.7g}")
    return value


@lru_cache(maxsize=4096)
def _steady_text(text: str) -> str:
    return _INCIDENTAL_TEXT.sub("#", text)
