"""A study's folder and ledger, held to its plan."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from longgame import entries
from longgame.core import UsageError
from longgame.entries import ENTRY, PUBLIC_BANKS
from longgame.research.evaluator import evaluator_version, require_same_scores
from longgame.research.integrity import SUBMISSION, submitted_digest, whole_ledger
from longgame.research.ledger import (
    ARCHIVE,
    ARM,
    EVALUATOR,
    FORMAT_VERSION,
    OPENING,
    PUBLIC,
    RUN,
    RUNG,
    VERDICT,
    LedgerEntry,
    ResearchError,
    is_study,
)
from longgame.research.plan import BASELINE, StudyPlan, read_plan
from longgame.research.report import require_room
from longgame.research.rungs import new_verdicts
from longgame.research.trials import Trial
from longgame.train.folder import locked

Listener = Callable[[LedgerEntry], None]

_log = logging.getLogger(__name__)


@contextmanager
def opened(source: Path | str, folder: Path, listener: Listener | None) -> Iterator["Study"]:
    plan = read_plan(source)
    if not is_study(folder) and (folder.is_file() or any(folder.glob("[!.]*"))):
        raise UsageError(f"{folder} is not a study, and not empty. Name a new folder.")
    require_room(folder)
    ENTRY.require_replaceable(folder / SUBMISSION)
    with locked(folder, "running a study"):
        yield Study(source, plan, folder, listener)


class Study:
    def __init__(
        self, source: Path | str, plan: StudyPlan, folder: Path, listener: Listener | None
    ) -> None:
        self.folder, self.ledger = folder.resolve(), whole_ledger(folder)
        self.ledger.seal()
        self._source, self._listener, self._complaint = source, listener, ""
        self._evaluator = evaluator_version()
        version = {"evaluator": self._evaluator}
        if not self.ledger.entries:
            self._add(
                OPENING, {"format_version": FORMAT_VERSION, **version, "seed": str(plan.terms.seed)}
            )
        if not any(self.ledger.first(kind, **version) for kind in (OPENING, EVALUATOR)):
            self._add(EVALUATOR, {**version, "rescored": require_same_scores(self.ledger)})
        self.plan = self._admitted(plan)
        self._judge()

    @property
    def spent(self) -> int:
        return sum(run["steps"] for run in self.ledger.find(RUN))

    def reread_plan(self) -> None:
        """A plan that is half edited is passed over, since hours of training may be under way."""
        try:
            self.plan, self._complaint = self._admitted(read_plan(self._source)), ""
        except UsageError as error:
            if str(error) != self._complaint:
                _log.warning("The plan's changes are not taken. %s", error)
            self._complaint = str(error)
        self._judge()

    def begin(self, trial: Trial) -> None:
        """A rung's terms are fixed by its first trial."""
        if not self.ledger.first(RUNG, name=trial.rung):
            terms = self.plan.terms.rung(trial.rung).model_dump()
            self._add(RUNG, {"name": trial.rung, "definition": terms})

    def record(self, run: Mapping[str, Any]) -> LedgerEntry:
        if run.get("evaluator", self._evaluator) != self._evaluator:
            raise ResearchError(
                f"A runner's evaluator is '{run['evaluator']}', and not '{self._evaluator}'. "
                "Give every machine the same Longgame, and run the study again."
            )
        entry = self._add(RUN, run)
        self._judge()
        return entry

    def submit(self, run: LedgerEntry, ray: str | None) -> None:
        """The archive is named in the ledger before the look, so no look can change the choice."""
        file = self.folder / SUBMISSION
        if not (chosen := self.ledger.first(ARCHIVE)):
            ENTRY.write(file, (self.folder / run["file"]).read_bytes())
        if entries.check(file).sha256 != (chosen or run)["sha256"]:
            raise ResearchError(f"{file} is not the archive that was scored.")
        if not chosen:
            self._add(ARCHIVE, {"file": SUBMISSION, "sha256": run["sha256"], "of": run["file"]})
        score = entries.score(file, PUBLIC_BANKS, self.plan.terms.submit.worlds, ray=ray)
        self._add(PUBLIC, asdict(score))

    def _admitted(self, plan: StudyPlan) -> StudyPlan:
        """Refuse a plan that changes what has been measured, and declare its new arms."""
        if str(plan.terms.seed) != self.ledger.entries[0]["seed"]:
            raise UsageError(f"{self.folder} holds a study with another seed. Name a new folder.")
        for rung in self.ledger.find(RUNG):
            _require_same(rung, plan.terms.rung(rung["name"]).model_dump(), "Name a new folder.")
        for arm in self.ledger.find(ARM):
            if arm["name"] in plan.arms:
                remedy = "Name a new folder." if arm["name"] == BASELINE else "Give it a new name."
                _require_same(arm, plan.arms[arm["name"]].definition, remedy)
        for name, new in plan.arms.items():
            if self.ledger.first(ARM, name=name):
                continue
            if self.ledger.first(ARCHIVE) or submitted_digest(self.folder):
                raise UsageError(
                    f"This study has had its look at the public banks, so {name} comes too late. "
                    "Name a new folder."
                )
            self._add(
                ARM, {"name": name, "hypothesis": new.hypothesis, "definition": new.definition}
            )
        return plan

    def _judge(self) -> None:
        for verdict in [*new_verdicts(self.plan, self.ledger)]:
            self._add(VERDICT, verdict)

    def _add(self, kind: str, fields: Mapping[str, object]) -> LedgerEntry:
        entry = self.ledger.add(kind, fields)
        if self._listener:
            self._listener(entry)
        return entry


def _require_same(declared: LedgerEntry, now: Mapping[str, object], remedy: str) -> None:
    before = declared["definition"]
    for key in {**before, **now}:
        if before.get(key) != now.get(key):
            was, has = (repr(each[key]) if key in each else "the default" for each in (before, now))
            raise UsageError(
                f"In {declared['name']}, {key} was {was} when the ledger took it, and is now "
                f"{has}. {remedy}"
            )
