"""The Loot Survivor engine's speed and memory."""

import time
from collections.abc import Callable

import numpy as np

from longgame.bench.timing import Measurement, Workload, median_rates, peak_bytes, yardstick
from longgame.games.loot_survivor import Batch
from longgame.games.loot_survivor.players import Uniform

WORLDS = 4096
WARM_UP_STEPS = 100
LARGE_BATCH_STEPS = 20
MEMORY_BUDGET = 3000

# The public C engine is not ours to ship. Timed beside the yardstick on an AMD EPYC, with its
# shaped reward left out, one of its steps took as long as this many doubles.
DOUBLES_PER_C_STEP = 425
C_ENGINE = "the public C engine (an estimate)"


def _random_play(worlds: int, threads: int, clock: Callable[[], float]) -> Workload:
    """Steps of random legal play with macros and restarts. Choosing the actions is not timed."""
    seeds = np.arange(worlds, dtype=np.uint64)
    batch, agent, counters = Batch(seeds, autoreset=True, threads=threads), Uniform(), ~seeds

    def step() -> tuple[int, float]:
        actions = agent.choose(batch.obs, batch.mask, counters)
        started = clock()
        batch.step(actions)
        return worlds, clock() - started

    return step


def measure_speed(seconds: float) -> list[Measurement]:
    workloads = {
        "one": _random_play(WORLDS, 1, time.thread_time),
        "one by the clock": _random_play(WORLDS, 1, time.perf_counter),
        "two by the clock": _random_play(WORLDS, 2, time.perf_counter),
    }
    # New games are all alike, so play until their ages have spread out.
    for workload in workloads.values():
        for _ in range(WARM_UP_STEPS):
            workload()
    rates = median_rates({**workloads, "yardstick": yardstick()}, seconds)
    c_engine = rates["yardstick"] / DOUBLES_PER_C_STEP
    return [
        Measurement.of(
            "engine, 1 thread", rates["one"], "steps per CPU second", C_ENGINE, c_engine
        ),
        Measurement.of(
            "engine, 2 threads",
            rates["two by the clock"],
            "steps per second",
            "1 thread",
            rates["one by the clock"],
        ),
    ]


def measure_memory(worlds: int) -> Measurement:
    """Everything allocated at the peak of building a large batch and playing it for a while."""

    def build_and_play() -> None:
        step = _random_play(worlds, 1, time.thread_time)
        for _ in range(LARGE_BATCH_STEPS):
            step()

    _random_play(1, 1, time.thread_time)()
    name, peak = f"engine, {worlds:,} worlds", peak_bytes(build_and_play)
    return Measurement.of(name, peak / worlds, "bytes a world", "the budget", MEMORY_BUDGET)
