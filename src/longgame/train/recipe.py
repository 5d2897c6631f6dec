"""Recipes: TOML files of settings, shipped by name or given by path."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from longgame.core import UsageError
from longgame.core.errors import first_fault, quote, require_known, unknown_name
from longgame.core.text import as_saved
from longgame.train.language import settings as language
from longgame.train.loot import settings as loot
from longgame.train.settings import Section, Settings

SHIPPED = Path(__file__).with_name("recipes")
MAX_RECIPE_BYTES = 100_000


class Trainer(NamedTuple):
    settings: type[Settings]
    module: str
    """Its `run` trains. It is imported only to train."""
    extra: str


TRAINERS: Mapping[str, Trainer] = {
    "loot-ppo": Trainer(loot.PpoSettings, "longgame.train.loot.ppo", "train"),
    "loot-distil": Trainer(loot.DistilSettings, "longgame.train.loot.distil", "train"),
    "lm-sft": Trainer(language.SftSettings, "longgame.train.language.loop", "train-lm"),
    "lm-grpo": Trainer(language.GrpoSettings, "longgame.train.language.loop", "train-lm"),
    "lm-ppo": Trainer(language.PpoSettings, "longgame.train.language.loop", "train-lm"),
}


def recipe_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def load_recipe(recipe: Path | str, changes: Mapping[str, object] | None = None) -> Settings:
    """Check a recipe with its `changes`, whose keys are dotted as in `reward.xp`."""
    values = flatten(_read(recipe)) | flatten(changes or {})
    if "trainer" not in values:
        raise UsageError(f"{recipe} names no trainer. Choose from: {', '.join(TRAINERS)}.")
    require_known("trainer", str(values["trainer"]), TRAINERS)
    kind = TRAINERS[str(values["trainer"])].settings
    known = [key for key, _ in documented(kind)]
    open_tables = kind.open_tables()
    nested: dict[str, Any] = {}
    for key, value in values.items():
        table, _, name = key.rpartition(".")
        if key in open_tables:
            raise UsageError(f"{key} is a table. Give each of its values as {key}.NAME=VALUE.")
        if key not in known and table not in open_tables:
            raise UsageError(f"{unknown_name('setting', key, known)} --show lists them all.")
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
    values, meanings = settings.model_dump(mode="json"), dict(documented(type(settings)))

    def entries(table: Mapping[str, Any], prefix: str) -> Iterator[str]:
        for name, value in sorted(table.items(), key=lambda pair: isinstance(pair[1], dict)):
            comment = [f"# {meanings[prefix + name]}"] if prefix + name in meanings else []
            if isinstance(value, dict):
                yield from ["", *comment, f"[{name}]", *entries(value, f"{name}.")]
            else:
                yield from [*comment, f"{name} = {json.dumps(value, ensure_ascii=False)}"]

    return "\n".join(entries(values, ""))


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
