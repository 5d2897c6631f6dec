"""`longgame export`."""

from typing import Annotated

import typer

from longgame.cli.options import (
    AsJson,
    Budget,
    GameOptions,
    MaxSteps,
    Success,
    TokenBudget,
    decimal,
)


def export(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="A record, a folder, a database, a game, or a model's run."
        ),
    ],
    kind: Annotated[str, typer.Option("--format", metavar="sft|dpo|model", help="What to write.")],
    out: Annotated[str, typer.Option(metavar="PATH", help="Where to write it.")],
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC",
            help="Whose episodes: of stored ones, by default any. Fresh ones are `reference`'s, "
            "which for dpo makes one move in five at random. SEAT=SPEC fills another seat.",
        ),
    ] = None,
    seat: Annotated[str | None, typer.Option(help="By default, a model's or the first.")] = None,
    task: Annotated[list[str] | None, typer.Option(help="Or all. May be repeated.")] = None,
    episodes: Annotated[
        int | None, typer.Option(metavar="N", help="Fresh ones for each task: 100, or 20 for dpo.")
    ] = None,
    seed: Annotated[
        str | None, typer.Option(metavar="N", help="Which bank of training seeds.")
    ] = None,
    best: Annotated[
        float | None,
        typer.Option(metavar="SHARE", parser=decimal, help="Keep each task's best episodes."),
    ] = None,
    style: Annotated[
        str | None, typer.Option(metavar="full|compact", help="By default, full.")
    ] = None,
    history: Annotated[
        int | None,
        typer.Option(metavar="N", help="The tokens at which a chat starts afresh: 3,000."),
    ] = None,
    allow_held_out: Annotated[
        bool, typer.Option("--allow-held-out", help="Export the seeds of evaluations too.")
    ] = False,
    seconds: Annotated[
        float | None,
        typer.Option(
            metavar="S", parser=decimal, help="dpo: review each episode fully, for this long."
        ),
    ] = None,
    rollouts: Annotated[
        int | None, typer.Option(metavar="N", help="dpo: the same, and it repeats exactly.")
    ] = None,
    budget: Budget = None,
    token_budget: TokenBudget = None,
    option: GameOptions = None,
    success: Success = None,
    max_steps: MaxSteps = None,
    as_json: AsJson = False,
) -> None:
    """Write episodes as chats to train a language model on, or a run as a whole model."""
    from longgame.cli import arguments, terminal
    from longgame.core import UsageError
    from longgame.core.errors import LostEpisodeError
    from longgame.export import export as run

    specs, opponents = arguments.split_specs(agent or [])
    if len(specs) > 1:
        raise UsageError("Name one agent to export. Give each opponent as --agent SEAT=SPEC.")
    settings = {
        "agent": next(iter(specs), None),
        "opponents": opponents or None,
        "seat": seat,
        "tasks": [name for name in task or [] if name != "all"] or None,
        "episodes": episodes,
        "seed": seed,
        "best": best,
        "style": style,
        "history": history,
        "allow_held_out": allow_held_out or None,
        "seconds": seconds,
        "rollouts": rollouts,
        "budget": budget,
        "token_budget": token_budget,
    }
    given = {name: value for name, value in settings.items() if value is not None}
    with terminal.output_kept_clean(as_json), terminal.progress_bar("Playing") as progress:
        target: object = source
        if option or success or max_steps is not None:
            target = arguments.load_env(
                source, option, None, None, success=success, max_steps=max_steps
            )
        result = run(target, format=kind, out=out, progress=progress, **given)
    if as_json:
        terminal.print_json(result)
    elif kind == "model":
        terminal.print_text(f"Wrote {result.out}. Its README.md says how to play it.")
    else:
        terminal.print_text(f"Wrote {result.count:,} lines of {result.episodes:,} episodes.")
        for reason, count in result.left_out.items():
            terminal.print_text(f"{count:,} left out: {reason}")
    if result.lost:
        raise LostEpisodeError(f"Lost episodes: {result.lost:,}. Run this again to play them.")
