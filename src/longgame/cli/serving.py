"""The `serve` command."""

from pathlib import Path
from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 8000,
    db: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="LONGGAME_DB",
            help="A PostgreSQL URL or an SQLite file. By default, a file in your data folder.",
        ),
    ] = None,
    settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Limits, hosts and listed agents, in TOML.")
    ] = None,
    token: Annotated[
        str | None, typer.Option(envvar="LONGGAME_TOKEN", help="A bearer token to ask of visitors.")
    ] = None,
    runs: Annotated[
        Path, typer.Option(metavar="DIR", help="Your runs, ladders and audits, for the arena.")
    ] = Path("runs"),
) -> None:
    """Open the arena, and serve every game over OpenEnv and as matches and races."""
    import logging

    from longgame.serve import serve as run_server

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for name in ("longgame", "uvicorn.access"):
        logging.getLogger(name).setLevel(logging.INFO)

    def announce(address: str) -> None:
        print(f"The arena is open at {address} (the API is at /docs). Ctrl-C stops it.", flush=True)

    run_server(
        host=host, port=port, db=db, settings=settings, token=token, runs=runs, ready=announce
    )
