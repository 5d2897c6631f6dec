"""Scoring one archive. As a program, this is the evaluator's process, which `evaluator` starts."""

import hashlib
import os
import sys
import threading
from dataclasses import asdict
from queue import SimpleQueue

from longgame.board.jobs import Fault, Refused, Scored, ScoringJob, Verdict, this_evaluator
from longgame.board.models import Score
from longgame.entries import EntryError, Progress, score_model
from longgame.games.loot_survivor import LootSurvivor
from longgame.loot_learning.formats.archive import read_archive


def evaluate(
    job: ScoringJob, archive: bytes, threads: int | None = None, progress: Progress | None = None
) -> Verdict:
    """The same in any process, so it can be sent wherever there are cores. It never raises."""
    if job.rules_version != LootSurvivor.rules_version:
        return Fault(
            fault=f"The competition has version {job.rules_version} of the game's rules, and "
            f"{this_evaluator()} has version {LootSurvivor.rules_version}."
        )
    if hashlib.sha256(archive).hexdigest() != job.sha256:
        return Fault(fault="The archive is damaged: it no longer has its SHA-256.")
    try:
        model, banks = read_archive(archive), [int(bank) for bank in job.banks]
        result, xp = score_model(model, job.sha256, banks, job.worlds, threads, progress)
        if result.truncated:
            return Refused(reason=f"Disqualified: {result.warning}")
        return Scored(score=Score(**asdict(result), evaluator=this_evaluator()), xp=xp.tolist())
    except EntryError as error:
        return Refused(reason=str(error))
    except Exception as error:
        return Fault.of(error, is_secret=job.is_secret)


def main(threads: int) -> None:
    """Read a job's line, an archive's size and its bytes, and write a verdict's line. Repeat."""
    # Whatever a library prints must not pass for a verdict.
    verdicts = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    asked: SimpleQueue[tuple[ScoringJob, bytes]] = SimpleQueue()

    def listen() -> None:
        # The pipe closes if the worker dies, even by `kill -9`, and that ends this process at once.
        try:
            pipe = sys.stdin.buffer
            for line in pipe:
                asked.put((ScoringJob.model_validate_json(line), pipe.read(int(pipe.readline()))))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        verdicts.write(evaluate(*asked.get(), threads).model_dump_json().encode() + b"\n")
        verdicts.flush()


if __name__ == "__main__":
    main(int(sys.argv[1]))
