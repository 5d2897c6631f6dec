"""The identifiers by which rings show: one in each document for each other ad of the reseller.

Of two documents of a kind, the first to be opened names the pair's identifier. The second names it
too if the ads share it, and otherwise a near miss or a stranger. So one alone says nothing.
"""

from collections.abc import Collection

from longgame.games.ad_fraud.documents.words import Pen, spelt
from longgame.games.ad_fraud.model import Tool
from longgame.games.ad_fraud.rings import PAIRS

NEAR_MISS_CHANCE = 0.35
KINDS: dict[Tool, tuple[str, str, str]] = {
    "landing_page": ("address", "street", "road"),
    "payment_method": ("telephone", "street", "road"),
    "targeting_overlap": ("person", "last", "first"),
    "campaign_structure": ("template", "scene", "mood"),
}
"""Its symbol, and the lists that its stem and its kind come from. A telephone has only digits."""
_NUMBERS = [number for number in range(12, 40) if number % 10 not in (0, number // 10)]
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")


def named(pen: Pen, reseller: int, tool: Tool, place: int, unshared: Collection[int]) -> list[str]:
    """Those of the ad at `place`, given the places already opened with which it shares none."""
    (symbol, stems, kinds), common = KINDS[tool], Pen(reseller, tool, pen.held_out)
    # No stem serves two pairs, so nothing matches by accident.
    stem_of, exchanges = common.names(stems, 2 * len(PAIRS)), common.sample(range(200, 999), 20)
    found = []
    for index, pair in enumerate(PAIRS):
        (kind, other_kind), numbers = common.names(kinds, 2), common.sample(_NUMBERS, 2)
        digits, is_near = common.sample("0123456789", 4), common.random() < NEAR_MISS_CHANCE
        slip, number = common.below(3), numbers[0]
        if place not in pair:
            continue
        if sum(pair) - place in unshared:
            digits[slip : slip + 2] = digits[slip + 1], digits[slip]
            if not is_near:
                index, kind, number, digits = (
                    index + len(PAIRS),
                    other_kind,
                    numbers[1],
                    digits[::-1],
                )
            elif slip and symbol != "person":
                number = numbers[1]
            else:
                kind = other_kind
        spellings = _spellings(stem_of[index], kind, number, f"{exchanges[index]}{''.join(digits)}")
        found.append(pen.write(symbol, **spellings))
    return pen.shuffled(*found)


def _spellings(stem: str, kind: str, number: int, phone: str) -> dict[str, object]:
    kind, _, short = kind.partition("/")
    return {
        **{"stem": stem, "kind": kind, "short": short, "number": number, "spelt": spelt(number)},
        "capitals": (stem if short else f"{kind} {stem}").upper(),
        "login": f"{kind}.{stem}".lower(),
        "slug": f"{kind}-{stem}".lower(),
        "roman": "X" * (number // 10) + _ROMAN_UNITS[number % 10],
        "halves": f"{phone[:3]} {phone[3:]}",
        "abroad": f"+99 {phone[0]} {phone[1:4]} {phone[4:]}",
        "unbroken": phone,
        "dotted": f"{phone[:2]}.{phone[2:4]}.{phone[4:]}",
        "dashed": f"{phone[:3]}-{phone[3:5]}-{phone[5:]}",
        "bracketed": f"({phone[:2]}) {phone[2:]}",
    }
