"""What an audit finds. Checks have OpenEnv's fields, and its ids where they fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from longgame.audit.budget import OUT_OF_BUDGET
from longgame.core.episode import Json

Status = Literal["pass", "warn", "fail", "skip", "error"]
GRAVEST_FIRST: tuple[Status, ...] = ("fail", "error", "warn", "skip", "pass")


@dataclass(frozen=True)
class Finding:
    """One check's verdict on one task and seat."""

    status: Status
    lines: Sequence[str]
    measured: Json = field(default_factory=dict)
    episodes: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    applies: bool = True
    """A skip that no budget could change does not stand in the way of other seats' passes."""
    is_by_search: bool = False
    """A pass that says only that a search found nothing."""


def together(findings: Sequence[Finding]) -> Finding:
    """Under the gravest status, with every alarm among them."""
    if not findings:
        return skipped(OUT_OF_BUDGET)
    first, *rest = sorted(findings, key=lambda each: GRAVEST_FIRST.index(each.status))
    shown = [first, *(each for each in rest if each.status in ("fail", "warn"))]
    files = {name: file for each in shown for name, file in each.episodes.items()}
    return replace(first, lines=[line for each in shown for line in each.lines], episodes=files)


def moot(reason: str) -> Finding:
    return Finding("skip", [reason], applies=False)


def passed(line: str, **measured: object) -> Finding:
    return Finding("pass", [line], measured)


def skipped(reason: str, **measured: object) -> Finding:
    return Finding("skip", [reason], measured)


@dataclass(frozen=True)
class Check:
    id: str
    status: Status
    evidence: Sequence[str]
    """The first line is the verdict in brief. A pass says how hard it looked, and a skip why."""
    measured: Json = field(default_factory=dict)
    """Any list of flat objects in it becomes a table of the report."""
    remediation: str | None = None
    episodes: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The files that show a failure, by a name that is safe in any folder."""


@dataclass(frozen=True)
class Audit:
    target: str
    checks: Sequence[Check]
    effort: str
    """What was audited, and with what budget."""
    allowed: Sequence[str] = ()
    """The ids of checks whose failure is accepted."""
    reach: str = ""
    """How far play got, and which aid would help most."""

    @property
    def problem(self) -> str | None:
        """Why this audit should stop a build, if it should."""
        for status, verb in (("fail", "failed"), ("error", "could not finish")):
            ids = [c.id for c in self.checks if c.status == status and c.id not in self.allowed]
            if ids:
                return f"{', '.join(ids)} {verb}."
        if not any(check.status in ("pass", "warn", "fail") for check in self.checks):
            return "Nothing could be judged."
        return None

    @property
    def passed(self) -> bool:
        return self.problem is None

    def to_json(self) -> Json:
        checks = [
            {
                "id": check.id,
                "status": check.status,
                "allowed": check.id in self.allowed,
                "measured": check.measured,
                "evidence": list(check.evidence),
                "remediation": check.remediation,
                "episodes": [f"episodes/{name}" for name in check.episodes],
            }
            for check in self.checks
        ]
        about = {"target": self.target, "effort": self.effort, "reach": self.reach}
        return {**about, "passed": self.passed, "problem": self.problem, "checks": checks}
