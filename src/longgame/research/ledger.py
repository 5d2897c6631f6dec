"""The ledger: all that a study has declared, measured and decided. Lines are only ever added."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from longgame.core import LonggameError
from longgame.core.files import read_within, write_atomically
from longgame.core.text import as_saved

FORMAT_VERSION = 1
LEDGER = "ledger.jsonl"
MAX_LEDGER_BYTES = 64 << 20
OPENING, ARM, RUNG, RUN, VERDICT = "opening", "arm", "rung", "run", "verdict"
ARCHIVE, PUBLIC = "archive", "public"

Entry = dict[str, Any]


class ResearchError(LonggameError):
    """A study that cannot be read, or cannot honestly go on."""


def is_study(folder: Path | str) -> bool:
    return Path(folder, LEDGER).exists()


class Ledger:
    """Each line ends in a digest of itself and of all before it, so that an edit shows."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / LEDGER
        self.entries: list[Entry] = []
        data = read_within(self.path, MAX_LEDGER_BYTES, ResearchError) if is_study(folder) else b""
        self._text = as_saved(data)
        for number, line in enumerate(self._text.split("\n"), 1):
            if line.strip():
                self.entries.append(self._read(number, line))

    def find(self, kind: str, **fields: object) -> Iterator[Entry]:
        wanted = {"kind": kind, **fields}.items()
        return (each for each in self.entries if all(each.get(k) == v for k, v in wanted))

    def first(self, kind: str, **fields: object) -> Entry | None:
        return next(self.find(kind, **fields), None)

    def add(self, kind: str, fields: Mapping[str, object]) -> Entry:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        entry: Entry = json.loads(json.dumps({"kind": kind, "time": time, **fields}))
        entry["digest"] = self._digest(entry)
        # The whole file is replaced by a longer one, so that no kill can leave half a line.
        text = "".join(f"{part}\n" for part in (self._text.rstrip(), json.dumps(entry)) if part)
        write_atomically(self.path, text.encode())
        self._text = text
        self.entries.append(entry)
        return entry

    def _digest(self, entry: Entry) -> str:
        before = self.entries[-1]["digest"] if self.entries else ""
        text = json.dumps([before, entry | {"digest": None}], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def _read(self, number: int, line: str) -> Entry:
        try:
            entry: Entry = dict(json.loads(line))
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
            f"{self.path}, line {number}: This line was changed, or one before it was removed."
        )
