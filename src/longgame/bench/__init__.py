"""Speed and memory, each beside a stated baseline."""

from longgame.bench.suite import Benchmark, bench
from longgame.bench.timing import Measurement

__all__ = ["Benchmark", "Measurement", "bench"]
