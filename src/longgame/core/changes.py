"""Finding what a move changed. A state shares all the rest with the one before it."""

from collections.abc import Callable, Sequence
from itertools import compress, count
from operator import is_not
from typing import Any


def changed_places(
    now: Sequence[object], before: Sequence[object], differ: Callable[[Any, Any], bool] = is_not
) -> list[int]:
    """The indices in `now` of the items that are new, or are other objects than they were."""
    return [*compress(count(), map(differ, now, before)), *range(len(before), len(now))]


def shared_start(now: Sequence[object], before: Sequence[object]) -> int:
    """How many items at the start are the very same objects in both."""
    return next(compress(count(), map(is_not, now, before)), min(len(now), len(before)))
