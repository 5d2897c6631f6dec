"""Loot Survivor networks, and the archives in which the public competition took them."""

from longgame.entries.architectures import EntryError
from longgame.entries.operations import check, handoff, pack, score

__all__ = ["EntryError", "check", "handoff", "pack", "score"]
