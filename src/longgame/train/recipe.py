"""Recipes: TOML files of settings, shipped by name or given by path."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from longgame.core import UsageError
from longgame.core.errors import first_fault, quote, require_known, unknown_name
from longgame.core.text import as_saved
from longgame.train.loot.settings import DistilSettings, PpoSettings
from longgame.train.settings import Section, Settings

SHIPPED = Path(__file__).with_name("recipes")
MAX_RECIPE_BYTES = 100_000

TRAINERS: Mapping[str, tuple[type[Settings], str]] = {
    "loot-ppo": (PpoSettings, "longgame.train.loot.ppo"),
    "loot-distil": (DistilSettings, "longgame.train.loot.distil"),
}
"""Each trainer's settings, and the module whose `run` trains. That is imported only to train."""


def recipe_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def load_recipe(recipe: Path | str, changes: Mapping[str, object] | None = None) -> Settings:
    """Check a recipe with its `changes`, whose keys are dotted as in `reward.xp`."""
    values = flatten(_read(recipe)) | flatten(changes or {})
    if "trainer" not in values:
        raise UsageError(f"{recipe} names no trainer. Choose from: {', '.join(TRAINERS)}.")
    require_known("trainer", str(values["trainer"]), TRAINERS)
    kind = TRAINERS[str(values["trainer"])][0]
    known = [key for key, _ in documented(kind)]
    nested: dict[str, Any] = {}
    for key, value in values.items():
        if key not in known:
            raise UsageError(f"{unknown_name('setting', key, known)} --show lists them all.")
        table, _, name = key.rpartition(".")
        (nested.setdefault(table, {}) if table else nested)[name] = value
    try:
        return kind.model_validate(nested)
    except ValidationError as error:
        given = error.errors()[0]["input"]
        shown = "" if isinstance(given, dict) else f" (given {quote(given)})"
        raise UsageError(f"{first_fault(error)}{shown}.") from None


def flatten(values: Mapping[str, object], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = str(value) if isinstance(value, Path) else value
    return flat


def documented(kind: type[Section], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Every setting's dotted key, with what it does."""
    for name, field in kind.model_fields.items():
        if isinstance(field.default, Section):
            yield from documented(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name, field.description or ""


def as_toml(settings: Settings) -> str:
    """A whole recipe, with a comment on each setting."""
    values, lines, table = flatten(settings.model_dump(mode="json")), [], ""
    for key, meaning in sorted(documented(type(settings)), key=lambda pair: "." in pair[0]):
        its_table, _, name = key.rpartition(".")
        if its_table != table:
            table = its_table
            lines += ["", f"[{table}]"]
        lines += [f"# {meaning}", f"{name} = {json.dumps(values[key], ensure_ascii=False)}"]
    return "\n".join(lines)


def _read(recipe: Path | str) -> dict[str, Any]:
    path = SHIPPED / f"{recipe}.toml" if recipe in recipe_names() else Path(recipe)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_RECIPE_BYTES + 1)
    except OSError as error:
        if path.suffix or len(path.parts) > 1 or path.exists():
            raise UsageError(f"Cannot read the recipe {recipe}: {error.strerror}.") from None
        raise UsageError(unknown_name("recipe", recipe, recipe_names())) from None
    if len(data) > MAX_RECIPE_BYTES:
        raise UsageError(f"{recipe} is longer than {MAX_RECIPE_BYTES:,} bytes.")
    try:
        return tomllib.loads(as_saved(data))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{recipe} is not valid TOML: {error}.") from None
