"""Recipes: TOML files of settings, shipped by name or given by path."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from longgame.core import UsageError
from longgame.core.errors import first_fault, quote, require_known, unknown_name
from longgame.core.files import require_possible
from longgame.core.text import parse_toml
from longgame.train.language import settings as language
from longgame.train.loot import settings as loot
from longgame.train.settings import Section, Settings

SHIPPED = Path(__file__).with_name("recipes")
MAX_TOML_BYTES = 100_000
MAX_STAGES = 4
NO_FIRST = {"first.recipe": False}
"""The change that leaves out a recipe's first recipe."""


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
    return _names_in(SHIPPED)


def load_recipe(recipe: Path | str, changes: Mapping[str, object] | None = None) -> Settings:
    """Check a recipe with its `changes`, whose keys are dotted as in `reward.xp`."""
    settings = stage = _load(recipe, changes or {})
    for _ in range(MAX_STAGES):
        if not (first := first_recipe(stage)):
            return settings
        try:
            stage = _load(*first)
        except UsageError as error:
            raise UsageError(f"In the first recipe: {error}") from None
        if not isinstance(stage, loot.LootSettings):
            raise UsageError(f"The first recipe, {first[0]}, trains no Loot Survivor network.")
    raise UsageError(f"{recipe} has more than {MAX_STAGES} stages. Is it its own first recipe?")


def first_recipe(settings: Settings) -> tuple[str, dict[str, object]] | None:
    """The recipe to train before this one, and its changes. It inherits the seed and the place."""
    if not (isinstance(settings, loot.LootSettings) and settings.first):
        return None
    changes = settings.model_dump(include={"seed", *settings.may_change}) | settings.first
    if "recipe" not in changes:
        raise UsageError("The table first needs a recipe, as in first.recipe=loot-quick.")
    return str(changes.pop("recipe")), changes


def _load(recipe: Path | str, changes: Mapping[str, object]) -> Settings:
    values = flatten(read_toml("recipe", recipe, SHIPPED)) | flatten(changes)
    if str(values.get("first.recipe")).lower() == "false":
        values = {key: value for key, value in values.items() if not key.startswith("first.")}
    if "trainer" not in values:
        raise UsageError(f"{recipe} names no trainer. Choose from: {', '.join(TRAINERS)}.")
    require_known("trainer", str(values["trainer"]), TRAINERS)
    kind = TRAINERS[str(values["trainer"])].settings
    known = [key for key, _ in documented(kind)]
    open_tables = kind.open_tables()
    nested: dict[str, Any] = {}
    for key, value in values.items():
        table, name = key.split(".", 1) if "." in key else ("", key)
        if key in open_tables:
            raise UsageError(f"{key} is a table. Give each of its values as {key}.NAME=VALUE.")
        if key not in known and table not in open_tables:
            unknown = unknown_name("setting", key, known)
            raise UsageError(f"{unknown} `longgame train {recipe} --show` lists them all.")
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


def read_toml(kind: str, name: Path | str, shipped: Path) -> dict[str, Any]:
    """A file, or one of those in the folder `shipped`, by its name."""
    names = _names_in(shipped)
    path = shipped / f"{name}.toml" if name in names else Path(name)
    require_possible(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TOML_BYTES + 1)
    except OSError as error:
        if path.suffix or len(path.parts) > 1 or path.exists():
            raise UsageError(f"Cannot read the {kind} {name}: {error.strerror}.") from None
        raise UsageError(unknown_name(kind, name, names)) from None
    if len(data) > MAX_TOML_BYTES:
        raise UsageError(f"{name} is longer than {MAX_TOML_BYTES:,} bytes.")
    return parse_toml(data, name)


def _names_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.toml"))
