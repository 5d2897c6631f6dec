"""The vocabulary of the documents, and numbers, dates and lists as people write them."""

import tomllib
from collections.abc import Sequence
from datetime import date, timedelta
from importlib.resources import files

from longgame.core import Stream
from longgame.core.grammar import Grammar

_WORDS = tomllib.loads((files(__package__) / "phrasings.toml").read_text(encoding="utf-8"))
NAMES: dict[str, list[str]] = {
    kind: [name.strip() for name in names.split(",")] for kind, names in _WORDS["names"].items()
}
TRADES: dict[str, list[str]] = _WORDS["trades"]
GRAMMAR = Grammar(
    {name: [" ".join(p.split()) for p in each] for name, each in _WORDS["phrasings"].items()}
)

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_MONTHS = "March April May June July August September October November".split()  # noqa: SIM905


def spelt(number: int) -> str:
    """A number below 100, in words."""
    if number < len(_UNITS):
        return _UNITS[number]
    return f"{_TENS[number // 10 - 2]}-{_UNITS[number % 10]}".removesuffix("-zero")


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"


def day(number: int) -> str:
    """Days count from 1 March, so that no sum depends on a leap year."""
    when = date(2001, 3, 1) + timedelta(number)
    return f"{when.day} {_MONTHS[when.month - 3]}"


def own_name(stream: Stream, index: int, starts: str, ends: str) -> tuple[str, str]:
    """Each place in the queue has names of its own, so none recurs, whoever made the ad."""
    lap, end = divmod(index, len(NAMES[ends]))
    return stream.choice(NAMES[starts][lap::2]), NAMES[ends][end]


class Pen(Stream):
    """A stream that draws facts, and writes them down."""

    __slots__ = ("held_out",)

    def __init__(self, seed: int, purpose: str, held_out: bool) -> None:
        super().__init__(seed, purpose)
        self.held_out = held_out

    def write(self, symbol: str, /, **facts: object) -> str:
        return GRAMMAR.write(symbol, self, held_out=self.held_out, **facts)

    def between(self, least: int, most: int) -> int:
        return least + self.below(most - least + 1)

    def flip(self) -> bool:
        return bool(self.below(2))

    def names(self, kind: str, count: int, but: Sequence[str] = ()) -> list[str]:
        return self.sample([name for name in NAMES[kind] if name not in but], count)

    def shuffled(self, *parts: str) -> list[str]:
        return self.sample(parts, len(parts))

    def span(self, days: int) -> str:
        in_weeks = days % 7 == 0 and days > 7 and self.flip()
        return f"{spelt(days // 7)} weeks" if in_weeks else f"{days} days"

    def clock(self, *hours: int) -> list[str]:
        if self.flip():
            return [f"{hour % 24:02}:00" for hour in hours]
        named = {0: "midnight", 12: "noon"}
        return [named.get(h % 24, f"{h % 12} {'am' if h % 24 < 12 else 'pm'}") for h in hours]
