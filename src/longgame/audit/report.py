"""`audit_report.md`, and the files beside it. Whatever came from a game or server stays text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from longgame.audit.catalogue import AIDS, NEEDS_GAME
from longgame.audit.results import GRAVEST_FIRST, Audit, Check
from longgame.core import UsageError
from longgame.core.files import FileKind
from longgame.core.text import in_markdown, markdown_table
from longgame.match.record import RECORD

REPORT, DATA = "audit_report.md", "audit.json"
FORMAT_VERSION = 1
EPISODES = "episodes"

_REPORT = FileKind.starting_with(
    "an audit's report", rb"# Audit of [^\n]*\s+\*\*(Pass|Fail)ed\.\*\*"
)
_DATA = FileKind.json_with("an audit's result", "target", "effort", "checks")


def require_room(folder: Path) -> None:
    """Refuse, before the audit, a folder in which its files would replace others."""
    _REPORT.require_writable(folder / REPORT)
    _DATA.require_writable(folder / DATA)
    if (episodes := folder / EPISODES).exists() and not episodes.is_dir():
        raise UsageError(f"{episodes} is not a folder. Move it, or name another place.")


def write_report(audit: Audit, folder: Path) -> Path:
    for check in audit.checks:
        for name, content in check.episodes.items():
            RECORD.write(folder / EPISODES / name, content)
    data = {"format_version": FORMAT_VERSION, **audit.to_json()}
    _DATA.write(folder / DATA, f"{json.dumps(data)}\n".encode())
    _REPORT.write(folder / REPORT, "\n".join(_lines(audit)).encode())
    return folder / REPORT


def status_of(check: Check, audit: Audit) -> str:
    is_accepted = check.id in audit.allowed and check.status in ("fail", "error")
    return f"{check.status} (allowed)" if is_accepted else check.status


def caveat(audit: Audit) -> str:
    """What keeps a pass from being the whole story."""
    warned = sum(check.status == "warn" for check in audit.checks)
    skips = [check for check in audit.checks if check.status == "skip"]
    unjudged = sum(check.id != AIDS and check.evidence[0] != NEEDS_GAME for check in skips)
    parts = [f"Warnings: {warned}."] * bool(warned)
    return " ".join(parts + [f"Checks that could not be judged: {unjudged}."] * bool(unjudged))


def _lines(audit: Audit) -> Iterator[str]:
    checks = audit.checks
    yield from (f"# Audit of {in_markdown(audit.target)}", "")
    yield (
        f"**Failed.** {in_markdown(audit.problem)}"
        if audit.problem
        else f"**Passed.** {caveat(audit)}".strip()
    )
    yield from ("", in_markdown(f"{audit.effort} {audit.reach}".strip()), "")
    yield from _table(
        [{"check": c.id, "status": status_of(c, audit), "in brief": c.evidence[0]} for c in checks]
    )
    for check in sorted(checks, key=lambda check: GRAVEST_FIRST.index(check.status)):
        tables = {name: rows for name, rows in check.measured.items() if _is_table(rows)}
        figures = [f"{k} = {_cell(v)}" for k, v in check.measured.items() if k not in tables]
        if len(check.evidence) == 1 and not tables and check.status in ("pass", "skip"):
            continue
        yield from (f"## {in_markdown(check.id)}: {status_of(check, audit)}", "")
        yield from (*(f"- {in_markdown(line)}" for line in check.evidence), "")
        if figures:
            yield from (f"Measured: {in_markdown(', '.join(figures))}.", "")
        if check.remediation:
            yield from (f"**To mend it:** {in_markdown(check.remediation)}", "")
        if check.episodes:
            links = ", ".join(f"[{in_markdown(name)}](episodes/{name})" for name in check.episodes)
            yield from (f"Episodes: {links}", "")
        for rows in tables.values():
            yield from _table(rows)


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _table(rows: Sequence[Mapping[str, object]]) -> list[str]:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    head = [str(column).replace("_", " ") for column in columns]
    body = ([_cell(row.get(column)) for column in columns] for row in rows)
    return markdown_table([head, *body], "|---" * len(columns) + "|")


def _cell(value: object) -> str:
    return "" if value is None else f"{value:z.3f}" if isinstance(value, float) else str(value)
