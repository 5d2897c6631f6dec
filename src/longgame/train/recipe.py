"""Recipes: TOML files of settings, shipped by name or given by path."""

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from longgame.core import UsageError
from longgame.core.errors import first_fault, quote, unknown_name
from longgame.core.files import require_possible
from longgame.core.text import parse_toml
from longgame.train.settings import Section, Settings, StagedSettings
from longgame.train.trainers import find_trainer, recipe_folders, trainer_names

MAX_TOML_BYTES = 100_000
MAX_STAGES = 4
NO_FIRST = {"first.recipe": False}
"""The change that leaves out a recipe's first recipe."""


def load_recipe(recipe: Path | str, changes: Mapping[str, object] | None = None) -> Settings:
    """Check a recipe with its `changes`, whose keys are dotted as in `reward.xp`."""
    settings = stage = _load(recipe, changes or {}, {})
    for _ in range(MAX_STAGES):
        if not (first := first_stage(stage)):
            return settings
        stage = first
    raise UsageError(f"{recipe} has more than {MAX_STAGES} stages. Is it its own first recipe?")


def first_stage(settings: Settings) -> Settings | None:
    """What to train before this. It inherits the seed and the place, where it has such settings."""
    if not (isinstance(settings, StagedSettings) and settings.first):
        return None
    changes = dict(settings.first)
    if not (recipe := str(changes.pop("recipe", ""))):
        raise UsageError("The table first needs a recipe, as in first.recipe=NAME.")
    try:
        first = _load(recipe, changes, settings.model_dump(include={"seed", *settings.may_change}))
    except UsageError as error:
        raise UsageError(f"In the first recipe: {error}") from None
    settings.require_follows(recipe, first)
    return first


def _load(recipe: Path | str, changes: Mapping[str, object], inherited: dict[str, Any]) -> Settings:
    changes = flatten(changes)
    values = flatten(read_toml("recipe", recipe, recipe_folders())) | changes
    if str(values.get("first.recipe")).lower() == "false":
        values = {key: value for key, value in values.items() if not key.startswith("first.")}
    if "trainer" not in values:
        raise UsageError(f"{recipe} names no trainer. Choose from: {', '.join(trainer_names())}.")
    kind = find_trainer(str(values["trainer"])).settings
    known = [key for key, _ in documented(kind)]
    values |= {key: inherited[key] for key in known if key in inherited and key not in changes}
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


def read_toml(kind: str, name: Path | str, folders: Collection[Path]) -> dict[str, Any]:
    """A file, or by its name one of those shipped in `folders`."""
    shipped = sorted(path for folder in folders for path in folder.glob("*.toml"))
    path, *others = [path for path in shipped if path.stem == name] or [Path(name)]
    if others:
        raise UsageError(f"{name} could be {path} or {others[0]}. Give its path.")
    require_possible(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TOML_BYTES + 1)
    except OSError as error:
        if path.suffix or len(path.parts) > 1 or path.exists():
            raise UsageError(f"Cannot read the {kind} {name}: {error.strerror}.") from None
        raise UsageError(unknown_name(kind, name, sorted(each.stem for each in shipped))) from None
    if len(data) > MAX_TOML_BYTES:
        raise UsageError(f"{name} is longer than {MAX_TOML_BYTES:,} bytes.")
    return parse_toml(data, name)
