"""Seeds, their ranges, and the named random streams that come from them."""

import hashlib
import operator
import re
import secrets
from collections.abc import Sequence
from typing import SupportsIndex, TypeVar

from longgame.core.errors import UsageError, quote, require_known

T = TypeVar("T")

MAX_SEED = 2**64 - 1

# A seed's top two bits name its range. Neither range holds the small seeds that people type,
# nor any world of Loot Survivor's competition banks.
_RANGE_SIZE = 2**62
TRAINING_RANGE = range(1 * _RANGE_SIZE, 2 * _RANGE_SIZE)
HELD_OUT_RANGE = range(3 * _RANGE_SIZE, 4 * _RANGE_SIZE)

SPLITS = {"train": ("training", TRAINING_RANGE), "test": ("held-out", HELD_OUT_RANGE)}

_DIGITS = re.compile(r"\s*[0-9]{1,20}\s*")


def read_seed(value: SupportsIndex | str) -> int:
    """Read a 64-bit seed given as a number or as its digits."""
    if isinstance(value, str):
        seed = int(value) if _DIGITS.fullmatch(value) else -1
    else:
        is_whole = hasattr(value, "__index__") and not isinstance(value, bool)
        seed = operator.index(value) if is_whole else -1
    if not 0 <= seed <= MAX_SEED:
        raise UsageError(f"A seed is a whole number from 0 to {MAX_SEED}, not {quote(value)}.")
    return seed


def derive_seed(seed: int, purpose: str) -> int:
    """Hash a seed and a purpose into a new seed, from which the first cannot be worked out."""
    digest = hashlib.blake2b(f"{seed}/{purpose}".encode(), digest_size=8).digest()
    return int.from_bytes(digest)


def held_out_seeds(bank: int, count: int) -> list[int]:
    """The first `count` evaluation seeds of a bank. No training seed is ever among them."""
    return _seeds_within(HELD_OUT_RANGE, "held-out", bank, count)


def training_seeds(bank: int, count: int) -> list[int]:
    """The first `count` training seeds of a bank."""
    return _seeds_within(TRAINING_RANGE, "training", bank, count)


def sibling_seeds(seed: int, purpose: str, count: int) -> list[int]:
    """Fresh seeds from the same range as `seed`, whose episodes are drawn as its own was."""
    start = seed - seed % _RANGE_SIZE
    span = range(start, start + _RANGE_SIZE)
    return [_seed_within(span, purpose, seed, position) for position in range(count)]


def draw_seed(split: str = "train") -> int:
    """One of a split's seeds, which nobody can foresee."""
    _, span = SPLITS[split]
    return span.start + secrets.randbelow(len(span))


def seed_in_split(split: str, number: int) -> int:
    """`number` if it is one of the split's seeds, and otherwise that position in its bank 0."""
    require_known("split", split, SPLITS)
    purpose, span = SPLITS[split]
    if number in span:
        return number
    for other, (_, other_span) in SPLITS.items():
        if number in other_span:
            raise UsageError(f"The seed {number} belongs to the {other} split, not to {split}.")
    return _seed_within(span, purpose, 0, number)


def _seeds_within(span: range, purpose: str, bank: int, count: int) -> list[int]:
    bank = read_seed(bank)
    return [_seed_within(span, purpose, bank, position) for position in range(count)]


def _seed_within(span: range, purpose: str, bank: int, position: int) -> int:
    return span.start + derive_seed(bank, f"{purpose}/{position}") % _RANGE_SIZE


class Stream:
    """Random numbers named by a seed and a purpose.

    It is SplitMix64 and not `random.Random`, whose methods may change between Python versions,
    and which compiled code could not continue.
    """

    __slots__ = ("counter",)

    def __init__(self, seed: int, purpose: str) -> None:
        self.counter = derive_seed(seed, purpose)

    def _draw(self) -> int:
        self.counter = bits = (self.counter + 0x9E3779B97F4A7C15) & MAX_SEED
        bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & MAX_SEED
        bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & MAX_SEED
        return bits ^ (bits >> 31)

    def random(self) -> float:
        """A number from 0 up to, but not including, 1."""
        return (self._draw() >> 11) / 2**53

    def below(self, limit: int) -> int:
        """A whole number from 0 to `limit - 1`, for limits far below 2**32."""
        return (self._draw() >> 32) % limit

    def choice(self, items: Sequence[T]) -> T:
        """One of `items`."""
        if len(items) == 0:
            raise IndexError("There is nothing to choose from.")
        return items[self.below(len(items))]

    def sample(self, items: Sequence[T], count: int) -> list[T]:
        """`count` of `items`, without replacement, in random order."""
        pool = list(items)
        return [pool.pop(self.below(len(pool))) for _ in range(count)]
