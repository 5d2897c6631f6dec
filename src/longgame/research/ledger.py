"""The ledger: all that a study has declared, measured and decided. Lines are only ever added."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from longgame.core import LonggameError
from longgame.core.files import read_within, write_atomically
from longgame.core.text import as_saved

FORMAT_VERSION = 1
LEDGER, HEAD = "ledger.jsonl", "ledger.head"
MAX_LEDGER_BYTES = 64 << 20
OPENING, ARM, RUNG, RUN, VERDICT = "opening", "arm", "rung", "run", "verdict"
ARCHIVE, PUBLIC, EVALUATOR = "archive", "public", "evaluator"

LedgerEntry = dict[str, Any]


class ResearchError(LonggameError):
    """A study that cannot be read, or cannot honestly go on."""


def is_study(folder: Path | str) -> bool:
    """One whose ledger is gone is still a study, and is refused as one."""
    return any(Path(folder, name).exists() for name in (LEDGER, HEAD, "smoke/baseline/0/run.json"))


def score_of(run: LedgerEntry, end: str = "mean") -> float:
    """XP less its luck. A line without that has the raw XP, which estimates the same number."""
    return float(run["xp_adjusted" if "xp_adjusted" in run else "xp"][end])


def lost_tail(folder: Path, evidence: str) -> ResearchError:
    path = folder / LEDGER
    return ResearchError(
        f"{path} {'has lost its last lines' if path.exists() else 'is missing'}: {evidence}. "
        "Restore it from a copy, or name a new folder."
    )


class Ledger:
    """Each line ends in a digest of itself and of all before it, so that an edit shows.

    The head names the last line, so that a lost tail shows too. It is written after the ledger and
    read before it, so neither a crash nor a running study can put it ahead.
    """

    def __init__(self, folder: Path) -> None:
        self.path, self._head = folder / LEDGER, folder / HEAD
        self._sealed, digest = self._read_head()
        self.entries: list[LedgerEntry] = []
        data = (
            read_within(self.path, MAX_LEDGER_BYTES, ResearchError) if self.path.exists() else b""
        )
        self._text = as_saved(data, self.path, ResearchError)
        for number, line in enumerate(self._text.split("\n"), 1):
            if line.strip():
                self.entries.append(self._read(number, line))
        if self._sealed > len(self.entries):
            raise lost_tail(folder, f"{HEAD} counts {self._sealed}, and it has {len(self.entries)}")
        if self._sealed and self.entries[self._sealed - 1]["digest"] != digest:
            raise lost_tail(folder, f"its line {self._sealed} is not the one that {HEAD} names")

    def find(self, kind: str, **fields: object) -> Iterator[LedgerEntry]:
        wanted = {"kind": kind, **fields}.items()
        return (each for each in self.entries if all(each.get(k) == v for k, v in wanted))

    def first(self, kind: str, **fields: object) -> LedgerEntry | None:
        return next(self.find(kind, **fields), None)

    def add(self, kind: str, fields: Mapping[str, object]) -> LedgerEntry:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        entry: LedgerEntry = json.loads(json.dumps({"kind": kind, "time": time, **fields}))
        entry["digest"] = self._digest(entry)
        # The whole file is replaced by a longer one, so that no kill can leave half a line.
        text = "".join(f"{part}\n" for part in (self._text.rstrip(), json.dumps(entry)) if part)
        # Kept first, so that a result which cannot be written can still be shown.
        self._text = text
        self.entries.append(entry)
        write_atomically(self.path, text.encode())
        self.seal()
        return entry

    def seal(self) -> None:
        """Bring the head up to the last line."""
        if self._sealed < len(self.entries):
            head = {"lines": len(self.entries), "digest": self.entries[-1]["digest"]}
            write_atomically(self._head, f"{json.dumps(head)}\n".encode())
            self._sealed = len(self.entries)

    def _read_head(self) -> tuple[int, str]:
        if not self._head.exists():
            return 0, ""
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            head = json.loads(read_within(self._head, MAX_LEDGER_BYTES, ResearchError))
            if isinstance(head["lines"], int) and head["lines"] > 0:
                return head["lines"], head["digest"]
        raise ResearchError(f"{self._head} is damaged. Restore it from a copy, or delete it.")

    def _digest(self, entry: LedgerEntry) -> str:
        before = self.entries[-1]["digest"] if self.entries else ""
        text = json.dumps([before, entry | {"digest": None}], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def _read(self, number: int, line: str) -> LedgerEntry:
        try:
            entry: LedgerEntry = dict(json.loads(line))
            if not self.entries and entry["format_version"] > FORMAT_VERSION:
                raise ResearchError(
                    f"{self.path} has format version {entry['format_version']}, from a later "
                    "Longgame. Upgrade to open it."
                )
            if entry["digest"] == self._digest(entry):
                return entry
        except (ValueError, TypeError, KeyError, RecursionError):
            pass
        raise ResearchError(
            f"{self.path}, line {number}: This line was changed or cut short, or one before it "
            "was removed."
        )
