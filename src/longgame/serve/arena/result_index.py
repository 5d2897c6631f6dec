"""The records that the arena shows: those that ship with Longgame, and the operator's own."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from longgame import shipped
from longgame.audit.report import DATA
from longgame.core import LonggameError
from longgame.core.episode import Json
from longgame.core.errors import quote
from longgame.core.intervals import Estimate
from longgame.match.record import FORMAT
from longgame.serve.http_errors import RefusalError
from longgame.suite.results import Suite
from longgame.tournament import Tournament
from longgame.train.folder import DESCRIPTION, RunFolder

MOST_DEPTH = 3
MOST_BYTES = 8 * 2**20
MOST_HEADER_BYTES = 2**16
SHIPPED = "shipped"
_NOT_A_LADDERS = {"transfer", "evaluator"}
"""Keys of a run's comparison and of a study's result, which have rows too."""
_STORED = {kind.model_fields["format"].default: kind for kind in (Suite, Tournament)}

T = TypeVar("T")

_log = logging.getLogger(__name__)


class LadderRow(BaseModel):
    task: str
    seat: str
    agent: str
    oracle: bool
    episode_return: Estimate = Field(alias="return")
    objective: Estimate
    objective_vs_reference: Estimate
    illegal_rate: float
    override_rate: float
    truncation_rate: float = 0.0
    give_up_rate: float = 0.0
    lost: int = 0
    cut_off_rate: float = 0.0
    refusal_rate: float = 0.0


class LadderRecord(BaseModel):
    """What `longgame ladder --json` prints."""

    game: str
    rules_version: int
    options: Json
    opponents: dict[str, str]
    episodes: int
    seed: str
    rows: list[LadderRow] = Field(min_length=1)
    reference: str = "reference"
    objective: str = ""
    paired: bool = True


class CheckRecord(BaseModel):
    id: str
    status: str
    """One that the pages do not know is drawn as a warning."""
    allowed: bool
    measured: Json
    evidence: list[str] = Field(min_length=1)
    remediation: str | None
    episodes: list[str]

    @property
    def has_episode_for_each_line(self) -> bool:
        return len(self.episodes) == len(self.evidence)

    @property
    def tone(self) -> str:
        return {"fail": "bad", "error": "bad", "pass": "good", "skip": ""}.get(self.status, "warn")


class AuditRecord(BaseModel):
    format_version: Literal[1] = 1
    target: str
    effort: str
    reach: str = ""
    problem: str | None
    checks: list[CheckRecord]

    @property
    def game(self) -> str:
        """An agent's audit has the target `AGENT in GAME`."""
        return self.target.rpartition(" in ")[2]


class EpisodeHeader(BaseModel):
    """As much of a record's first line as says whose it is."""

    format: str
    game: str


@dataclass(frozen=True)
class IndexEntry(Generic[T]):
    id: str
    """Its place among the records. Pages name records by this alone, and never by a path."""
    path: Path
    content: T

    @property
    def is_shipped(self) -> bool:
        return self.id.startswith(f"{SHIPPED}/")

    @property
    def name(self) -> str:
        return self.id.split("/", 2 if self.is_shipped else 1)[-1].removesuffix(".json")

    @property
    def folder(self) -> str:
        """What `--out` was, for a file that has the same name in every folder."""
        return self.name.rpartition("/")[0] or self.name


