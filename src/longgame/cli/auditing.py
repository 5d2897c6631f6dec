"""`longgame audit`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from longgame.cli.options import AsJson, Ray, decimal

if TYPE_CHECKING:
    from longgame.audit.results import Audit

COLOURS = {
    "pass": "green",
    "fail": "bold red",
    "error": "bold red",
    "warn": "bold yellow",
    "skip": "dim",
}
MOST_FAULTS_SHOWN = 3


def _flag(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


def audit(
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET", help="A game, a URL, py:MODULE:OBJECT, gym:ID or textarena:ID."
        ),
    ],
    out: Annotated[str, _flag("DIR", "Where the report goes.")] = "audit",
    allow: Annotated[list[str] | None, _flag("CHECK", "Accept a known failure.")] = None,
    seed: Annotated[str | None, _flag("N", "Which seeds are used. By default 0.")] = None,
    steps: Annotated[int | None, _flag("N", "The budget of steps.")] = None,
    seconds: Annotated[
        float | None,
        typer.Option(
            metavar="S", parser=decimal, help="The budget of time: 60, or 600 for a game."
        ),
    ] = None,
    task: Annotated[list[str] | None, _flag("T", "By default, every task.")] = None,
    seat: Annotated[str | None, _flag("NAME", "By default, each of a game's seats.")] = None,
    option: Annotated[
        list[str] | None, _flag("KEY=VALUE", "An option of the game or the class.")
    ] = None,
    agent: Annotated[str | None, _flag("SPEC", "Game: audit a trained agent instead.")] = None,
    before: Annotated[str | None, _flag("SPEC", "Game: that agent before its training.")] = None,
    episodes: Annotated[int | None, _flag("N", "The most seeds in a comparison.")] = None,
    workers: Annotated[int | None, _flag("N", "Game: by default, one for each core.")] = None,
    ray: Ray = None,
    connections: Annotated[int | None, _flag("N", "Outside: the most sessions.")] = None,
    header: Annotated[list[str] | None, _flag("'NAME: VALUE'", "Server: a header.")] = None,
    reset: Annotated[list[str] | None, _flag("KEY=VALUE", "Outside: an argument of reset.")] = None,
    example: Annotated[list[str] | None, _flag("JSON", "An example action.")] = None,
    reference: Annotated[str | None, _flag("py:...", "Outside: an honest policy.")] = None,
    success: Annotated[str | None, _flag("py:...", "Outside: a test of success.")] = None,
    model: Annotated[str | None, _flag("llm:MODEL@URL", "Attacks in rounds.")] = None,
    as_json: AsJson = False,
) -> None:
    """Attack a reward, and write audit_report.md. Exit status 1 on any failure."""
    from longgame import audit as auditing
    from longgame.audit.results import Audit
    from longgame.cli import arguments, terminal
    from longgame.cli.results import shown_if_unsaved
    from longgame.core import LonggameError
    from longgame.core.workers import usable_cores
    from longgame.envs import is_external

    settings: dict[str, Any] = {
        "seed": seed,
        "steps": steps,
        "seconds": seconds,
        "tasks": None if "all" in (task or []) else task,
        "seat": seat,
        "agent": agent,
        "before": before,
        "episodes": episodes,
        "workers": workers,
        "ray": ray,
        "connections": connections,
        "headers": header and arguments.headers(header),
        "reset": reset and arguments.json_values("reset argument", reset),
        "examples": example and [arguments.json_example(text) for text in example],
        "reference": reference,
        "success": success,
        "model": model,
    }
    # A game reads its options from text, and an environment's constructor cannot.
    read = arguments.json_values if is_external(target) else arguments.key_values
    settings["options"] = option and read("option", option)
    if workers is None and not is_external(target):
        settings["workers"] = usable_cores()
    given = {name: value for name, value in settings.items() if value is not None}
    with (
        shown_if_unsaved(Audit, lambda unsaved: _show(unsaved, None, as_json)),
        terminal.output_kept_clean(as_json),
        terminal.progress_bar("Auditing") as progress,
    ):
        result = auditing.audit(target, out, allow=allow or (), progress=progress, **given)
    _show(result, out, as_json)
    if result.problem:
        raise LonggameError(result.problem)


def _show(result: "Audit", out: str | None, as_json: bool) -> None:
    from pathlib import Path

    from rich import box
    from rich.table import Table
    from rich.text import Text

    from longgame.audit.catalogue import NEEDS_GAME
    from longgame.audit.report import REPORT, caveat, status_of
    from longgame.cli.terminal import console, print_json
    from longgame.core.text import printable

    if as_json:
        print_json(result.to_json())
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("check", no_wrap=True)
    table.add_column("status")
    table.add_column("in brief", overflow="fold")
    for check in (check for check in result.checks if check.evidence[0] != NEEDS_GAME):
        status = Text(status_of(check, result), COLOURS[check.status])
        table.add_row(check.id, status, Text(printable(check.evidence[0])))
    screen = console()
    screen.print(printable(f"Audit of {result.target}"), style="bold")
    screen.print(table)
    for check in (check for check in result.checks if check.status in ("fail", "error", "warn")):
        more = len(check.evidence) - MOST_FAULTS_SHOWN
        lines = [*check.evidence[:MOST_FAULTS_SHOWN], *[f"and {more} more."] * (more > 0)]
        lines += [f"To mend it: {check.remediation}"] if check.remediation else []
        lines += [f"See {Path(out, 'episodes', name)}" for name in list(check.episodes)[:1] if out]
        screen.print(f"\n{check.id}", style=COLOURS[check.status])
        screen.print(printable("\n".join(f"  {line}" for line in lines)), soft_wrap=True)
    if summary := f"{caveat(result)} {result.reach}".strip():
        screen.print(printable(f"\n{summary}"), soft_wrap=True)
    if out is not None:
        screen.print(printable(f"\nThe report is {Path(out, REPORT)}"), soft_wrap=True)
