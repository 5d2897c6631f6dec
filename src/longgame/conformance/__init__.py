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
    """Run every check on sample episodes of `random` and `reference`, `seeds` for each task.

    Each result has an `id`, a `status` (`pass`, `fail` or `skip`) and `evidence`. What cannot be
    judged is skipped, with the reason. The checks hold that:

    - `playable`: episodes end within 10,000 moves, with an objective for each seat.
    - `determinism`: another process, with other string hashes, gets the same episodes.
    - `replay`: an episode survives its file, and replays.
    - `branching`: an old state can be played from again, whatever else was tried from it.
    - `secrets`: no view shows the seed. Drawing the secrets afresh changes no view, nor a reward
      or an error unless the next view shows why. It is only as thorough as `resample`.
    - `legal_moves`: a seat to move has moves, and each is legal.
    - `spellings`: each move comes back from its text and its JSON.
    - `illegal_moves`: nonsense is explained, and cannot stall for ever.
    - `ending`: there is no outcome before the end, and no move after it.
    - `stopping`: stopping never pays. A stop that looks paid is judged on 150 fresh draws of the
      secrets (other seeds, without `resample`), and fails at five standard errors. Without
      `give_up`, a long episode is tried at 100 moves.
    - `batched_door`: a game's faster way to play many episodes, if any, gives the same results.
    """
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
