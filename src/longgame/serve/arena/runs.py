"""A run folder, read for the arena."""

import time
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from pathlib import Path
from statistics import fmean

from longgame.core.episode import Json
from longgame.serve.arena.result_index import IndexEntry
from longgame.train.folder import (
    COMPARISON,
    EVALUATION,
    PROGRESS,
    PROMOTION,
    SUMMARY,
    Line,
    RunError,
    RunFolder,
)

LIVE_SECONDS = 120
FEWEST_AVERAGED = 5


class RunView:
    def __init__(self, entry: IndexEntry[Json]) -> None:
        self.entry, self.folder = entry, RunFolder(entry.path)
        self.label = entry.name + " (shipped)" * entry.is_shipped
        files = [file for name in (SUMMARY, COMPARISON) if (file := entry.path / name).is_file()]
        self.changed_at = max((file.stat().st_mtime for file in files), default=0.0)
        self.is_live = not entry.is_shipped and time.time() - self.changed_at < LIVE_SECONDS

    @cached_property
    def _content(self) -> tuple[list[Line], Json] | None:
        try:
            return self.folder.lines(), self.folder.comparison()
        except (RunError, OSError):
            return None

    def of_kind(self, *kinds: str) -> list[Line]:
        return [line for line in (self._content or ([],))[0] if line["kind"] in kinds]

    @property
    def pictures(self) -> dict[str, Path]:
        """The single plots, or else the sheet that holds them all."""
        path = self.entry.path
        files = sorted(path.glob("plots/*.png")) or sorted(path.glob("*.png"))
        return {file.name: file for file in files}

    def facts(self) -> Json:
        description, evaluations = self.entry.content, self.of_kind(EVALUATION)
        lines, comparison = self._content or ([], {})
        return {
            "id": self.entry.id,
            "label": self.label,
            "trainer": description["settings"].get("trainer"),
            "model": description.get("model") or description.get("network"),
            "steps": lines[-1]["step"] if lines else 0,
            "cpu_seconds": lines[-1]["cpu_seconds"] if lines else 0,
            "held_out": evaluations[-1]["objective"] if evaluations else None,
            "truncated": evaluations[-1]["truncated"] if evaluations else 0,
            "is_live": self.is_live,
            "is_damaged": self._content is None,
            "legs": list(self._legs()),
            "options": description["settings"].get("options", {}),
            "compared": comparison.get("rows", []),
        }

    def _legs(self) -> Iterator[Json]:
        """Each stretch in which one seat learned in one way, with the promotions within it."""
        steps = [line for line in self.of_kind(PROGRESS) if {"stage", "seat"} <= line.keys()]
        for (stage, seat), group in groupby(steps, lambda line: (line["stage"], line["seat"])):
            lines = list(group)
            first, last = lines[0]["step"], lines[-1]["step"]
            returns = [line["return"] for line in lines if "return" in line]
            third = len(returns) // 3
            ends = returns[:third], returns[-third:]
            promotions = [line for line in self.of_kind(PROMOTION) if first <= line["step"] <= last]
            yield {
                "stage": stage,
                "seat": seat,
                "steps": [first, last],
                "returns": list(map(fmean, ends)) if third >= FEWEST_AVERAGED else None,
                "promotions": [line["to"] for line in promotions],
            }
