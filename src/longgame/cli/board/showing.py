"""Competitions, boards and submissions, as text or as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from pydantic_core import to_jsonable_python

from longgame.board.models import Board, Competition, Result, Row, Submission
from longgame.board.terms import spell_time
from longgame.cli import terminal
from longgame.cli.results import with_interval
from longgame.core.intervals import Estimate
from longgame.core.text import printable

if TYPE_CHECKING:
    from longgame.board.organiser import Entrant, Waiting
    from longgame.board.verifying import BoardCheck

HASH_SHOWN = 12
PHASES = {
    "upcoming": "not open yet",
    "open": "open",
    "ended": "ended, until the organiser closes it",
    "closing": "closed, and being scored on the secret banks",
    "final": "final",
}


def either(result: object, text: str, as_json: bool) -> None:
    if as_json:
        terminal.print_json(to_jsonable_python(result))
    else:
        terminal.print_text(text)


def competition(shown: Competition, as_json: bool) -> None:
    either(shown, _terms(shown), as_json)


def opened(made: Competition, as_json: bool) -> None:
    steps = (
        "Publish the commitment somewhere that you cannot change it. The secret banks and the salt "
        "are in the database alone, so back it up.\n"
        f"Next: longgame board issue {made.id} NAME, and longgame serve."
    )
    either(made, f"{_terms(made)}\n\n{steps}", as_json)


def competitions(shown: Sequence[Competition], as_json: bool) -> None:
    text = "\n\n".join(map(_terms, shown)) or "There are none. `longgame board open` opens one."
    either({"competitions": shown}, text, as_json)


def tokens(issued: dict[str, str], as_json: bool) -> None:
    lines = [f"{token}  {name}" for name, token in issued.items()]
    either({"tokens": issued}, "\n".join(lines), as_json)


def listing(key: str, items: "Sequence[Entrant | Waiting]", empty: str, as_json: bool) -> None:
    if as_json or not items:
        either({key: items}, empty, as_json)
    else:
        rows = [[_cell(value) for value in asdict(item).values()] for item in items]
        _print_table(list(asdict(items[0])), rows, left=("name", "entrant", "fault"))


def submission(shown: Submission, as_json: bool) -> None:
    either(shown, _submission(shown), as_json)


def submissions(shown: Sequence[Submission], as_json: bool) -> None:
    text = "\n\n".join(map(_submission, shown)) or "You have sent no entry."
    either({"submissions": shown}, text, as_json)


def board(shown: Board, as_json: bool) -> None:
    either(shown, f"{_terms(shown.competition)}\n", as_json)
    if as_json:
        return
    if not shown.rows:
        terminal.print_text("No entry is ranked.")
        return
    middle = "public" if shown.stage == "final" else "by bank"
    headings = ["rank", "entrant", "mean XP", middle, "sent (UTC)", "SHA-256"]
    _print_table(headings, [_cells(row) for row in shown.rows], left=("entrant",))
    marks = ", ".join(f"{name.replace('_', ' ')} {xp:g}" for name, xp in shown.marks.items())
    terminal.print_text(
        f"\nOn the {'secret' if shown.stage == 'final' else 'public'} banks, with 95% intervals. "
        f"Marks: {marks}.\n= cannot be told apart from the leader."
    )


def checks(made: "Sequence[BoardCheck]", as_json: bool) -> None:
    lines = [f"{check.status.upper()}  {check.id:<10}  {check.detail}" for check in made]
    either({"checks": made}, "\n".join(lines), as_json)


def _terms(shown: Competition) -> str:
    end = min(shown.closes_at, shown.closed_at or shown.closes_at)
    due = spell_time(shown.closes_at)
    facts = {
        "Prize": shown.prize,
        "Phase": PHASES[shown.phase],
        "Window": f"{spell_time(shown.opens_at)} to {spell_time(end)}",
        "Closed early": f"it was due to close at {due}" if end < shown.closes_at else "",
        "Entries": f"{shown.entries:,}, of which waiting: {shown.waiting:,}",
        "Public banks": f"{','.join(shown.public_banks)}, of {shown.worlds:,} worlds each",
        "Evaluator": f"{shown.evaluator}, rules version {shown.rules_version}",
        "Commitment": shown.commitment,
    }
    if shown.reveal:
        facts |= {"Secret banks": ",".join(shown.reveal.seeds), "Salt": shown.reveal.salt}
    return f"{shown.id}: {shown.title}\n{_facts(facts)}"


def _submission(shown: Submission) -> str:
    return _facts(
        {
            "Submission": shown.id,
            "SHA-256": shown.sha256,
            "Sent": f"{spell_time(shown.submitted_at)}, by {shown.entrant}",
            "Public banks": _result(shown),
            "Secret banks": _result(shown.final) if shown.final else "",
        }
    )


def _result(result: Result) -> str:
    if score := result.score:
        return f"scored {score.mean_xp:.1f} XP (95%: {score.low:.1f} to {score.high:.1f})"
    return f"{result.status}. {result.reason}" if result.reason else result.status


def _facts(facts: dict[str, str]) -> str:
    return "\n".join(f"{label:<14}{value}" for label, value in facts.items() if value)


def _cells(row: Row) -> list[str]:
    means = row.per_seed.values() if row.public_xp is None else [row.public_xp]
    return [
        f"{'=' if row.tied_with_leader else ''}{row.rank}",
        row.entrant,
        with_interval(Estimate(row.mean_xp, row.low, row.high), digits=1),
        " ".join(f"{mean:.1f}" for mean in means),
        f"{row.submitted_at:%m-%d %H:%M}",
        row.sha256[:HASH_SHOWN],
    ]


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


def _print_table(headings: list[str], rows: list[list[str]], left: Sequence[str]) -> None:
    table = terminal.plain_table(*headings)
    for column in table.columns:
        column.justify = "left" if column.header in left else "right"
        column.no_wrap = column.header not in left
    for row in rows:
        table.add_row(*map(printable, row))
    terminal.console().print(table)
