"""`longgame entry`."""

from typing import TYPE_CHECKING, Annotated

import typer

from longgame.cli.options import AsJson, Ray, Threads

if TYPE_CHECKING:
    from longgame.entries import Entry, Score

app = typer.Typer(
    help="Pack, check, score and hand off Loot Survivor competition entries.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Archive = Annotated[str, typer.Argument(metavar="FILE", help="An archive, or `champion`.")]
AnySource = Annotated[
    str,
    typer.Argument(metavar="FILE", help="An archive, a checkpoint, a run folder or `champion`."),
]


@app.command()
def pack(
    source: AnySource,
    out: Annotated[str, typer.Option(metavar="FILE", help="The archive.")] = "submission.zip",
    as_json: AsJson = False,
) -> None:
    """Write an archive, byte for byte the same each time."""
    from longgame import entries
    from longgame.cli.results import shown_if_unsaved
    from longgame.entries import Entry

    with shown_if_unsaved(Entry, lambda entry: _show_entry(entry, "Could not write", as_json)):
        _show_entry(entries.pack(source, out), "Wrote", as_json)


@app.command()
def check(file: Archive, as_json: AsJson = False) -> None:
    """Apply the competition's 22 rules, and name any that is broken."""
    from longgame import entries
    from longgame.cli import terminal

    try:
        entry = entries.check(file)
    except entries.EntryError as error:
        if as_json:
            terminal.print_json({"valid": False, "rule": error.rule, "reason": error.reason})
        raise
    _show_entry(entry, "All 22 rules hold for", as_json)


@app.command()
def score(
    file: AnySource,
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    bank: Annotated[
        list[str] | None, typer.Option(metavar="N...", help="By default, the three public banks.")
    ] = None,
    worlds: Annotated[int, typer.Option(metavar="N", help="In each bank.")] = 16_384,
    threads: Threads = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Play an entry on banks of worlds, as the competition did."""
    from longgame import entries
    from longgame.cli import terminal
    from longgame.core import UsageError
    from longgame.core.errors import quote
    from longgame.entries import PUBLIC_BANKS

    if more and not bank:
        raise UsageError(f"One entry is scored at a time. Is {quote(more[0])} meant for --bank?")
    banks = [seed for given in [*(bank or []), *(more or [])] for seed in given.split(",")]
    with terminal.progress_bar("Playing") as progress:
        result = entries.score(
            file, banks or PUBLIC_BANKS, worlds, threads=threads, ray=ray, progress=progress
        )
    if as_json:
        terminal.print_json(result)
    else:
        terminal.print_text(_score_text(result))


@app.command()
def handoff(
    file: Archive,
    task: Annotated[str, typer.Option(metavar="ID", help="The Taskmarket task.")] = "ID",
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Check and score an archive, then print the steps by which you upload it."""
    from longgame import entries
    from longgame.cli import terminal

    with terminal.progress_bar("Playing") as progress:
        result = entries.handoff(file, task, threads=threads, progress=progress)
    if as_json:
        terminal.print_json(result)
        return
    lines = [f"All 22 rules hold for {result.entry.file}", _score_text(result.score), ""]
    lines.append("Nothing has been uploaded, accepted or paid. To enter, run these yourself:")
    for number, step in enumerate(result.steps, 1):
        lines += ["", f"{number}. {step.purpose}", f"     {step.command}"]
        lines += [f"   Your own decision: {step.decision}."] if step.decision else []
    terminal.print_text("\n".join(lines))


def _show_entry(entry: "Entry", lead: str, as_json: bool) -> None:
    from dataclasses import asdict

    from longgame.cli import terminal

    if as_json:
        terminal.print_json({"valid": True, **asdict(entry)})
        return
    sizes = ", ".join(f"{key} {size}" for key, size in entry.sizes.items())
    terminal.print_text(
        f"{lead} {entry.file}\nNetwork    {entry.architecture}: {sizes}\nSHA-256    {entry.sha256}"
    )


def _score_text(result: "Score") -> str:
    games = result.worlds * len(result.per_seed)
    interval = "" if result.low is None else f" (95%: {result.low:.1f} to {result.high:.1f})"
    kind = "" if result.is_archive else " (of a checkpoint, not an archive)"
    lines = [
        f"Network    {result.architecture}",
        f"SHA-256    {result.sha256}{kind}",
        f"Mean XP    {result.mean_xp:.1f}{interval} over {games:,} games",
        *(f"           {mean:.1f} on bank {bank}" for bank, mean in result.per_seed.items()),
        f"Truncated  {result.truncated:,}",
    ]
    return "\n".join([*lines, "", result.warning] if result.warning else lines)
