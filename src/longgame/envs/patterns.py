"""Text that matches a schema's regular expression, such as five lower-case letters."""

import re
import string
import warnings
from collections.abc import Iterator
from itertools import islice
from random import Random
from re import _parser  # type: ignore[attr-defined]
from typing import Any

MOST_PIECES = 500
EXTRA_REPEATS = 5

_ALPHABET = string.ascii_letters + string.digits + " _-.,"
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}


def text_matching(pattern: str, random: Random) -> str:
    """A best effort: look-arounds and back-references are ignored."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return "".join(islice(_pieces(_parser.parse(pattern), random), MOST_PIECES))
    except (re.error, RecursionError, OverflowError):
        return ""


def _pieces(items: Any, random: Random) -> Iterator[str]:
    # Every item yields, so that the limit also ends a vast repeat of nothing.
    yield ""
    for operation, argument in items:
        match str(operation):
            case "LITERAL":
                yield chr(argument)
            case "ANY" | "NOT_LITERAL":
                yield random.choice([each for each in _ALPHABET if ord(each) != argument])
            case "IN":
                yield random.choice([c for c in _ALPHABET if _is_in(c, argument)] or [""])
            case "BRANCH":
                yield from _pieces(random.choice(argument[1]), random)
            case "SUBPATTERN":
                yield from _pieces(argument[3], random)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, inner = argument
                for _ in range(random.randint(least, min(most, least + EXTRA_REPEATS))):
                    yield from _pieces(inner, random)


def _is_in(character: str, members: Any) -> bool:
    is_negated = is_member = False
    for operation, argument in members:
        match str(operation):
            case "NEGATE":
                is_negated = True
            case "LITERAL":
                is_member |= ord(character) == argument
            case "RANGE":
                is_member |= argument[0] <= ord(character) <= argument[1]
            case "CATEGORY":
                kind = _CATEGORIES.get(str(argument).rpartition("_")[2], ".")
                is_member |= bool(re.match(kind, character)) != ("NOT" in str(argument))
    return is_member != is_negated