class ResultIndex:
    """It looks afresh whenever it is asked, so a run shows as soon as it starts. That blocks."""

    def __init__(self, own: Path | None) -> None:
        self.own = own
        self._roots = {SHIPPED: shipped.FOLDER} | ({"own": own} if own else {})

    def runs(self, game: str) -> list[IndexEntry[Json]]:
        return [e for e in self._entries(dict, DESCRIPTION) if e.content.get("game") == game]

    def ladders(self, game: str) -> list[IndexEntry[LadderRecord]]:
        return [e for e in self._entries(LadderRecord, "*.json") if e.content.game == game]

    def audits(self, game: str) -> list[IndexEntry[AuditRecord]]:
        """The audit that bears the game's name comes first."""
        found = [e for e in self._entries(AuditRecord, DATA) if e.content.game == game]
        return sorted(found, key=lambda entry: entry.name != game)

    def suites(self) -> list[IndexEntry[Suite]]:
        return [e for e in self._entries(Suite, "*.json") if e.content.agents]

    def tournaments(self) -> list[IndexEntry[Tournament]]:
        """The operator's own come first."""
        return sorted(self._entries(Tournament, "*.json"), key=lambda entry: entry.is_shipped)

    def episodes(self, game: str) -> list[IndexEntry[EpisodeHeader]]:
        """The operator's own records, such as those that a ladder kept."""
        return [e for e in self._entries(EpisodeHeader, "*.jsonl") if e.content.game == game]

    def subjects(self) -> dict[str, set[str]]:
        """Every game or environment that has records, with the pages that show them."""
        found = defaultdict(set)
        for ladder in self._entries(LadderRecord, "*.json"):
            found[ladder.content.game].add("ladder")
        for audit in self._entries(AuditRecord, DATA):
            found[audit.content.game].add("audit")
        for episode in self._entries(EpisodeHeader, "*.jsonl"):
            found[episode.content.game].add("replay")
        for tournament in self.tournaments():
            found[tournament.content.game].add("replay")
        for run in self._entries(dict, DESCRIPTION):
            if isinstance(game := run.content.get("game"), str):
                found[game].add("training")
        return found

    def _entries(self, kind: type[T], pattern: str) -> Iterator[IndexEntry[T]]:
        for label, root in self._roots.items():
            if kind is EpisodeHeader and label == SHIPPED:
                continue
            for depth in range(MOST_DEPTH + 1):
                for file in sorted(root.glob("*/" * depth + pattern)):
                    if isinstance(content := _read(file), kind):
                        path = file.parent if file.name in (DESCRIPTION, DATA) else file
                        place = path.relative_to(root).as_posix() if path != root else root.name
                        yield IndexEntry(f"{label}/{place}", path, content)


def _read(file: Path) -> object:
    try:
        facts = file.stat()
    except OSError:
        return None
    # A file that is read while it is still empty may be written within the same tick of the clock.
    stamp = facts.st_mtime_ns, facts.st_size
    if file.suffix == ".jsonl":
        return _parse_header(file, stamp) if file.is_file() else None
    return _parse(file, stamp) if facts.st_size <= MOST_BYTES else None


@lru_cache(2**15)
def _parse_header(file: Path, stamp: tuple[int, int]) -> EpisodeHeader | None:
    try:
        with file.open("rb") as lines:
            header = EpisodeHeader.model_validate(json.loads(lines.readline(MOST_HEADER_BYTES)))
    except (OSError, ValueError, RecursionError):
        return None
    return header if header.format == FORMAT else None


@lru_cache(1024)
def _parse(file: Path, stamp: tuple[int, int]) -> object:
    """A record, or None for any other file. One that is damaged is logged once, and left out."""
    try:
        if file.name == DESCRIPTION:
            return RunFolder(file.parent).description()
        data: Any = json.loads(file.read_bytes())
        if file.name == DATA:
            return AuditRecord.model_validate(data)
        if isinstance(data, dict) and (kind := _STORED.get(str(data.get("format")))):
            return kind.read(file)
        is_ladder = isinstance(data, dict) and "rows" in data and not _NOT_A_LADDERS & data.keys()
        return LadderRecord.model_validate(data) if is_ladder else None
    except (OSError, ValueError, RecursionError, LonggameError) as error:
        _log.warning("The arena leaves out %s: %s", file, str(error).partition("\n")[0])
        return None


def choose(entries: list[IndexEntry[T]], wanted: str | None) -> IndexEntry[T] | None:
    """The entry that is asked for, or else the first."""
    found = next((entry for entry in entries if wanted in (None, entry.id)), None)
    if found is None and wanted is not None:
        raise RefusalError(404, f"There is no record {quote(wanted)}. It may have been moved.")
    return found
