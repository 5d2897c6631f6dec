"""`longgame board`."""

import typer

from longgame.cli.board import entering, organising

app = typer.Typer(
    help="Run a Loot Survivor model competition, enter one, or check its result.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(organising.app)
app.add_typer(entering.app)
