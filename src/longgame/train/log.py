"""A run's summary while it is being written, with clocks that go on across resumptions."""

import time
from collections.abc import Mapping
from typing import Any

from longgame.train.folder import PROGRESS, Line, RunFolder

DIGITS = 6
STEPS_TIMED = 10


class Log:
    def __init__(self, folder: RunFolder, resumed_at: int | None) -> None:
        self.folder, self.lines = folder, folder.rewind(-1 if resumed_at is None else resumed_at)
        last = self.lines[-1] if self.lines else {"seconds": 0, "cpu_seconds": 0}
        self._began = time.perf_counter() - last["seconds"]
        self._cpu_began = time.process_time() - last["cpu_seconds"]
        self._times = [last["seconds"]]

    def write(self, kind: str, step: int, figures: Mapping[str, Any]) -> Line:
        seconds, cpu = time.perf_counter() - self._began, time.process_time() - self._cpu_began
        line = {"kind": kind, "step": step, "seconds": seconds, "cpu_seconds": cpu, **figures}
        self.lines.append(_rounded(line))
        self.folder.log(self.lines[-1])
        if kind == PROGRESS:
            self._times = [*self._times[-STEPS_TIMED:], seconds]
        return self.lines[-1]

    def steps_per_second(self) -> float:
        """Of late, for a trainer that logs every step."""
        return (len(self._times) - 1) / max(1e-6, self._times[-1] - self._times[0])


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(part) for key, part in value.items()}
    return float(f"{value:.{DIGITS}g}") if isinstance(value, float) else value
