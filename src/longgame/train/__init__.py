"""Improving an agent: recipes, trainers, run folders and their reports."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from longgame.core import UsageError
from longgame.core.extras import needing_extra
from longgame.core.files import SaveError
from longgame.train.curves import report
from longgame.train.folder import DESCRIPTION, FIRST, RECIPE, RunError, RunFolder
from longgame.train.recipe import first_stage, load_recipe
from longgame.train.result import Progress, Status, Trained
from longgame.train.settings import Settings, StagedSettings
from longgame.train.trainers import Trainer, find_trainer

__all__ = ["RunError", "Trainer", "report", "train"]


def train(
    recipe: Path | str,
    out: Path | str,
    settings: Mapping[str, object] | None = None,
    *,
    progress: Progress | None = None,
    track: Sequence[str] | str = (),
) -> Trained:
    """Train by a recipe, with some `settings` changed. If `out` holds that run, it resumes."""
    folder = RunFolder(out, track=[track] if isinstance(track, str) else track)
    return train_by(load_recipe(recipe, settings), folder, progress)


def train_by(checked: Settings, folder: RunFolder, progress: Progress | None = None) -> Trained:
    trainer = find_trainer(checked.trainer)
    try:
        with needing_extra(trainer.extra) if trainer.extra else nullcontext():
            run = resolve_name(trainer.run)
    except ModuleNotFoundError as error:
        raise UsageError(f"The trainer '{checked.trainer}' cannot start: {error}.") from error
    with folder.claimed(checked):
        earlier = _train_first(checked, folder, progress)
        trained: Trained = run(checked, folder, progress)
    return folder.last_saves.finish(replace(trained, cpu_seconds=earlier + trained.cpu_seconds))


def _train_first(settings: Settings, folder: RunFolder, progress: Progress | None) -> float:
    """Train the recipe that this one builds on, if any, and return its CPU seconds."""
    if not (first := first_stage(settings)):
        return 0.0

    def tell(status: Status) -> None:
        if progress:
            progress(replace(status, doing=f"{FIRST}/{status.doing}".removesuffix("/")))

    if (folder.path / DESCRIPTION).exists():
        # It is finished, and stands as it was trained, whatever its recipe says today.
        first = load_recipe(folder.first / RECIPE)
    elif isinstance(settings, StagedSettings):
        settings.preflight()
    stage = RunFolder(folder.first, is_stage=True, track=folder.track)
    try:
        return train_by(first, stage, tell).cpu_seconds
    except SaveError as error:
        # A first stage is not the run's result.
        error.result = None
        raise
