"""What every command's result needs: its intervals spelt truly, and to be shown though unsaved."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from longgame.core.files import SaveError
from longgame.core.intervals import Estimate

T = TypeVar("T")


@contextmanager
def shown_if_unsaved(kind: type[T], show: Callable[[T], None]) -> Iterator[None]:
    """Show a finished result that could not be saved, and then fail with the cause."""
    try:
        yield
    except SaveError as error:
        if not isinstance(error.result, kind):
            raise
        show(error.result)
        raise SaveError(f"The result is shown, but not saved. {error}") from None


def digits_for(value: float) -> int:
    return 1 if abs(value) >= 10 else 3


def as_range(estimate: Estimate, sign: str = "", digits: int | None = None) -> str:
    form = f"z.{digits or digits_for(estimate.mean)}f"
    return f"{estimate.mean:{sign}{form}} [{estimate.low:{form}},{estimate.high:{form}}]"


def with_interval(estimate: Estimate, sign: str = "", digits: int | None = None) -> str:
    """With ± only if the interval is symmetric, to within a tenth of the last digit shown."""
    digits = digits or digits_for(estimate.mean)
    above, below = estimate.high - estimate.mean, estimate.mean - estimate.low
    if abs(above - below) > 0.1 ** (digits + 1):
        return as_range(estimate, sign, digits)
    return f"{estimate.mean:{sign}z.{digits}f} ±{above:z.{digits}f}"
