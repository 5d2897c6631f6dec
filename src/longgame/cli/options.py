"""Flags that commands in several files share."""

from typing import Annotated

import typer


def decimal(typed: str | float) -> float:
    """The `parser` of a flag that takes a fraction. Python's own would read 3.600 as 3.6."""
    from longgame.core.numbers import as_meant

    try:
        return as_meant(typed, float)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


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
