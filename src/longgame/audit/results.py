"""What an audit finds. Checks have OpenEnv's fields, and its ids where they fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from longgame.core.episode import Json

Status = Literal["pass", "fail", "skip", "error"]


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

    @property
    def problem(self) -> str | None:
        """Why this audit should stop a build, if it should."""
        for status, verb in (("fail", "failed"), ("error", "could not finish")):
            ids = [c.id for c in self.checks if c.status == status and c.id not in self.allowed]
            if ids:
                return f"{', '.join(ids)} {verb}."
        if not any(check.status in ("pass", "fail") for check in self.checks):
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
        verdict = {"passed": self.passed, "problem": self.problem}
        return {"target": self.target, "effort": self.effort, **verdict, "checks": checks}


def verdict(
    check_id: str,
    faults: Sequence[str],
    held: str,
    measured: Json,
    remediation: str,
    episodes: Mapping[str, bytes] | None = None,
    notes: Sequence[str] = (),
) -> Check:
    """A failure with its `faults`, or if there are none, a pass that says what `held`."""
    if faults:
        return Check(check_id, "fail", [*faults, *notes], measured, remediation, episodes or {})
    return Check(check_id, "pass", [held, *notes], measured)
