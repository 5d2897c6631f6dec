"""A measurement, and the yardstick that is timed beside every workload."""

import time
import tracemalloc
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median

import numpy as np

YARDSTICK_BUFFER = 4096
SLICE_SECONDS = 0.05

Workload = Callable[[], tuple[int, float]]
"""Does a little work. Returns how much, and the seconds that the timed part of it took."""


@dataclass(frozen=True)
class Measurement:
    name: str
    value: float
    unit: str
    baseline: str
    baseline_value: float
    ratio: float

    @classmethod
    def of(cls, name: str, value: float, unit: str, baseline: str, against: float) -> "Measurement":
        return cls(name, value, unit, baseline, against, value / against)


def yardstick() -> Workload:
    """NumPy's random doubles: work that any machine has, to scale figures taken on another."""
    generator, buffer = np.random.default_rng(0), np.empty(YARDSTICK_BUFFER)
    calls = range(100)

    def draw() -> tuple[int, float]:
        started = time.thread_time()
        for _ in calls:
            generator.random(out=buffer)
        return len(calls) * YARDSTICK_BUFFER, time.thread_time() - started

    return draw


def median_rates(
    workloads: Mapping[str, Workload], seconds: float, slice_seconds: float = SLICE_SECONDS
) -> dict[str, float]:
    """Each workload's rate. They take turns in short slices, so that they meet the same noise."""
    for workload in workloads.values():
        workload()
    rates: dict[str, list[float]] = {name: [] for name in workloads}
    for _ in range(max(1, round(seconds / slice_seconds))):
        for name, workload in workloads.items():
            work, spent = 0, 0.0
            while spent < slice_seconds:
                more_work, more_time = workload()
                work, spent = work + more_work, spent + more_time
            rates[name].append(work / spent)
    return {name: median(values) for name, values in rates.items()}


def peak_bytes(job: Callable[[], object]) -> int:
    """Of all that Python and NumPy allocate while it runs."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
