"""The `serve` command."""

from pathlib import Path
from typing import Annotated

import typer

from longgame.cli.options import Database


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 8000,
    db: Database = None,
    settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Limits, hosts and listed agents, in TOML.")
    ] = None,
    token: Annotated[
        str | None, typer.Option(envvar="LONGGAME_TOKEN", help="A bearer token to ask of visitors.")
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,...", help="Names by which it is reached. May be repeated."),
    ] = None,
    worker: Annotated[
        bool, typer.Option(help="Score competitions' entries on this machine.")
    ] = True,
    runs: Annotated[
        Path, typer.Option(metavar="DIR", help="Your runs, ladders and audits, for the arena.")
    ] = Path("runs"),
) -> None:
    """Open the arena, and serve every game over OpenEnv and as matches and races."""
    from longgame.cli import terminal
    from longgame.serve import serve as run_server

    terminal.start_log()

    def announce(address: str) -> None:
        print(f"The arena is open at {address} (the API is at /docs). Ctrl-C stops it.", flush=True)

    run_server(
        host=host,
        port=port,
        db=db,
        settings=settings,
        token=token,
        allow_hosts=allow_host or (),
        worker=worker,
        runs=runs,
        ready=announce,
    )
