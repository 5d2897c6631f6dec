"""The commands of entrants and onlookers, which talk to a server."""

import sys
from typing import Annotated

import typer

from longgame.cli.options import AsJson, CompetitionId, Threads, decimal

app = typer.Typer()

LOCAL_SERVER = "http://127.0.0.1:8000"

Server = Annotated[
    str, typer.Option(metavar="URL", envvar="LONGGAME_SERVER", help="The competition's server.")
]
Token = Annotated[
    str | None, typer.Option(envvar="LONGGAME_ENTRANT_TOKEN", help="Yours, from the organiser.")
]
ServerToken = Annotated[
    str | None,
    typer.Option(envvar="LONGGAME_SERVER_TOKEN", help="If the server asks one of every visitor."),
]
Public = Annotated[bool, typer.Option("--public", help="The public board, even after the close.")]


@app.command()
def submit(
    competition: CompetitionId,
    file: Annotated[str, typer.Argument(metavar="FILE", help="An archive, or `champion`.")],
    wait: Annotated[bool, typer.Option("--wait", help="Until it is scored or refused.")] = False,
    server: Server = LOCAL_SERVER,
    token: Token = None,
    server_token: ServerToken = None,
    as_json: AsJson = False,
) -> None:
    """Upload an archive. Sending it again changes nothing."""
    from longgame.board import BoardError
    from longgame.board.client import Client
    from longgame.cli.board import showing

    client = Client(competition, server, token=token, server_token=server_token)
    sent = client.submit(file)
    if wait and sent.status == "queued":
        print(f"Submission {sent.id} is queued. Ctrl-C stops only this wait.", file=sys.stderr)
        sent = client.submission(sent.id, wait=True)
    showing.submission(sent, as_json)
    if sent.status == "refused":
        raise BoardError("The entry is refused.")


@app.command()
def status(
    competition: CompetitionId,
    submission: Annotated[
        str | None, typer.Argument(metavar="[SUBMISSION]", help="By default, all of yours.")
    ] = None,
    server: Server = LOCAL_SERVER,
    token: Token = None,
    server_token: ServerToken = None,
    as_json: AsJson = False,
) -> None:
    """See whether your entries are queued, scored or refused."""
    from longgame.board.client import Client
    from longgame.cli.board import showing

    client = Client(competition, server, token=token, server_token=server_token)
    if submission is None:
        showing.submissions(client.submissions(), as_json)
    else:
        showing.submission(client.submission(submission), as_json)


@app.command()
def show(
    competition: CompetitionId,
    public: Public = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the rows as CSV.")] = False,
    server: Server = LOCAL_SERVER,
    server_token: ServerToken = None,
    as_json: AsJson = False,
) -> None:
    """Show a competition's terms and its board."""
    from longgame.board import sheet
    from longgame.board.client import Client
    from longgame.cli.board import showing
    from longgame.core import UsageError

    if as_csv and as_json:
        raise UsageError("Give --csv or --json, but not both.")
    board = Client(competition, server, server_token=server_token).board(
        "public" if public else None
    )
    if as_csv:
        sys.stdout.buffer.write(sheet.as_csv(board).encode())
    else:
        showing.board(board, as_json)


@app.command()
def verify(
    source: Annotated[
        str | None,
        typer.Argument(metavar="[ID|FILE]", help="A competition, or its board saved as JSON."),
    ] = None,
    archive: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Score it again. May be repeated.")
    ] = None,
    rank: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Fetch that row's archive, and score it. May be repeated."),
    ] = None,
    commitment: Annotated[
        str | None, typer.Option(metavar="HEX", help="As you noted it before the close.")
    ] = None,
    seeds: Annotated[
        str | None, typer.Option(metavar="N,N,N", help="With --salt, in place of a board.")
    ] = None,
    salt: Annotated[str | None, typer.Option(metavar="TEXT", help="As it was published.")] = None,
    tolerance: Annotated[
        float, typer.Option(metavar="XP", parser=decimal, help="For rounding.")
    ] = 0.25,
    public: Public = False,
    threads: Threads = None,
    server: Server = LOCAL_SERVER,
    server_token: ServerToken = None,
    as_json: AsJson = False,
) -> None:
    """Check the commitment, the ranking and any entry's score."""
    from longgame.board import BoardError, verifying
    from longgame.board.client import Client
    from longgame.board.saved import load_board
    from longgame.board.terms import is_id
    from longgame.cli import terminal
    from longgame.cli.board import showing
    from longgame.core import UsageError

    if seeds and salt is not None and commitment and not (source or archive or rank):
        checks = [verifying.check_commitment(seeds.split(","), salt, commitment)]
    elif source and seeds is None and salt is None:
        board = None if is_id(source) else load_board(source)
        client = Client(
            board.competition.id if board else source, server, server_token=server_token
        )
        board = board or client.board("public" if public else None)
        fetched = [client.archive(board.row(number).sha256) for number in rank or []]
        with terminal.progress_bar("Playing") as progress:
            checks = verifying.verify(
                board,
                [*(archive or []), *fetched],
                commitment=commitment,
                tolerance=tolerance,
                threads=threads,
                progress=progress,
            )
    else:
        raise UsageError("Name a competition or a file, or give --seeds, --salt and --commitment.")
    showing.checks(checks, as_json)
    if any(check.status == "fail" for check in checks):
        raise BoardError("It does not verify.")
