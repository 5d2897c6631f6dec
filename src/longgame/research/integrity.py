"""What a study's other files prove of its ledger, even where the ledger's head is gone."""

import hashlib
import re
from pathlib import Path

from longgame.research.ledger import ARM, PUBLIC, RUN, RUNG, Ledger, lost_tail
from longgame.research.plan import FORK, RUNGS, SUBMIT
from longgame.train.folder import DESCRIPTION

SUBMISSION, ENTRY_FILE, REPORT = "submission.zip", "entry.zip", "report.md"


def whole_ledger(folder: Path) -> Ledger:
    """A file is written after the line that it proves, so files are read before the ledger."""
    trials, submitted = _trial_files(folder, DESCRIPTION), submitted_digest(folder)
    report = (folder / REPORT).read_bytes() if (folder / REPORT).is_file() else b""
    ledger = Ledger(folder)
    for trial in trials:
        rung, arm, *_ = trial.relative_to(folder).parts
        is_declared = rung == SUBMIT or ledger.first(ARM, name=arm)
        if not (is_declared and ledger.first(RUNG, name=rung)):
            raise lost_tail(folder, f"no line declares the trial {trial.parent}")
    if submitted and not ledger.first(RUN, sha256=submitted):
        raise lost_tail(folder, f"no line has the run that made {SUBMISSION}")
    if re.search(rb"^The archive `\w{64}` scores", report, re.MULTILINE) and not ledger.first(
        PUBLIC
    ):
        raise lost_tail(folder, f"{REPORT} tells of a look at the public banks, and no line does")
    spent = re.search(rb"^([\d,]+) steps were spent\. The evaluator", report, re.MULTILINE)
    if spent and int(spent[1].replace(b",", b"")) > sum(run["steps"] for run in ledger.find(RUN)):
        raise lost_tail(folder, f"{REPORT} counts more steps than its lines do")
    return ledger


def submitted_digest(folder: Path) -> str | None:
    """The SHA-256 of the submission, if there is one and a trial of this study made it."""
    if not (file := folder / SUBMISSION).is_file():
        return None
    data = file.read_bytes()
    is_own = any(entry.read_bytes() == data for entry in _trial_files(folder, ENTRY_FILE))
    return hashlib.sha256(data).hexdigest() if is_own else None


def _trial_files(folder: Path, name: str) -> list[Path]:
    return sorted(
        file for rung in (FORK, *RUNGS) for file in folder.glob(f"{rung}/*/[0-9]*/{name}")
    )
