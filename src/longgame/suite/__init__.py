"""One score for any agent, over a fixed and versioned set of tasks.

suite(["random", "llm:MODEL@URL"], size="quick", out="runs/suite").agents[0].score
"""

from longgame.suite.results import Suite, read_suite
from longgame.suite.running import suite

__all__ = ["Suite", "read_suite", "suite"]
