"""Improving an agent: recipes, trainers, run folders and their reports."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from longgame.core.extras import needing_extra
from longgame.train.curves import report
from longgame.train.folder import RunError, RunFolder
from longgame.train.recipe import TRAINERS, load_recipe
from longgame.train.result import Progress, Trained

__all__ = ["RunError", "report", "train"]


def train(
    recipe: Path | str,
    out: Path | str,
    settings: Mapping[str, object] | None = None,
    *,
    progress: Progress | None = None,
) -> Trained:
    """Train by a recipe, with some `settings` changed. If `out` holds that run, it resumes."""
    checked = load_recipe(recipe, settings)
    with needing_extra(TRAINERS[checked.trainer].extra):
        trainer = import_module(TRAINERS[checked.trainer].module)
    folder = RunFolder(out)
    with folder.claimed(checked):
        trained: Trained = trainer.run(checked, folder, progress)
    return trained
