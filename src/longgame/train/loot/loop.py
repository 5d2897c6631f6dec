"""The life of a run: start or resume, log, evaluate, and keep checkpoints."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict

from longgame.agents.hardware import find_device
from longgame.core.cores import usable_cores
from longgame.core.intervals import Estimate
from longgame.entries.architectures import Architecture
from longgame.entries.model import Model
from longgame.entries.networks import load_network, new_network
from longgame.entries.networks.base import single_threaded_workers
from longgame.entries.sources import open_source
from longgame.games.loot_survivor import LootSurvivor
from longgame.games.loot_survivor.engine.actions import EXPLORE_MACRO, FIGHT_MACRO, FLEE_MACRO
from longgame.train.folder import EVALUATION, PROGRESS, RunFolder
from longgame.train.log import Log
from longgame.train.loot.checkpoints import Checkpoints
from longgame.train.loot.learner import Learner
from longgame.train.loot.settings import LootSettings
from longgame.train.loot.sharpness import require_sharpenable, sharpened
from longgame.train.loot.statistics import summarise
from longgame.train.result import Progress, Status, Trained

OBJECTIVE = LootSurvivor.objective
NEVER = -1000.0
"""A logit's bias that no other weights make up for."""

_log = logging.getLogger(__name__)

Iterate = Callable[[], dict[str, float]]
"""Plays one rollout and learns from it."""


@contextmanager
def learner_for(settings: LootSettings, start: Model | None = None) -> Iterator[Learner]:
    device = find_device(settings.device)
    form = settings.network.model_dump(include={"scale_inputs", "tie_market"})
    threads = settings.threads or usable_cores()
    with single_threaded_workers(threads) as pool:
        if start is None:
            architecture = Architecture.read(settings.network.model_dump())
            require_sharpenable(architecture, settings.sharpness)
            network = new_network(architecture, settings.seed, **form)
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


def _start(settings: LootSettings, origin: str) -> Model | None:
    if not origin:
        return None
    model, asked = open_source(origin).model, settings.network
    if asked.model_fields_set & set(Architecture.read(asked.model_dump()).to_json()):
        _log.warning(
            "The network is the start's, %s, whatever the settings say.", model.architecture
        )
    # So the first checkpoint plays as the start does.
    return sharpened(model, 1 / settings.sharpness)
