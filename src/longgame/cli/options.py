"""Flags that commands in several files share."""

from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Threads = Annotated[int | None, typer.Option(metavar="N", help="By default, one for each core.")]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on a Ray cluster: HOST:PORT, ray://... or auto."),
]
Database = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="LONGGAME_DB",
        help="A PostgreSQL URL or an SQLite file. By default, a file in your data folder.",
    ),
]
CompetitionId = Annotated[
    str, typer.Argument(metavar="ID", help="The competition's short name, such as spring-cup.")
]
