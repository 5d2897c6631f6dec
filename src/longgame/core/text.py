"""Helpers for text that people and models wrote."""

import json
import re
import tomllib
from collections.abc import Iterable
from typing import Any

import webencodings

from longgame.core.errors import LonggameError, UsageError, quote

# A hyphen separates words, unless it is a minus sign, and so does a point outside a number.
_WORD = re.compile(r"(?<!\w)-[0-9]+|[0-9]+\.[0-9]+|[^\s_\-,.;:!'\"`*]+")
_ACTIVE_IN_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$@]|:(?=//)|(?<=www)\.|(?<!\w)_|_(?!\w)|^[#+=-]")
_GROUPED_BY_A_POINT = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{2}0")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_LINE_END = re.compile(r"\r\n?|\n")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain_words(text: str) -> list[str]:
    """The words of a move in lower case, whatever spaces or punctuation stand between them."""
    return _WORD.findall(text.casefold())


def printable(text: str) -> str:
    """Escape the characters that a terminal would obey rather than show."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def in_quotes(words: str) -> str:
    """Quote and escape a player's words, so that they cannot pass for the game's own."""
    return json.dumps(words, ensure_ascii=not words.isprintable())


def in_markdown(text: str, *, is_cell: bool = False) -> str:
    """One line that Markdown shows as it is."""
    line = printable(" ".join(text.split()))
    # In a cell, no character starts a heading or a list.
    escaped = _ACTIVE_IN_MARKDOWN.sub(r"\\\g<0>", " " * is_cell + line)
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", escaped).strip()


def markdown_table(rows: Iterable[Iterable[str]], rule: str) -> list[str]:
    """Its lines, and a blank one. The first row is the headings, and every cell stays text."""
    head, *body = (" | ".join(in_markdown(cell, is_cell=True) for cell in row) for row in rows)
    return [f"| {head} |", rule, *(f"| {line} |" for line in body), ""]


def as_saved(
    data: bytes, name: object = "The file", refusal: type[LonggameError] = UsageError
) -> str:
    """The text of UTF-8, or of UTF-16 with a byte-order mark, with plain line ends.

    Any other encoding could only be guessed, so it raises `refusal`, which names the line.
    """
    try:
        text, _ = webencodings.decode(data, webencodings.UTF8, errors="strict")
    except UnicodeDecodeError as error:
        line = len(_LINE_END.findall(error.object[: error.start].decode(error.encoding))) + 1
        raise refusal(
            f"{name}, line {line}: this is not {error.encoding.upper()} text, at the byte "
            f"0x{error.object[error.start]:02X}. Save it as UTF-8."
        ) from None
    return _LINE_END.sub("\n", text) if "\r" in text else str(text)


def require_unicode(what: str, text: str, refusal: type[LonggameError] = UsageError) -> None:
    """Python keeps the bytes of an argument or of standard input that it could not decode."""
    if not text.isascii() and (odd := _SURROGATE.search(text)):
        raise refusal(f"{what} is not UTF-8 text, at character {odd.end()}. Give it as UTF-8.")


def float_unless_grouped(text: str) -> float | str:
    """TOML's and JSON's `3.600` may be meant as 3600, so it stays text, for its field to judge."""
    return text if _GROUPED_BY_A_POINT.fullmatch(text) else float(text)


def parse_toml(data: bytes, name: object) -> dict[str, Any]:
    """A refusal quotes the line, which shows up a character that an editor hides."""
    text = as_saved(data, name)
    try:
        return tomllib.loads(text, parse_float=float_unless_grouped)
    except (ValueError, RecursionError) as error:
        place = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        line = " It reads " + quote(text.split("\n")[int(place[1]) - 1]) + "." if place else ""
        raise UsageError(f"{name} is not valid TOML: {error}.{line}") from None
