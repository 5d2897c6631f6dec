"""The organiser's commands, which work on the database."""

import os
import stat
import sys
from contextlib import suppress
from typing import Annotated

import typer

from longgame.cli.options import AsJson, CompetitionId, Database, Threads, decimal

app = typer.Typer()


@app.command("open")
def open_competition(
    competition: CompetitionId,
    title: Annotated[str, typer.Option(metavar="TEXT", help="What it is called.")],
    closes: Annotated[
        str, typer.Option(metavar="TIME", help="Such as 2030-08-29T18:00Z, or 7d after it opens.")
    ],
    opens: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="A time with its zone, or a span such as 90s, 30m, 12h or 7d. By default, now.",
        ),
    ] = None,
    prize: Annotated[str, typer.Option(metavar="TEXT", help="One line on the prize.")] = "",
    banks: Annotated[
        str, typer.Option(metavar="N,N,N", help="The three public banks.")
    ] = "3930,7717,20477",
    worlds: Annotated[int, typer.Option(metavar="N", help="In each bank.")] = 16_384,
    db: Database = None,
    as_json: AsJson = False,
) -> None:
    """Open a competition, and commit to three secret banks."""
    from longgame.board.organiser import Organiser
    from longgame.cli.board import showing

    with Organiser(db) as organiser:
        made = organiser.open(
            competition,
            title=title,
            prize=prize,
            opens=opens,
            closes=closes,
            banks=banks.split(","),
            worlds=worlds,
        )
    showing.opened(made, as_json)


@app.command("list")
def list_competitions(db: Database = None, as_json: AsJson = False) -> None:
    """List the competitions in a database."""
    from longgame.board.organiser import Organiser
    from longgame.cli.board import showing

    with Organiser(db) as organiser:
        showing.competitions(organiser.competitions(), as_json)


@app.command()
def issue(
    competition: CompetitionId,
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="As the board shows them.")],
    db: Database = None,
    as_json: AsJson = False,
) -> None:
    """Issue entrants' tokens. They are shown only this once."""
    from longgame.board.organiser import Organiser
    from longgame.cli.board import showing

    # With `> tokens.txt`, it is the shell that made the file, for anyone to read.
    with suppress(OSError, AttributeError):
        if stat.S_ISREG(mode := os.fstat(sys.stdout.fileno()).st_mode):
            os.fchmod(sys.stdout.fileno(), mode & stat.S_IRWXU)
    with Organiser(db) as organiser:
        showing.tokens(organiser.issue(competition, *names), as_json)


@app.command()
def revoke(
    competition: CompetitionId,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The entrant.")],
    db: Database = None,
    as_json: AsJson = False,
) -> None:
    """Revoke an entrant's token. Their entries stay."""
    from longgame.board.organiser import Organiser
    from longgame.cli.board import showing

    with Organiser(db) as organiser:
        organiser.revoke(competition, name)
    showing.either({"revoked": name}, f"The token of {name} no longer works.", as_json)


@app.command()
def entrants(competition: CompetitionId, db: Database = None, as_json: AsJson = False) -> None:
    """List who has been issued a token."""
    from longgame.board.organiser import Organiser
    from longgame.cli.board import showing

    with Organiser(db) as organiser:
        showing.listing("entrants", organiser.entrants(competition), "No entrants yet.", as_json)


@app.command()
def queue(competition: CompetitionId, db: Database = None, as_json: AsJson = False) -> None:
    """List the entries that wait to be scored, with any fault."""
    from longgame.board.organiser import Organiser
    from longgame.cli.board import showing

    with Organiser(db) as organiser:
        showing.listing("queue", organiser.queue(competition), "No entry is waiting.", as_json)


@app.command()
def work(
    db: Database = None,
    seconds: Annotated[
        float,
        typer.Option(metavar="S", parser=decimal, help="The most for one entry, on three banks."),
    ] = 3600,
    megabytes: Annotated[int, typer.Option(metavar="N", help="The most resident memory.")] = 4096,
    threads: Threads = None,
) -> None:
    """Score entries from the queue, until Ctrl-C."""
    from longgame.board import worker
    from longgame.cli import terminal

    terminal.start_log()
    worker.work(db, seconds=seconds, megabytes=megabytes, threads=threads)


@app.command()
def close(
    competition: CompetitionId,
    early: Annotated[bool, typer.Option("--early", help="Before the closing time.")] = False,
    wait: Annotated[bool, typer.Option(help="Wait for the final board.")] = True,
    db: Database = None,
    as_json: AsJson = False,
) -> None:
    """Score on the secret banks, and publish the result."""
    from longgame.board.organiser import Organiser
    from longgame.cli import terminal
    from longgame.cli.board import showing

    with Organiser(db) as organiser:
        closed = organiser.close(competition, early=early)
        if not wait:
            showing.competition(closed, as_json)
            return
        if closed.waiting:
            print(
                f"Closed. Entries still to be scored: {closed.waiting:,}. That needs a worker, "
                "from `longgame serve` or `longgame board work`.\nCtrl-C stops only this wait. "
                f"`longgame board queue {competition}` shows any fault.",
                file=sys.stderr,
            )
        with terminal.progress_bar("Scoring") as progress:
            final = organiser.final_board(competition, progress)
    showing.board(final, as_json)
