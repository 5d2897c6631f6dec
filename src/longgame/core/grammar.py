"""Prose from facts: a small context-free grammar, with phrasings kept back for held-out seeds."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from longgame.core.seeds import Stream

T = TypeVar("T")

HELD_OUT_MARK = "*"
_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_SLOT = re.compile(r"\{(\w+)\}")


class Rota(Stream):
    """For the nth use of a symbol in an episode: no phrasing comes again until all have come."""

    def __init__(self, seed: int, symbol: str, number: int) -> None:
        super().__init__(seed, f"{symbol}/{number}")
        self._order: Stream | None = Stream(seed, symbol)
        self._number = number

    def choice(self, items: Sequence[T]) -> T:
        """The first goes round a shuffled list, and the rest are at random."""
        order, self._order = self._order, None
        if order is None:
            return super().choice(items)
        return order.sample(items, len(items))[self._number % len(items)]


class Grammar:
    """Phrasings by symbol.

    grammar = Grammar({"report": ["{Who} [has|wants] {what}.", "*Word is, {who} wants {what}."]})
    grammar.write("report", stream, held_out=seed in HELD_OUT_RANGE, who="the Guild", what="ice")

    `{name}` is a fact or another symbol, and `{Name}` is the same with a capital. `[a|b|]` is one
    of its parts, and may nest. A phrasing that starts with `*` is never shown on training seeds.
    """

    def __init__(self, rules: Mapping[str, Sequence[str]]) -> None:
        self._all = {
            symbol: [phrasing.removeprefix(HELD_OUT_MARK) for phrasing in phrasings]
            for symbol, phrasings in rules.items()
        }
        self._training = {
            symbol: [phrasing for phrasing in phrasings if not phrasing.startswith(HELD_OUT_MARK)]
            for symbol, phrasings in rules.items()
        }
        if bare := [symbol for symbol, phrasings in self._training.items() if not phrasings]:
            raise ValueError(f"No phrasing of {', '.join(bare)} is left for training seeds.")

    def write(self, symbol: str, stream: Stream, /, *, held_out: bool, **facts: object) -> str:
        """One phrasing of `symbol`, filled in. A fact is copied as it is, and never expanded."""
        rules = self._all if held_out else self._training

        def fill(slot: re.Match[str]) -> str:
            name = slot[1][0].lower() + slot[1][1:]
            text = str(facts[name]) if name in facts else expand(name)
            return text if name == slot[1] else text[:1].upper() + text[1:]

        def expand(name: str) -> str:
            text, choices = stream.choice(rules[name]), 1
            while choices:
                text, choices = _CHOICE.subn(lambda part: stream.choice(part[1].split("|")), text)
            return _SLOT.sub(fill, text)

        return expand(symbol)
