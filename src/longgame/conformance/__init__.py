"""The conformance suite: what every game must do, ours or a stranger's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from longgame.conformance.checks import CHECKS
from longgame.conformance.samples import CannotJudgeError, play_samples
from longgame.core import AnyGame
from longgame.core.errors import require_between
from longgame.core.game import require_game

__all__ = ["CheckResult", "check_game"]

MAX_SEEDS = 1000


@dataclass(frozen=True)
class CheckResult:
    id: str
    status: Literal["pass", "fail", "skip"]
    evidence: str


def check_game(
    game: AnyGame, *, tasks: Sequence[str] | None = None, seeds: int = 2
) -> list[CheckResult]:
    """Run every check on sample episodes of `random` and `reference`, `seeds` for each task."""
    require_between("The number of seeds", seeds, 1, MAX_SEEDS)
    require_game(game)
    task_ids = game.chosen_tasks(tasks)
    try:
        samples = play_samples(game, task_ids, seeds)
    except Exception as error:
        return [CheckResult("playable", "fail", _explained(error))]
    held = f"Held over {len(samples)} episodes of {sum(len(s.moves) for s in samples):,} moves."
    results = [CheckResult("playable", "pass", held)]
    for check in CHECKS:
        try:
            check(game, samples)
        except CannotJudgeError as reason:
            results.append(CheckResult(check.__name__, "skip", str(reason)))
        except Exception as error:
            results.append(CheckResult(check.__name__, "fail", _explained(error)))
        else:
            results.append(CheckResult(check.__name__, "pass", held))
    return results


def _explained(error: Exception) -> str:
    return str(error) if isinstance(error, AssertionError) else f"{type(error).__name__}: {error}"
