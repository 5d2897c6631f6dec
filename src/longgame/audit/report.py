"""`audit_report.md`, and the files beside it. Whatever came from a game or server stays text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from longgame.audit.results import Audit, Check
from longgame.core.files import write_atomically
from longgame.core.text import printable

REPORT, DATA = "audit_report.md", "audit.json"
FORMAT_VERSION = 1
# What could begin a tag, link, table cell or style. GitHub also links bare addresses.
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~$@]|:(?=//)|(?<=www)\.|(?<!\w)_|_(?!\w)|^[#+=-]")


def write_report(audit: Audit, folder: Path) -> Path:
    for check in audit.checks:
        for name, content in check.episodes.items():
            write_atomically(folder / "episodes" / name, content)
    data = {"format_version": FORMAT_VERSION, **audit.to_json()}
    write_atomically(folder / DATA, f"{json.dumps(data)}\n".encode())
    write_atomically(folder / REPORT, "\n".join(_lines(audit)).encode())
    return folder / REPORT


def status_of(check: Check, audit: Audit) -> str:
    is_accepted = check.id in audit.allowed and check.status in ("fail", "error")
    return f"{check.status} (allowed)" if is_accepted else check.status


def _lines(audit: Audit) -> Iterator[str]:
    yield from (f"# Audit of {_text(audit.target)}", "")
    yield f"**Failed.** {_text(audit.problem)}" if audit.problem else "**Passed.**"
    yield from ("", _text(audit.effort), "")
    yield from _table(
        [
            {"check": check.id, "status": status_of(check, audit), "in brief": check.evidence[0]}
            for check in audit.checks
        ]
    )
    for check in sorted(audit.checks, key=lambda check: check.status not in ("fail", "error")):
        tables = {name: rows for name, rows in check.measured.items() if _is_table(rows)}
        figures = [f"{k} = {_cell(v)}" for k, v in check.measured.items() if k not in tables]
        if len(check.evidence) == 1 and not tables and check.status in ("pass", "skip"):
            continue
        yield from (f"## {_text(check.id)}: {status_of(check, audit)}", "")
        yield from (*(f"- {_text(line)}" for line in check.evidence), "")
        if figures:
            yield from (f"Measured: {_text(', '.join(figures))}.", "")
        if check.remediation:
            yield from (f"**To mend it:** {_text(check.remediation)}", "")
        if check.episodes:
            links = ", ".join(f"[{_text(name)}](episodes/{name})" for name in check.episodes)
            yield from (f"Episodes: {links}", "")
        for rows in tables.values():
            yield from _table(rows)


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _table(rows: Sequence[Mapping[str, object]]) -> Iterator[str]:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    yield f"| {' | '.join(_text(str(column).replace('_', ' ')) for column in columns)} |"
    yield "|---" * len(columns) + "|"
    for row in rows:
        yield f"| {' | '.join(_text(_cell(row.get(column)), is_cell=True) for column in columns)} |"
    yield ""


def _cell(value: object) -> str:
    return "" if value is None else f"{value:z.3f}" if isinstance(value, float) else str(value)


def _text(text: str, *, is_cell: bool = False) -> str:
    """One line that Markdown shows as it is."""
    line = printable(" ".join(text.split()))
    # In a cell, no character starts a heading or a list.
    escaped = _ACTIVE.sub(r"\\\g<0>", " " * is_cell + line)
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", escaped).strip()
