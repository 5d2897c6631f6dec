"""A suite's result, as it is returned and stored."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from longgame import shipped
from longgame.core.episode import Json
from longgame.core.intervals import Estimate
from longgame.core.stored import Part, Stored

RESULT_FILE = "suite.json"
SHIPPED = shipped.FOLDER / "suites"
FLOOR, REFERENCE = "floor", "reference"


class Task(Part):
    """With a script's spec, it is all that is needed to play any of its episodes again."""

    game: str
    rules_version: int
    options: Json
    task: str
    seat: str
    opponents: dict[str, str]
    floor: str
    objective: str
    seeds: list[str]


class Episodes(Part):
    """One agent's, on one task, in the order of its seeds. One that was lost is None."""

    objectives: list[float | None]
    adjusted: list[float | None]
    moves: int
    folder: str | None
    """Where a model's records are, as `SEED.jsonl`, relative to the result."""


class Played(Part):
    agent: str
    oracle: bool
    episodes: dict[str, Episodes]
    illegal_rate: float
    override_rate: float
    lost: int
    first_loss: str | None
    calls: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None


class Row(Played):
    score: Estimate
    games: dict[str, Estimate]
    tasks: dict[str, Estimate]
    """Only those with enough episodes."""
    score_raw: Estimate
    games_raw: dict[str, Estimate]
    tasks_raw: dict[str, Estimate]


class Difference(Part):
    """`agent`'s score less `other`'s."""

    agent: str
    other: str
    difference: Estimate
    difference_raw: Estimate


class Suite(Stored):
    format: str = "longgame-suite"
    version: int = 1
    size: str
    without: list[str] = Field(default_factory=list)
    """The size's games that were left out."""
    suite_version: str
    seed: str
    adjusted: bool
    tasks: dict[str, Task]
    """By `GAME/TASK`."""
    anchors: tuple[Played, Played]
    """The floor, and `reference`."""
    agents: list[Row]
    differences: list[Difference]

    @model_validator(mode="after")
    def _has_every_episode(self) -> Self:
        due = {key: {len(task.seeds)} for key, task in self.tasks.items()}
        for row in (*self.anchors, *self.agents):
            if due != {k: {len(e.objectives), len(e.adjusted)} for k, e in row.episodes.items()}:
                raise ValueError("an agent's episodes are not those of the tasks")
        return self


def read_suite(path: Path | str) -> Suite:
    """A `suite.json`, or the folder that holds one."""
    return Suite.read(Path(path, RESULT_FILE) if Path(path).is_dir() else path)
