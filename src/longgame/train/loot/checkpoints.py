"""A run's checkpoints: evaluating them, choosing the best, and the one that it resumes from."""

from collections.abc import Sequence
from typing import Any

from longgame.core.cores import usable_cores
from longgame.core.files import FileKind
from longgame.core.intervals import Estimate, estimate_mean
from longgame.core.seeds import held_out_seeds
from longgame.entries.checkpoint import Arrays, read_checkpoint, write_checkpoint
from longgame.entries.json_rules import fits_training
from longgame.entries.model import Model
from longgame.entries.networks import load_network
from longgame.entries.scoring import play_worlds
from longgame.entries.sources import BEST_CHECKPOINT, naming
from longgame.train.folder import (
    CHOOSING_BANK,
    EVALUATION,
    SUMMARY,
    Line,
    RunError,
    RunFolder,
    holds,
)
from longgame.train.loot.learner import Learner
from longgame.train.loot.settings import LootSettings
from longgame.train.loot.sharpness import sharpened
from longgame.train.recipe import flatten

CHECKPOINT = FileKind.starting_with("a checkpoint", rb'.{8}\{"__metadata__":\{"longgame"')
EVALUATION_WIDTH = 2048
NOT_FOR_THE_RECORD = ("first", "start", "teacher", "threads", "device")
"""An entry is public, so it holds no local path, nor what does not change its weights."""


class Checkpoints:
    def __init__(self, folder: RunFolder, settings: LootSettings) -> None:
        self._run, self._folder, self._settings = folder, folder.path, settings

    def last(self) -> tuple[Model, Arrays] | None:
        if not self._run.can_resume():
            return None
        with naming(self._run.resumable):
            return read_checkpoint(self._run.resumable.read_bytes())

    def restore(self, learner: Learner, saved: Arrays) -> None:
        try:
            learner.restore(saved)
        except (LookupError, ValueError):
            raise RunError(f"{self._run.resumable} is damaged, or another run's.") from None

    def evaluate(self, learner: Learner) -> tuple[Estimate, int]:
        """The mean XP, and how many games were truncated."""
        seeds = held_out_seeds(CHOOSING_BANK, self._settings.evaluation_worlds)
        threads = self._settings.threads or usable_cores()
        network = learner.network
        if self._settings.sharpness != 1:
            network = load_network(self._as_played(learner, 0)).to(learner.device)
        xp, truncated = play_worlds(network, seeds, threads, width=EVALUATION_WIDTH)
        return estimate_mean(xp), int(truncated.sum())

    def name(self, step: int) -> str:
        return f"checkpoints/step_{step:012}.safetensors"

    def write(self, learner: Learner, step: int) -> None:
        data = write_checkpoint(self._as_played(learner, step))
        CHECKPOINT.write(self._folder / self.name(step), data)

    def write_resumable(self, learner: Learner, step: int) -> None:
        data = write_checkpoint(self._model(learner, step), learner.save())
        CHECKPOINT.write(self._run.resumable, data)

    def best(self, lines: Sequence[Line]) -> Line:
        """The evaluation with the most XP. Any without a truncated game beats all with one."""
        evaluations = [line for line in lines if line["kind"] == EVALUATION]
        if not evaluations:
            raise RunError(f"{self._folder / SUMMARY} has lost its evaluations.")
        return max(evaluations, key=lambda line: (not line["truncated"], line["objective"]["mean"]))

    def keep_best(self, lines: Sequence[Line]) -> None:
        if any(line["kind"] == EVALUATION for line in lines):
            source = self._folder / self.best(lines)["checkpoint"]
            best = self._folder / BEST_CHECKPOINT
            # A user may have cleared old checkpoints away.
            if source.exists() and not holds(best, data := source.read_bytes()):
                CHECKPOINT.write(best, data)

    def _as_played(self, learner: Learner, step: int) -> Model:
        return sharpened(self._model(learner, step), self._settings.sharpness)

    def _model(self, learner: Learner, step: int) -> Model:
        values = self._settings.model_dump(exclude={"network", *NOT_FOR_THE_RECORD})
        values |= {"seed": str(self._settings.seed), "total_env_steps": step}
        parts = {"reward": values.pop("reward", {}), "params": values}
        training = {part: _as_record(flatten(record)) for part, record in parts.items()}
        return Model(learner.network.architecture, learner.network.tensors(), training)


def _as_record(values: dict[str, Any]) -> dict[str, Any]:
    named = {key.replace(".", "_"): value for key, value in values.items()}
    return {key: value for key, value in named.items() if fits_training(key, value)}
