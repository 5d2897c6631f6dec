"""The time from nothing to a legal Loot Survivor entry, and where it was gained."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from longgame import entries
from longgame.bench.timing import Measurement, Workload, median_rates
from longgame.bench.training import SLICE_SECONDS, UNIT, WINNER
from longgame.loot_learning.formats.sources import open_source
from longgame.loot_learning.trainers import distil, ppo
from longgame.loot_learning.trainers.loop import learner_for
from longgame.loot_learning.trainers.settings import DistilSettings, PpoSettings
from longgame.train import train
from longgame.train.recipe import first_stage, load_recipe

RECIPE = "loot-entry"
BUDGET = "the budget", 12
ENTRY_NOTES = (
    "The entry's time has all training, evaluation and packing, and any compiling still to do. "
    "Its score is on the public banks.",
    "Both stages are then timed again with the trained teacher, each beside its plain form.",
)


def measure_entry(
    seconds: float, changes: Mapping[str, object] | None = None, worlds: int = entries.BANK_WORLDS
) -> list[Measurement]:
    changes = {"threads": 1, **(changes or {})}
    with TemporaryDirectory() as temporary:
        run, archive = Path(temporary, "run"), Path(temporary, "entry.zip")
        started = time.process_time()
        train(RECIPE, run, changes)
        entries.pack(run, archive)
        minutes = (time.process_time() - started) / 60
        score = entries.score(archive, worlds=worlds, threads=1)
        rates = _rates(seconds, changes, run / "first")
    every, tied = "on every decision", "a tied MLP, on every decision"
    scored = f"its score, with {score.truncated} games truncated"
    return [
        Measurement.of(RECIPE, minutes, "CPU minutes", *BUDGET),
        Measurement.of(scored, score.mean_xp, "XP", *WINNER),
        Measurement.of("training its teacher", rates["teacher"], UNIT, every, rates["whole"]),
        Measurement.of("training its student", rates["student"], UNIT, tied, rates["tied"]),
    ]


def _rates(seconds: float, changes: Mapping[str, object], teacher: Path) -> dict[str, float]:
    whole = {"importance_sampling": False}
    tied = {"network.wired": False, "network.num_trunk_blocks": 2, **whole}
    student, plain = (load_recipe(RECIPE, {**changes, **each}) for each in ({}, tied))
    first = first_stage(student)
    assert isinstance(first, PpoSettings)
    with ExitStack() as stack:
        workloads = {}
        for name, settings in (("teacher", first), ("whole", first.model_copy(update=whole))):
            learner = stack.enter_context(learner_for(settings, open_source(teacher).model))
            workloads[name] = _timed(partial(ppo.iterate, settings, learner), settings.rollout_size)
        for name, each in (("student", student), ("tied", plain)):
            assert isinstance(each, DistilSettings)
            learner = stack.enter_context(learner_for(each))
            teachers = [distil.Teacher(f"entry:{teacher}", each, g) for g in learner.groups]
            iterate = partial(distil.iterate, each, learner, teachers)
            workloads[name] = _timed(iterate, each.rollout_size)
        return median_rates(workloads, seconds, SLICE_SECONDS)


def _timed(iterate: Callable[[], object], steps: int) -> Workload:
    def work() -> tuple[int, float]:
        started = time.process_time()
        iterate()
        return steps, time.process_time() - started

    return work
