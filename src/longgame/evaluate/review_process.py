"""A review in a process of its own, where it holds up nothing else and can be stopped."""

import json
import os
import subprocess
import sys
from time import monotonic, process_time

from longgame.core import LonggameError, RecordError
from longgame.core.episode import Json
from longgame.core.errors import WorkerError
from longgame.evaluate.review import review_episode
from longgame.match.record import parse_record

NICENESS = 5
PATIENCE = 3
"""A busy machine gets this many times the budget, by the clock, in which to spend it."""
SPARE_SECONDS = 90
"""For starting, and for the work that comes before a budget is first looked at."""


def review_apart(record: bytes, seat: str | None, seconds: float) -> Json:
    """A review's JSON, for `seconds` of CPU time. A move's `number` counts only its seat's."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=json.dumps([seat, seconds]).encode() + b"\n" + record,
            capture_output=True,
            timeout=PATIENCE * seconds + SPARE_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise WorkerError("The review took too long, and was stopped.") from None
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise WorkerError(
            f"The review failed, with the status {error.returncode}. {cause}"
        ) from None
    # A game may have printed lines of its own.
    reply: Json = json.loads(done.stdout.splitlines()[-1])
    if "refusal" in reply:
        raise RecordError(reply["refusal"])
    return reply


def _review(record: bytes, seat: str | None, seconds: float) -> Json:
    episode, _ = parse_record(record, "The record")
    cpu, wall = process_time(), monotonic()

    def spent() -> float:
        return max(process_time() - cpu, (monotonic() - wall) / PATIENCE)

    review = review_episode(episode, seat=seat, seconds=seconds, clock=spent).to_json()
    own = [at for at, turn in enumerate(episode.turns, 1) if turn.seat == review["seat"]]
    numbers = {turn: number for number, turn in enumerate(own, 1)}
    return review | {
        "moves": [each | {"number": numbers[each["turn"]]} for each in review["moves"]]
    }


def _main() -> None:
    if sys.platform != "win32":
        os.nice(NICENESS)
    seat, seconds = json.loads(sys.stdin.buffer.readline())
    try:
        reply = _review(sys.stdin.buffer.read(), seat, seconds)
    except LonggameError as error:
        reply = {"refusal": str(error)}
    sys.stdout.write(f"\n{json.dumps(reply)}\n")


if __name__ == "__main__":
    _main()
