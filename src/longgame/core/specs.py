"""The argument of an agent spec: a name, and then any `,KEY=VALUE` settings."""

import re
from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from longgame.core.errors import UsageError, first_fault, quote, require_known

M = TypeVar("M", bound=BaseModel)

_NEXT_SETTING = re.compile(r"\s*,\s*(?=[\w-]+\s*=)")


def split_argument(argument: str) -> tuple[str, list[tuple[str, str]]]:
    name, *pairs = _NEXT_SETTING.split(argument.strip().removesuffix(","))
    parts = (pair.partition("=") for pair in pairs)
    return name, [(key.strip().lower().replace("-", "_"), value.strip()) for key, _, value in parts]


def read_settings(
    kind: str,
    model: type[M],
    pairs: list[tuple[str, str]],
    defaults: Mapping[str, object] | None = None,
) -> M:
    """No error quotes a value, which could be a key."""
    names = [field.alias or name for name, field in model.model_fields.items()]
    given: dict[str, str] = {}
    for key, value in pairs:
        require_known(f"{kind} setting", key, names)
        if given.setdefault(key, value) != value:
            raise UsageError(f"The {kind} setting {quote(key)} is given twice.")
    try:
        return model.model_validate({**(defaults or {}), **given})
    except ValidationError as error:
        raise UsageError(f"Bad {kind} setting {first_fault(error)}.") from None
