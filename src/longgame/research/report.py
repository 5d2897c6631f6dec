"""What a study has found so far, from its ledger alone: as data, and as tables and curves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from longgame.charts.files import CHART
from longgame.core.episode import Json
from longgame.core.extras import needing_extra
from longgame.core.files import FileKind
from longgame.core.intervals import Estimate
from longgame.core.text import markdown_table
from longgame.research.integrity import REPORT, whole_ledger
from longgame.research.ledger import (
    ARCHIVE,
    ARM,
    LEDGER,
    PUBLIC,
    RUN,
    VERDICT,
    Ledger,
    LedgerEntry,
    ResearchError,
    score_of,
)
from longgame.research.plan import BASELINE, FORK, RUNGS


@dataclass(frozen=True)
class ArmResult:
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
    rows: list[ArmResult]
    over_budget: list[str]
    """The trials that are due, and that `max_steps` has no room for."""
    archive: str | None
    public: Json | None
    """The one look at the public banks, with the fields of `entry score`."""


def open_ledger(folder: Path) -> Ledger:
    if not (ledger := whole_ledger(folder)).entries:
        raise ResearchError(f"{folder} is not a study: it has no {LEDGER}.")
    return ledger


def findings_of(ledger: Ledger, over_budget: Sequence[str] = ()) -> Findings:
    folder = ledger.path.parent
    arms = dict.fromkeys(
        [*(arm["name"] for arm in ledger.find(ARM)), *(run["arm"] for run in ledger.find(RUN))]
    )
    rows = [row for rung in (FORK, *RUNGS) for arm in arms if (row := _row(ledger, rung, arm))]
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


def _row(ledger: Ledger, rung: str, arm: str) -> ArmResult | None:
    if not (runs := [*ledger.find(RUN, rung=rung, arm=arm)]):
        return None
    scored = [run for run in runs if "xp" in run]
    verdict = ledger.first(VERDICT, rung=rung, arm=arm) or {}
    return ArmResult(
        rung=rung,
        arm=arm,
        seeds=len(runs),
        steps=runs[0]["steps"],
        xp=fmean(map(score_of, scored)) if scored else None,
        cpu_minutes=fmean(run["cpu_seconds"] for run in scored) / 60 if scored else None,
        effect=Estimate(**verdict["effect"]) if "effect" in verdict else None,
        kept=verdict.get("kept"),
        reason=verdict.get("reason", ""),
    )


CURVES = "report.png"
HEADINGS = ("Arm", "Seeds", "XP", "Effect", "95% interval", "CPU minutes", "Verdict")
MILLION = 1_000_000

_REPORT = FileKind.starting_with(
    "a study's report", rb"# Research report\s+[\d,]+ steps were spent"
)


def require_room(folder: Path) -> None:
    _REPORT.require_replaceable(folder / REPORT)
    CHART.require_replaceable(folder / CURVES)


def report(study: Path | str) -> Path:
    """Write `report.md` and its curves. It needs only the ledger, so it works at any time."""
    ledger = open_ledger(Path(study))
    require_room(Path(study))
    return write_report(ledger)


def write_report(ledger: Ledger) -> Path:
    folder = ledger.path.parent
    picture = _curves(ledger)
    if picture:
        CHART.write(folder / CURVES, picture)
    text = "\n".join(_lines(findings_of(ledger), ledger, bool(picture)))
    _REPORT.write(folder / REPORT, f"{text}\n".encode())
    return folder / REPORT


def cells(row: ArmResult) -> list[str]:
    effect = row.effect
    verdict = "" if row.kept is None else f"{'Kept' if row.kept else 'Discarded'}. {row.reason}"
    return [
        row.arm,
        str(row.seeds),
        "" if row.xp is None else f"{row.xp:.1f}",
        f"{effect.mean:+.1f}" if effect else "",
        f"{effect.low:+.1f} to {effect.high:+.1f}" if effect else "",
        "" if row.cpu_minutes is None else f"{row.cpu_minutes:.1f}",
        verdict,
    ]


def _lines(findings: Findings, ledger: Ledger, has_curves: bool) -> Iterator[str]:
    yield "# Research report\n"
    yield f"{findings.steps:,} steps were spent. The evaluator is `{findings.evaluator}`.\n"
    yield (
        "XP is the mean over training seeds, each scored on held-out worlds of its own, less any "
        "luck that was measured. An effect is the gain over the baseline on the same seeds and "
        "worlds, with Student's t interval across the seeds. CPU minutes are those of one run.\n"
    )
    if public := findings.public:
        yield (
            f"The archive `{public['sha256']}` scores **{public['mean_xp']:.1f}** "
            f"({public['low']:.1f} to {public['high']:.1f}) on {public['worlds']:,} worlds of each "
            f"public bank, with {public['truncated']:,} truncated games.\n"
        )
    for rung in reversed((FORK, *RUNGS)):
        if rows := [row for row in findings.rows if row.rung == rung]:
            yield f"## {rung.capitalize()}: {rows[0].steps:,} steps\n"
            yield from markdown_table(
                [HEADINGS, *map(cells, rows)], "|---|--:|--:|--:|--:|--:|---|"
            )
    if has_curves:
        yield f"![Held-out XP during training]({CURVES})\n"
    yield "## Arms\n"
    baseline = (ledger.first(ARM, name=BASELINE) or {}).get("definition", {})
    arms = [
        [arm["name"], arm["hypothesis"], _changes(arm, {} if arm["name"] == BASELINE else baseline)]
        for arm in ledger.find(ARM)
    ]
    yield from markdown_table([("Arm", "Hypothesis", "Settings"), *arms], "|---|---|---|")


def _changes(arm: LedgerEntry, baseline: LedgerEntry) -> str:
    own = arm["definition"]
    keys = [key for key in {**own, **baseline} if own.get(key) != baseline.get(key)]
    return ", ".join(f"{k}={own.get(k, 'default')}" for k in keys if not k.endswith("_sha256"))


def _curves(ledger: Ledger) -> bytes | None:
    with needing_extra("train"):
        from longgame.charts.curves import Panel, Point, curves
        from longgame.charts.rendering import render
    panels = []
    for rung in RUNGS[1:]:
        found = defaultdict(list)
        for run in ledger.find(RUN, rung=rung):
            for step, xp in run.get("curve", ()):
                found[run["arm"], step].append(xp)
        points = [
            Point(arm, step / MILLION, fmean(xp), min(xp), max(xp))
            for (arm, step), xp in found.items()
        ]
        title = f"{rung}: held-out XP, with the range of the seeds"
        panels += [Panel(title, "millions of steps", points)] if points else []
    arms = list(dict.fromkeys(point.run for panel in panels for point in panel.points))
    return render(curves(panels, arms), ".png") if panels else None
