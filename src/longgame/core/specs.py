"""The parts of a spec: a name with `,KEY=VALUE` settings, or `py:MODULE:OBJECT`."""

import pkgutil
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from longgame.core.errors import UsageError, first_fault, quote, require_known

M = TypeVar("M", bound=BaseModel)

_NEXT_SETTING = re.compile(r"\s*,\s*(?=[\w-]+\s*=)")


def split_argument(argument: str) -> tuple[str, list[tuple[str, str]]]:
    name, *pairs = _NEXT_SETTING.split(argument.strip().removesuffix(","))
    parts = (pair.partition("=") for pair in pairs)
    return name, [(key.strip().lower().replace("-", "_"), value.strip()) for key, _, value in parts]


def module_in(spec: str) -> str:
    """MODULE may be written as the path of a file under the current folder."""
    return re.sub(r"[/\\]", ".", spec.split(":")[1].removeprefix("./").removesuffix(".py"))


def import_object(spec: str, what: str, example: str) -> Any:
    if not (parts := re.fullmatch(r"py:([^:]+):([^:]+)", spec)):
        raise UsageError(f"Name {what} as py:MODULE:OBJECT, as in {example}, not {quote(spec)}.")
    # An installed command, unlike `python`, does not look in the current folder.
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        return pkgutil.resolve_name(f"{module_in(spec)}:{parts[2]}")
    except (Exception, SystemExit) as error:
        raise UsageError(f"Cannot load {spec}: {type(error).__name__}: {error}") from error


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
