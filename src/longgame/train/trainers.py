"""Trainers. Ours and strangers' alike are found by entry point."""

import logging
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path

from longgame.core import UsageError
from longgame.core.errors import require_known
from longgame.train.settings import Settings

ENTRY_POINT_GROUP = "longgame.trainers"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trainer:
    """What an entry point names. Reading any recipe imports it, so its module must be light."""

    settings: type[Settings]
    run: str
    """`MODULE:FUNCTION` of `(settings, folder, progress) -> Trained`, imported only to train."""
    recipes: Path | None = None
    """A folder of TOML recipes, which are then known by name."""
    extra: str | None = None
    """The extra of Longgame's that `run` needs."""
    next_command: str | None = None
    """To suggest after a run, before the name of its folder."""


@cache
def _entry_points() -> EntryPoints:
    return entry_points(group=ENTRY_POINT_GROUP)


def trainer_names() -> list[str]:
    return sorted(_entry_points().names)


def find_trainer(name: str) -> Trainer:
    require_known("trainer", name, trainer_names())
    entry = _entry_points()[name]
    try:
        found = entry.load()
    except Exception as error:
        raise UsageError(
            f"The trainer '{name}' ({entry.value}) failed to load: {error!r}"
        ) from error
    if not isinstance(found, Trainer):
        raise UsageError(f"The trainer '{name}' ({entry.value}) is not a Trainer.")
    return found


@cache
def recipe_folders() -> set[Path]:
    """One package's broken trainer does not stop another's recipes."""
    folders = set()
    for name in trainer_names():
        try:
            folders.add(find_trainer(name).recipes)
        except UsageError as error:
            _log.warning("%s", error)
    return {folder for folder in folders if folder}
