"""Flags that commands in several files share."""

from typing import Annotated, Any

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
GameName = Annotated[
    str,
    typer.Argument(
        metavar="GAME",
        help="See `longgame games`. Or a URL, py:MODULE:OBJECT, gym:ID or textarena:ID.",
    ),
]
GameOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="Set a game's option. May be repeated."),
]

Budget = Annotated[
    float | None,
    typer.Option(metavar="USD", parser=decimal, help="Stop once models have cost this much."),
]
TokenBudget = Annotated[
    int | None, typer.Option(metavar="N", help="Stop once models have read and written so many.")
]


def _for_envs(flag: str, metavar: str, meaning: str, **more: Any) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"Environment: {meaning}", **more)


Reset = Annotated[list[str] | None, _for_envs("--reset", "KEY=VALUE", "an argument of reset.")]
Header = Annotated[list[str] | None, _for_envs("--header", "'NAME: VALUE'", "a server's header.")]
Success = Annotated[str | None, _for_envs("--success", "py:...", "a test of success.")]
MaxSteps = Annotated[int | None, _for_envs("--max-steps", "N", "where an episode is cut short.")]
Timeout = Annotated[
    float | None, _for_envs("--timeout", "S", "seconds for a step.", parser=decimal)
]
Sessions = Annotated[int | None, _for_envs("--sessions", "N", "the most episodes open at once.")]
