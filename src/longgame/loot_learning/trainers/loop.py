"""The life of a run: start or resume, log, evaluate, and keep checkpoints."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from typing import Any

from longgame.agents.hardware import find_device
from longgame.core.files import FileKind
from longgame.core.intervals import Estimate, estimate_mean
from longgame.core.seeds import held_out_seeds
from longgame.core.workers import usable_cores
from longgame.games.loot_survivor import LootSurvivor
from longgame.games.loot_survivor.engine.actions import EXPLORE_MACRO, FIGHT_MACRO, FLEE_MACRO
from longgame.loot_learning.formats.architectures import (
    Architecture,
    StoredModel,
    require_sharpenable,
    sharpened,
)
from longgame.loot_learning.formats.archive import fits_training
from longgame.loot_learning.formats.checkpoint import Arrays, read_checkpoint, write_checkpoint
from longgame.loot_learning.formats.sources import BEST_CHECKPOINT, naming, open_source
from longgame.loot_learning.networks import load_network, new_network
from longgame.loot_learning.networks.base import single_threaded_workers
from longgame.loot_learning.scoring import play_worlds
from longgame.loot_learning.trainers.learner import Learner
from longgame.loot_learning.trainers.settings import LootSettings
from longgame.loot_learning.trainers.statistics import summarise
from longgame.train.folder import (
    CHOOSING_BANK,
    EVALUATION,
    PROGRESS,
    SUMMARY,
    Line,
    RunError,
    RunFolder,
    holds,
)
from longgame.train.log import Log
from longgame.train.recipe import flatten
from longgame.train.result import Progress, Status, Trained

CHECKPOINT = FileKind.starting_with("a checkpoint", rb'.{8}\{"__metadata__":\{"longgame"')
EVALUATION_WIDTH = 2048
NOT_FOR_THE_RECORD = ("first", "start", "teacher", "threads", "device")
"""An entry is public, so it holds no local path, nor what does not change its weights."""


class Checkpoints:
    def __init__(self, folder: RunFolder, settings: LootSettings) -> None:
        self._run, self._folder, self._settings = folder, folder.path, settings

    def last(self) -> tuple[StoredModel, Arrays] | None:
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

    def _as_played(self, learner: Learner, step: int) -> StoredModel:
        return sharpened(self._model(learner, step), self._settings.sharpness)

    def _model(self, learner: Learner, step: int) -> StoredModel:
        values = self._settings.model_dump(exclude={"network", *NOT_FOR_THE_RECORD})
        values |= {"seed": str(self._settings.seed), "total_env_steps": step}
        parts = {"reward": values.pop("reward", {}), "params": values}
        training = {part: _as_record(flatten(record)) for part, record in parts.items()}
        return StoredModel(learner.network.architecture, learner.network.tensors(), training)


def _as_record(values: dict[str, Any]) -> dict[str, Any]:
    named = {key.replace(".", "_"): value for key, value in values.items()}
    return {key: value for key, value in named.items() if fits_training(key, value)}


OBJECTIVE = LootSurvivor.objective
NEVER = -1000.0
"""A logit's bias that no other weights make up for."""

_log = logging.getLogger(__name__)

Iterate = Callable[[], dict[str, float]]
"""Plays one rollout and learns from it."""


@contextmanager
def learner_for(settings: LootSettings, start: StoredModel | None = None) -> Iterator[Learner]:
    device = find_device(settings.device)
    form = settings.network.model_dump(include={"scale_inputs", "tie_market"})
    threads = settings.threads or usable_cores()
    with single_threaded_workers(threads) as pool:
        if start is None:
            architecture = Architecture.read(settings.network.model_dump())
            require_sharpenable(architecture, settings.sharpness)
            network = new_network(architecture, settings.seed, wired=settings.network.wired, **form)
        else:
            network = load_network(start, **form)
        if not settings.macros:
            network.logit_biases().data[[FIGHT_MACRO, FLEE_MACRO, EXPLORE_MACRO]] = NEVER
        yield Learner(settings, network.to(device), pool if threads > 1 else None)


def train_in(
    folder: RunFolder,
    settings: LootSettings,
    origin: str,
    prepare: Callable[[Learner], Iterate],
    progress: Progress | None,
    **facts: str,
) -> Trained:
    """`origin` names the network to start from, if there is one."""
    checkpoints = Checkpoints(folder, settings)
    start, saved = checkpoints.last() or (_start(settings, origin), None)
    with learner_for(settings, start) as learner:
        iterate = prepare(learner)
        if saved is not None:
            checkpoints.restore(learner, saved)
        game = {"game": LootSurvivor.name, "rules_version": LootSurvivor.rules_version}
        network = str(learner.network.architecture)
        folder.describe(settings, {**game, "objective": OBJECTIVE, "network": network, **facts})
        step = resumed_from = learner.rollouts * settings.rollout_size
        steps = learner.total_rollouts * settings.rollout_size
        log = Log(folder, None if saved is None else step)
        lines = log.lines
        checkpoints.keep_best(lines)

        def checkpoint() -> Estimate:
            evaluation, truncated = checkpoints.evaluate(learner)
            figures = {"objective": asdict(evaluation), "truncated": truncated}
            with folder.last_saves.attempt() if step == steps else nullcontext():
                log.write(EVALUATION, step, figures | {"checkpoint": checkpoints.name(step)})
                checkpoints.write(learner, step)
                checkpoints.keep_best(lines)
                # Last, so that all which a resumed run relies on is already on disk.
                checkpoints.write_resumable(learner, step)
            return evaluation

        # Training can make a good network worse, so the start is a candidate too.
        if origin and saved is None:
            checkpoint()
        while step < steps:
            now, cpu_now = time.perf_counter(), time.process_time()
            figures = iterate() | summarise([e for group in learner.groups for e in group.ended])
            for group in learner.groups:
                group.ended.clear()
            step, previous = step + settings.rollout_size, step
            speed = settings.rollout_size / (time.perf_counter() - now)
            cpu_speed = settings.rollout_size / max(1e-6, time.process_time() - cpu_now)
            log.write(PROGRESS, step, {**figures, "steps_per_cpu_second": cpu_speed})
            every = settings.checkpoint_every
            evaluation = (
                checkpoint() if step == steps or step // every > previous // every else None
            )
            if progress:
                progress(
                    Status(step, steps, OBJECTIVE, figures.get("objective"), speed, evaluation)
                )
    best = checkpoints.best(lines)
    return Trained(
        folder=str(folder.path),
        steps=steps,
        resumed_from=resumed_from,
        cpu_seconds=lines[-1]["cpu_seconds"],
        objective=OBJECTIVE,
        best_step=best["step"],
        best=Estimate(**best["objective"]),
        truncated=best["truncated"],
    )


def _start(settings: LootSettings, origin: str) -> StoredModel | None:
    if not origin:
        return None
    model, asked = open_source(origin).model, settings.network
    architecture = Architecture.read(asked.model_dump())
    if asked.model_fields_set & set(architecture.to_json()) and architecture != model.architecture:
        _log.warning(
            "The network is the start's, %s, whatever the settings say.", model.architecture
        )
    # So the first checkpoint plays as the start does.
    return sharpened(model, 1 / settings.sharpness)
