"""Improving an agent: recipes, trainers, run folders and their reports."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from longgame.core.extras import needing_extra
from longgame.core.files import SaveError
from longgame.train.curves import report
from longgame.train.folder import DESCRIPTION, FIRST, RECIPE, RunError, RunFolder
from longgame.train.loot.settings import LootSettings
from longgame.train.recipe import TRAINERS, first_recipe, load_recipe
from longgame.train.result import Progress, Status, Trained
from longgame.train.settings import Settings

__all__ = ["RunError", "report", "train"]


def train(
    recipe: Path | str,
    out: Path | str,
    settings: Mapping[str, object] | None = None,
    *,
    progress: Progress | None = None,
) -> Trained:
    """Train by a recipe, with some `settings` changed. If `out` holds that run, it resumes."""
    return train_by(load_recipe(recipe, settings), RunFolder(out), progress)


def train_by(checked: Settings, folder: RunFolder, progress: Progress | None = None) -> Trained:
    with needing_extra(TRAINERS[checked.trainer].extra):
        trainer = import_module(TRAINERS[checked.trainer].module)
    with folder.claimed(checked):
        earlier = _train_first(checked, folder, progress)
        trained: Trained = trainer.run(checked, folder, progress)
    return folder.last_saves.finish(replace(trained, cpu_seconds=earlier + trained.cpu_seconds))


def _train_first(settings: Settings, folder: RunFolder, progress: Progress | None) -> float:
    """Train the recipe that this one builds on, if any, and return its CPU seconds."""
    if not (first := first_recipe(settings)):
        return 0.0

    def tell(status: Status) -> None:
        if progress:
            progress(replace(status, doing=f"{FIRST}/{status.doing}".removesuffix("/")))

    if (folder.path / DESCRIPTION).exists():
        # It is finished, and stands as it was trained, whatever its recipe says today.
        first = str(folder.first / RECIPE), {}
    else:
        from longgame.train.loot.preflight import require_startable

        assert isinstance(settings, LootSettings)
        require_startable(settings)
    stage = RunFolder(folder.first, is_stage=True)
    try:
        return train_by(load_recipe(*first), stage, tell).cpu_seconds
    except SaveError as error:
        # A first stage is not the run's result.
        error.result = None
        raise
