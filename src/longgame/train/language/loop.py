"""A run's life: each phase in turn, with checkpoints, and then the comparison of its stages."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

import torch

from longgame.agents.language.adapters import ADAPTER, folder_for
from longgame.core.files import expand_home
from longgame.core.intervals import Estimate
from longgame.train.folder import (
    COMPARISON,
    COMPARISON_FILE,
    DESCRIPTION,
    EVALUATION,
    HANDOVER,
    RunError,
    RunFolder,
)
from longgame.train.language import grpo, imitation, ppo
from longgame.train.language.comparing import compare
from longgame.train.language.plan import RL, WARM_START, Plan
from longgame.train.language.policy import CONFIG
from longgame.train.language.resuming import read_state, restore_phase, write_state
from longgame.train.language.run import Run
from longgame.train.language.settings import GrpoSettings, SftSettings
from longgame.train.log import Log
from longgame.train.result import Progress, Trained


def run(settings: SftSettings, folder: RunFolder, progress: Progress | None) -> Trained:
    plan = Plan.of(settings)
    COMPARISON_FILE.require_replaceable(folder.path / COMPARISON)
    with _threads(settings.threads), plan.game, plan.self_play_game:
        log, resumed_from = _train(settings, plan, folder, progress)
        comparison = compare(settings, plan, log, progress)
    evaluations = [line for line in log.lines if line["kind"] == EVALUATION]
    if not evaluations:
        raise RunError(f"The summary in {folder.path} has lost its evaluations.")
    last = [line for line in evaluations if line["seat"] == evaluations[0]["seat"]][-1]
    return Trained(
        folder=str(folder.path),
        steps=plan.steps,
        resumed_from=resumed_from,
        cpu_seconds=log.lines[-1]["cpu_seconds"],
        objective=plan.game.objective,
        best_step=last["step"],
        best=Estimate(**last["objective"]),
        truncated=last["truncated"],
        agent=f"hf:{folder.path}",
        comparison=comparison,
    )


def _train(
    settings: SftSettings, plan: Plan, folder: RunFolder, progress: Progress | None
) -> tuple[Log, int]:
    """Returns the log, and the step from which it went on."""
    rl = grpo if isinstance(settings, GrpoSettings) else ppo
    state = Run(settings, plan, progress, _revision(settings, plan, folder))
    saved = read_state(state, folder)
    if settings.start and not saved:
        state.adapters = {seat: state.policy.read(settings.start, seat) for seat in plan.seats}
    for seat in [] if saved else dict.fromkeys(p.seat for p in plan.phases if p.stage != RL):
        imitation.try_teacher(state, seat)
    game = {"game": plan.game.name, "rules_version": plan.game.rules_version}
    model = {"model": settings.model, "model_revision": state.policy.revision}
    folder.describe(settings, {**game, "objective": plan.game.objective, **model})
    state.log, resumed_from = Log(folder, state.step if saved else None), state.step
    for phase in plan.phases:
        if state.step >= phase.end:
            continue
        algorithm = rl if phase.stage == RL else imitation
        state.begin(phase)
        algorithm.prepare(state)
        if saved and state.step > phase.start:
            restore_phase(state, saved)
        elif not saved and not state.step and phase.stage != WARM_START:
            # With no warm start, this is what the first stage is compared with.
            state.evaluate()
            write_state(state)
        while state.step < phase.end:
            for _ in range(min(phase.end - state.step, settings.checkpoint_every)):
                algorithm.step(state)
            if phase.stage != WARM_START or state.step == phase.end:
                state.evaluate()
                state.write_adapters(ADAPTER)
            if state.step == phase.end < plan.steps and phase.stage == RL:
                following = plan.phases[plan.phases.index(phase) + 1].seat
                state.log.write(HANDOVER, state.step, {"seat": phase.seat, "to": following})
            # Last, so that all which a resumed run relies on is already on disk.
            with folder.last_saves.attempt() if state.step == plan.steps else nullcontext():
                write_state(state)
    return state.log, resumed_from


def _revision(settings: SftSettings, plan: Plan, folder: RunFolder) -> str | None:
    """The base model's, as the run or its start had it. Otherwise the hub's latest is taken."""
    if (folder.path / DESCRIPTION).exists():
        return folder.description().get("model_revision")
    # A start that is missing or damaged is refused when it is read.
    with suppress(OSError, ValueError, LookupError, TypeError):
        start = expand_home(folder_for(settings.start, plan.seats[0])) if settings.start else None
        config = json.loads((start / CONFIG).read_bytes()) if start else {}
        return config["revision"] if config["base_model_name_or_path"] == settings.model else None
    return None


@contextmanager
def _threads(count: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(count or usual)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
