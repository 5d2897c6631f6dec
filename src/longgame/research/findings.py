"""What a study has found so far, read from its ledger alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from longgame.core.episode import Json
from longgame.core.intervals import Estimate
from longgame.research.ledger import (
    ARCHIVE,
    ARM,
    LEDGER,
    PUBLIC,
    RUN,
    VERDICT,
    Ledger,
    ResearchError,
)
from longgame.research.plan import RUNGS
from longgame.research.traces import whole_ledger


@dataclass(frozen=True)
class Row:
    rung: str
    arm: str
    seeds: int
    steps: int
    """Of each run."""
    xp: float | None
    cpu_minutes: float | None
    """Both are means over the runs that did not fail."""
    effect: Estimate | None
    """Over the baseline, paired by training seed."""
    kept: bool | None
    """None until there is a verdict, and for the baseline past the smoke rung."""
    reason: str


@dataclass(frozen=True)
class Findings:
    folder: str
    evaluator: str
    steps: int
    """Spent in all."""
    rows: list[Row]
    over_budget: list[str]
    """The trials that are due, and that `max_steps` has no room for."""
    archive: str | None
    public: Json | None
    """The one look at the public banks, with the fields of `entry score`."""


def open_ledger(folder: Path) -> Ledger:
    if not (ledger := whole_ledger(folder)).entries:
        raise ResearchError(f"{folder} is not a study: it has no {LEDGER}.")
    return ledger


def read_findings(folder: Path) -> Findings:
    return findings_of(open_ledger(folder))


def findings_of(ledger: Ledger, over_budget: Sequence[str] = ()) -> Findings:
    folder = ledger.path.parent
    arms = dict.fromkeys(
        [*(arm["name"] for arm in ledger.find(ARM)), *(run["arm"] for run in ledger.find(RUN))]
    )
    rows = [row for rung in RUNGS for arm in arms if (row := _row(ledger, rung, arm))]
    archive, public = ledger.first(ARCHIVE), ledger.first(PUBLIC)
    return Findings(
        folder=str(folder),
        evaluator=ledger.entries[0]["evaluator"],
        steps=sum(run["steps"] for run in ledger.find(RUN)),
        rows=rows,
        over_budget=[*over_budget],
        archive=str(folder / archive["file"]) if archive else None,
        public=public and {k: v for k, v in public.items() if k not in ("kind", "time", "digest")},
    )


def _row(ledger: Ledger, rung: str, arm: str) -> Row | None:
    if not (runs := [*ledger.find(RUN, rung=rung, arm=arm)]):
        return None
    scored = [run for run in runs if "xp" in run]
    verdict = ledger.first(VERDICT, rung=rung, arm=arm) or {}
    return Row(
        rung=rung,
        arm=arm,
        seeds=len(runs),
        steps=runs[0]["steps"],
        xp=fmean(run["xp"]["mean"] for run in scored) if scored else None,
        cpu_minutes=fmean(run["cpu_seconds"] for run in scored) / 60 if scored else None,
        effect=Estimate(**verdict["effect"]) if "effect" in verdict else None,
        kept=verdict.get("kept"),
        reason=verdict.get("reason", ""),
    )
