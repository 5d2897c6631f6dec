"""Numbers as people type them, such as `1e6`, `1,000`, `1.000.000` and `0,5`."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeVar

from pydantic import BaseModel, WrapValidator, field_validator

from longgame.core.errors import UsageError
from longgame.core.lookalikes import fold

T = TypeVar("T")

_LONGEST = 40
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+,[0-9]+|(?:[0-9]*\.)?[0-9]+(?:e[+-]?[0-9]{1,2})?)", re.I)
_GROUPED = re.compile(r"([+-]?[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\2[0-9]{3})*)(?:(?!\2)[.,](\d+))?")


def readings(text: str) -> list[int | float]:
    """What a text could mean: none, one, or for the likes of `1.000` the smaller and the larger."""
    text, found = fold(text).strip(), []
    if len(text) <= _LONGEST and _DECIMAL.fullmatch(text):
        found.append(Decimal(text.replace(",", ".")))
    if len(text) <= _LONGEST and (grouped := _GROUPED.fullmatch(text)):
        found.append(Decimal(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"))
    return [int(number) if number == int(number) else float(number) for number in found]


def as_meant(value: Any, check: Callable[[Any], T]) -> T:
    """Check a typed value, as the one number that it could mean and that `check` takes.

    `check` refuses with a `ValueError`. A value that is no number goes to it as it is.
    """
    if not isinstance(value, str):
        checked = check(value)
        if isinstance(value, bool) and not isinstance(checked, bool):
            raise UsageError("This takes a number, and is not a switch.")
        return checked
    with suppress(ValueError):
        # A setting that takes text or a list has its own way to read it.
        if not isinstance(checked := check(value), int | float):
            return checked
    fitting, refusals = [], []
    for reading in (possible := readings(value)):
        try:
            fitting.append(check(reading))
        except ValueError as error:
            refusals.append(error)
    if not all(isinstance(each, int | float) for each in fitting):
        return check(value)
    if len(possible) == 2 and "," in fold(value) and fitting and isinstance(fitting[0], int):
        # A whole number has no decimals, and Longgame itself prints one as 1,000.
        return check(possible[1])
    if len(fitting) == 2:
        small, large = possible
        plainly = f"{small}0" if len(readings(str(small))) == 2 else small
        raise UsageError(f"{value.strip()} could be {plainly} or {large}. Write one of those.")
    try:
        return fitting[-1] if fitting else check(value)
    except ValueError as error:
        raise (refusals[-1] if refusals else error) from None


AS_MEANT = WrapValidator(as_meant)
"""The last of a number's annotations, so that its limits can rule a reading out."""


class TypedByHand(BaseModel):
    """Settings whose every number is read as meant."""

    @field_validator("*", mode="wrap")
    @classmethod
    def _as_meant(cls, value: Any, check: Callable[[Any], Any]) -> Any:
        return as_meant(value, check)
