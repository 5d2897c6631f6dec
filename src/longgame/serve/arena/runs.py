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

    @property
    def checked_on(self) -> str | None:
        """What the last of the evaluations during training was measured on."""
        if not (evaluations := self.of_kind(EVALUATION)):
            return None
        settings = self.entry.content["settings"]
        count = settings.get("evaluation_episodes") or settings.get("evaluation_worlds")
        return _seeds(count, evaluations[-1].get("tasks"))

    @property
    def greedy_rows(self) -> list[Json]:
        """The comparison's rows of greedy play, from the first model to the last."""
        rows = (self._content or ([], {}))[1].get("rows", [])
        return [row for row in rows if row["decoding"] == "greedy"]

    def result(self) -> Json | None:
        """The run's one figure: from its closing comparison, or else from its last evaluation."""
        if rows := self.greedy_rows:
            on = f"greedy play, on {_seeds(rows[-1]['episodes'], rows[-1]['tasks'])}"
            return {"objective": rows[-1]["objective"], "on": on, "truncated": 0}
        if evaluations := self.of_kind(EVALUATION):
            last, on = evaluations[-1], f"its last check, on {self.checked_on}"
            return {"objective": last["objective"], "on": on, "truncated": last["truncated"]}
        return None

    def facts(self) -> Json:
        description = self.entry.content
        lines, comparison = self._content or ([], {})
        return {
            "id": self.entry.id,
            "label": self.label,
            "trainer": description["settings"].get("trainer"),
            "model": description.get("model") or description.get("network"),
            "steps": lines[-1]["step"] if lines else 0,
            "cpu_seconds": lines[-1]["cpu_seconds"] if lines else 0,
            "result": self.result(),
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


def _seeds(count: object, tasks: list[str] | None) -> str:
    seeds = f"{count:,} held-out seeds" if isinstance(count, int) else "held-out seeds"
    return f"{seeds} of {', '.join(tasks)}" if tasks else seeds
