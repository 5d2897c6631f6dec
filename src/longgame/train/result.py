"""What a trainer tells its caller, on the way and at the end."""

from collections.abc import Callable
from dataclasses import dataclass

from longgame.core.episode import Json
from longgame.core.intervals import Estimate


@dataclass(frozen=True)
class Status:
    step: int
    steps: int
    objective: str
    """Its name."""
    recent: float | None
    """The mean over the training games that ended last."""
    steps_per_second: float
    evaluation: Estimate | None = None
    """On held-out seeds, if a checkpoint was just written."""
    doing: str = ""
    """Which stage and seat, for a trainer that has several."""


Progress = Callable[[Status], None]


@dataclass(frozen=True)
class Trained:
    folder: str
    steps: int
    resumed_from: int
    cpu_seconds: float
    """In all, evaluation included."""
    objective: str
    best_step: int
    best: Estimate
    """The best checkpoint's objective, on the held-out seeds that chose it."""
    truncated: int
    agent: str | None = None
    """A spec that plays the result. A language model's last checkpoint counts as its best."""
    comparison: list[Json] | None = None
    """The rows of its `comparison.json`."""
