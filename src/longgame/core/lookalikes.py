"""Characters that phones, editors and models put in place of ASCII ones.

NFKC alone will not do: it leaves quotes, dashes and zero-width characters as they are, and it turns
a superscript or a fraction into digits, which changes a number.
"""

import json
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import Any

_QUOTES = '"\u201c\u201d\u201e\u201f\u2033\xab\xbb\u300c\u300d\u300e\u300f\u301d\u301e\uff02'
_BY_CHARACTER = {
    **dict.fromkeys(_QUOTES, '"'),
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u2032\u2039\u203a\u02bc\xb4", "'"),
    **dict.fromkeys("\u2212\u2043\u02d7\u2796", "-"),
    **dict.fromkeys("\u034f\ufe0e\ufe0f", ""),
    "\u3001": ",",
    "\u3002": ".",
    # Cyrillic and Greek letters that are drawn as Latin ones.
    **dict(zip("\u0430\u0441\u0435\u043e\u0440\u0445\u0443\u0456\u03bf", "aceopxyio", strict=True)),
    **dict(zip("\u0410\u0412\u0421\u0415\u041d\u041a\u041c", "ABCEHKM", strict=True)),
    **dict(zip("\u041e\u0420\u0422\u0425", "OPTX", strict=True)),
}
_BY_CATEGORY = {"Cf": "", "Pd": "-", "Zs": " ", "Zl": "\n", "Zp": "\n"}

_GAP = r"[\s\u200b-\u200d\u2060\ufeff]*+"
_AFTER_STRING = rf"(?={_GAP}(?:[:}}\]\uff1a\uff5d\uff3d]|[,\uff0c]{_GAP}[{_QUOTES}]|\Z))"
# A quote ends a string only where JSON could go on, so the string may hold quotes of its own.
_JSON_PART = re.compile(
    rf'"(?:\\.|[^"\\])*+"{_AFTER_STRING}'
    rf"|[{_QUOTES}](?P<inside>(?:\\.|.)*?)(?:[{_QUOTES}]{_AFTER_STRING}|(?P<unended>\Z))"
    rf"|(?P<between>[^{_QUOTES}]+)",
    re.S,
)


def fold(text: str) -> str:
    """Text with each look-alike as the ASCII that it stands for, and nothing invisible."""
    return text if text.isascii() else "".join(map(_fold_character, text))


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if (known := _BY_CHARACTER.get(character, _BY_CATEGORY.get(category))) is not None:
        return known
    if category == "Nd":
        return str(unicodedata.decimal(character))
    plain = unicodedata.normalize("NFKC", character)
    return plain if plain.isascii() and not category.startswith("N") else character


def split_folded(marker: re.Pattern[str], text: str) -> list[str]:
    """The text before the first `marker`, folded, and any text after it exactly as written."""
    if text.isascii():
        return marker.split(text, maxsplit=1)
    found = marker.search(folded := fold(text))
    return [folded[: found.start()], rest_as_written(text, found.end())] if found else [folded]


def rest_as_written(text: str, position: int) -> str:
    """What follows a position in `fold(text)`, with no character changed."""
    if not text.isascii():
        ends = accumulate((len(_fold_character(character)) for character in text), initial=0)
        position = next(index for index, end in enumerate(ends) if end >= position)
    return text[position:]


def fold_json(text: str) -> str:
    """JSON with its own quotes and punctuation folded. What its strings hold is left alone."""
    with suppress(ValueError, RecursionError):
        if not text.isascii():
            json.loads(text)
        return text
    return _JSON_PART.sub(_fold_json_part, text)


def _fold_json_part(part: re.Match[str]) -> str:
    if part["inside"] is None or part["unended"] is not None:
        return fold(part[0]) if part["between"] else part[0]
    return '"' + re.sub(r'(\\.)|"', lambda found: found[1] or '\\"', part["inside"]) + '"'


def fold_data(data: Any, except_for: Collection[str]) -> Any:
    """JSON data with its keys and strings folded, but for the values of some keys."""
    if isinstance(data, dict):
        pairs = ((_fold_word(key), value) for key, value in data.items())
        return {k: v if k in except_for else fold_data(v, except_for) for k, v in pairs}
    if isinstance(data, list | tuple):
        return [fold_data(each, except_for) for each in data]
    return _fold_word(data)


def _fold_word(word: Any) -> Any:
    return fold(word).strip() if isinstance(word, str) and not word.isascii() else word
