"""Research on Loot Survivor recipes: one hypothesis, one measured change, keep or discard."""

from longgame.research.ledger import ResearchError, is_study
from longgame.research.loop import research
from longgame.research.report import Findings, report

__all__ = ["Findings", "ResearchError", "is_study", "report", "research"]
