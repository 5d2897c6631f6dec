"""The process in which entries are scored, and the limits that it is held to."""

import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Annotated

import psutil
from pydantic import ConfigDict, Field, TypeAdapter

from longgame.board.jobs import Fault, ScoringJob, Verdict
from longgame.core.numbers import TypedByHand
from longgame.core.workers import usable_cores

WATCH_SECONDS = 0.1
MEGABYTE = 2**20
DEFAULT_SECONDS, DEFAULT_MEGABYTES = 3600, 4096

_VERDICT: TypeAdapter[Verdict] = TypeAdapter(Verdict)


class Allowance(TypedByHand):
    """What a worker may spend on one entry."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    seconds: Annotated[float, Field(gt=0)] = DEFAULT_SECONDS
    megabytes: Annotated[int, Field(ge=1)] = DEFAULT_MEGABYTES
    threads: Annotated[int, Field(ge=1, le=256)] | None = None
    """By default, one for each core."""


class Evaluator:
    """It starts with the first job and is kept for the next, since loading takes seconds."""

    def __init__(self, allowance: Allowance) -> None:
        self.allowance = allowance
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, job: ScoringJob, archive: bytes, is_wanted: Callable[[], bool]) -> Verdict | None:
        """`is_wanted` is asked often. Once it says no, the job is dropped, with no verdict."""
        verdict = None
        process = self._started()
        with ThreadPoolExecutor(1) as pool:
            try:
                deadline = time.monotonic() + self.allowance.seconds
                reply = pool.submit(_ask, process, job, archive)
                while verdict is None and is_wanted():
                    is_done = wait([reply], WATCH_SECONDS).done
                    verdict = reply.result() if is_done else self._excess(process, deadline)
            finally:
                # After a fault the process cannot be trusted. Ending it also ends `_ask`.
                if verdict is None or isinstance(verdict, Fault):
                    self.close()
        return verdict

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()

    def _started(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.close()
            threads = self.allowance.threads or usable_cores()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "longgame.board.scoring", str(threads)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # It knows the secret banks, so nothing that it prints may reach a log.
                stderr=subprocess.DEVNULL,
                # Ctrl-C is for the worker, which then hands the entry back.
                start_new_session=True,
            )
        return self._process

    def _excess(self, process: subprocess.Popen[bytes], deadline: float) -> Fault | None:
        seconds, megabytes = self.allowance.seconds, self.allowance.megabytes
        if time.monotonic() > deadline:
            return Fault(fault=f"Scoring passed this worker's limit of {seconds:,g} seconds.")
        # A limit on address space will not do, since PyTorch maps far more than it uses.
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(process.pid).memory_info().rss > megabytes * MEGABYTE:
                return Fault(fault=f"Scoring passed this worker's limit of {megabytes:,} MB.")
        return None


def _ask(process: subprocess.Popen[bytes], job: ScoringJob, archive: bytes) -> Verdict:
    assert process.stdin
    assert process.stdout
    with suppress(OSError, ValueError):
        process.stdin.write(f"{job.model_dump_json()}\n{len(archive)}\n".encode())
        process.stdin.write(archive)
        process.stdin.flush()
        return _VERDICT.validate_json(process.stdout.readline())
    process.kill()
    return Fault(fault=f"The evaluator's process ended, with the status {process.wait()}.")
