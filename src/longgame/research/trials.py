"""One run of a study: train an arm on one seed, and have the result scored."""

import os
from dataclasses import dataclass
from pathlib import Path

from longgame.core.episode import Json
from longgame.core.seeds import derive_seed
from longgame.entries import EntryError, pack
from longgame.loot_learning.formats.architectures import LEGAL
from longgame.loot_learning.trainers.settings import LootSettings
from longgame.research.evaluator import TRAINER_SOURCES, digest_of, evaluate
from longgame.research.integrity import ENTRY_FILE
from longgame.research.ledger import ResearchError, is_study
from longgame.train import train_by
from longgame.train.folder import EVALUATION, DivergedError, RunFolder

LEAST_CHECKPOINTS = 4
MAX_FAILURE_LENGTH = 300


@dataclass(frozen=True)
class Trial:
    rung: str
    arm: str
    number: int
    """Trials of a rung that share it share their training seed and their held-out worlds."""
    settings: LootSettings
    steps: int
    worlds: int

    @property
    def key(self) -> Json:
        return {"rung": self.rung, "arm": self.arm, "number": self.number}

    @property
    def folder(self) -> str:
        return f"{self.rung}/{self.arm}/{self.number}"


@dataclass(frozen=True)
class Runner:
    core: int | None
    device: str


def run_trial(study: Path, seed: int, trial: Trial, runner: Runner) -> Json:
    """The ledger's line for it. A trial that was cut short resumes."""
    if not is_study(study):
        raise ResearchError(f"A machine cannot see {study}. Put the study on a shared disk.")
    if runner.core is not None:
        os.sched_setaffinity(0, {runner.core})
    asked, purpose = trial.settings, f"research/{trial.rung}/{trial.number}"
    changes = {
        "seed": derive_seed(seed, f"{purpose}/training"),
        "steps": trial.steps,
        "checkpoint_every": max(1, min(asked.checkpoint_every, trial.steps // LEAST_CHECKPOINTS)),
        "evaluation_worlds": min(asked.evaluation_worlds, trial.worlds),
        "threads": 1,
        "device": runner.device,
    }
    folder = RunFolder(study / trial.folder)
    line = trial.key | {"steps": trial.steps, "trainer": digest_of(TRAINER_SOURCES)}
    try:
        trained = train_by(asked.model_copy(update=changes), folder)
        checkpoints = [each for each in folder.lines() if each["kind"] == EVALUATION]
        # The last, since choosing among checkpoints would add the luck of that choice.
        file = folder.path / checkpoints[-1]["checkpoint"]
        if folder.description()["network"].split()[0] in LEGAL:
            file = Path(pack(file, folder.path / ENTRY_FILE).file)
        score = evaluate(file, derive_seed(seed, f"{purpose}/bank"), trial.worlds)
    except (DivergedError, EntryError) as error:
        return line | {"failure": str(error).replace(f"{study}/", "")[:MAX_FAILURE_LENGTH]}
    curve = [[each["step"], each["objective"]["mean"]] for each in checkpoints]
    place = {"file": file.relative_to(study).as_posix(), "cpu_seconds": trained.cpu_seconds}
    return line | place | score | {"curve": curve}
