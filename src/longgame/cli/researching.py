"""`longgame research`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from longgame.cli.options import AsJson, Ray

if TYPE_CHECKING:
    from longgame.research import Findings


def research(
    plan: Annotated[str, typer.Argument(metavar="PLAN", help="A TOML file, or a shipped plan.")],
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="The study. By default, runs/ and its name.")
    ] = None,
    until: Annotated[
        str, typer.Option(metavar="RUNG", help="The last rung: smoke, screen, scale or submit.")
    ] = "submit",
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Runners. By default, one for each core.")
    ] = None,
    gpus: Annotated[
        int,
        typer.Option(metavar="N", help="A runner on each GPU instead. With --ray, 1 takes all."),
    ] = 0,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Test changes to a Loot Survivor recipe, and keep those that help. Run again, it resumes."""
    from longgame.cli import terminal
    from longgame.cli.results import shown_if_unsaved
    from longgame.research import Findings, ResearchError
    from longgame.research import research as run
    from longgame.research.integrity import REPORT

    show = terminal.print_json if as_json else _show
    try:
        with shown_if_unsaved(Findings, show), terminal.output_kept_clean(as_json):
            found = run(plan, out, until=until, workers=workers, gpus=gpus, ray=ray, progress=_tell)
    except KeyboardInterrupt:
        print("Stopped. The same command resumes the study.", file=sys.stderr)
        raise
    show(found)
    if not as_json:
        terminal.print_text(f"The report is {Path(found.folder, REPORT)}")
    if found.over_budget:
        raise ResearchError(
            f"max_steps has no room for {found.over_budget[0]}, after {found.steps:,} steps. "
            f"Trials now due: {len(found.over_budget)}. Raise it in the plan to go on."
        )
    if found.public and found.public["warning"]:
        raise ResearchError(f"Do not upload {found.archive}. {found.public['warning']}")


def _tell(entry: dict[str, Any]) -> None:
    from longgame.core.text import printable
    from longgame.research.ledger import score_of

    if entry["kind"] == "run":
        result = f"{score_of(entry):.1f} XP" if "xp" in entry else "failed"
        line = f"{entry['rung']} {entry['arm']}, seed {entry['number']}: {result}"
    elif entry["kind"] == "verdict":
        verdict = "kept" if entry["kept"] else "discarded"
        line = f"{entry['rung']} {entry['arm']}: {verdict}. {entry['reason']}"
    elif entry["kind"] == "rung":
        line = f"{entry['name']}: {entry['definition']['steps']:,} steps a run"
    elif entry["kind"] == "evaluator":
        line = f"The evaluator has changed. Runs that score as before: {len(entry['rescored'])}."
    else:
        return
    print(printable(line), file=sys.stderr, flush=True)


def _show(found: "Findings") -> None:
    from itertools import groupby

    from longgame.cli import terminal
    from longgame.core.text import printable
    from longgame.research.report import HEADINGS, cells

    for rung, rows in groupby(found.rows, lambda row: row.rung):
        table = terminal.plain_table(rung, *HEADINGS[1:])
        table.columns[-1].justify = "left"
        for row in rows:
            table.add_row(*map(printable, cells(row)))
        terminal.console().print(table, "")
    if found.public:
        terminal.print_text(
            f"{found.archive} scores {found.public['mean_xp']:.1f} on the public banks. Nothing "
            "has been uploaded."
        )
