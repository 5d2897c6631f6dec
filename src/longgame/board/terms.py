"""Reading what an organiser types: ids, names, lines of text and times."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from longgame.core import UsageError
from longgame.core.errors import quote
from longgame.core.lookalikes import fold

MAX_NAME, MAX_LINE = 64, 200

_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_SPAN = re.compile(r"([0-9]{1,6})([smhd])")
# Python takes any fraction for one of a second, and any two digits for a zone's minutes.
_ODD_FRACTION = re.compile(r"(?<![0-9:])([0-9]{2}(?::?[0-9]{2})?)[.,]([0-9]+)")
_ODD_ZONE = re.compile(r"[+-][0-9]{2}:?[6-9][0-9]$")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def read_id(text: str) -> str:
    if not is_id(text):
        raise UsageError(
            "A competition's id is 1 to 64 small letters, digits, hyphens or underscores, such as "
            f"spring-cup, and not {quote(text)}."
        )
    return text


def read_line(what: str, text: str, least: int = 1, most: int = MAX_LINE) -> str:
    """One spelling for text that looks the same, with nothing invisible in it."""
    line = " ".join(unicodedata.normalize("NFC", text).split())
    if not (least <= len(line) <= most and line.isprintable()):
        raise UsageError(f"{what} is {least} to {most} printable characters, not {quote(text)}.")
    return line


def read_name(text: str) -> str:
    return read_line("An entrant's name", text, most=MAX_NAME)


def read_time(given: datetime | str, start: datetime) -> datetime:
    """A time with its zone, or a span such as `7d` after `start`."""
    text = fold(str(given)).strip()
    if _SPAN.fullmatch(text.lower()) and text.endswith("M"):
        count = int(text[:-1])
        raise UsageError(
            f"{text} could be minutes or months. Write {count}m for minutes, or months as days, "
            f"such as {30 * count}d."
        )
    if re.match("[0-9]{4}-?[0-9W]", text) and (odd := _ODD_FRACTION.search(text, 8)):
        unit = "an hour" if len(odd[1]) == 2 else "a minute"
        raise UsageError(
            f"In {quote(text)}, {odd[0]} could be {odd[1]}:{odd[2]} or have a fraction of {unit}. "
            "Write times and zones with colons, as in 2030-08-29T18:30+05:30."
        )
    with suppress(ValueError, OverflowError):
        if span := _SPAN.fullmatch(text.lower()):
            return start + timedelta(seconds=int(span[1]) * _SECONDS[span[2]])
        moment = datetime.fromisoformat(text.upper())
        if moment.tzinfo and not _ODD_ZONE.search(text):
            return moment.astimezone(UTC)
    raise UsageError(
        "A time is ISO 8601 with its zone, such as 2030-08-29T18:00Z or 2030-08-29T20:00+02:00, "
        f"or a span such as 30m, 12h or 7d, and not {quote(text)}."
    )


def spell_time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
