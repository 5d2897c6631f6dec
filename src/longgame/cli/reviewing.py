"""The `review` command."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from longgame.cli.options import AsJson, decimal

if TYPE_CHECKING:
    from longgame.evaluate import FolderReview, Review

SKIPS_SHOWN = 3


def review(
    source: Annotated[
        str, typer.Argument(metavar="FILE|DIR", help="From `play --record`, or `ladder --out`.")
    ],
    seat: Annotated[
        str | None, typer.Option(help="By default, the first that no script of the game's took.")
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(metavar="S", parser=decimal, help="The budget: 12, or 60 for a folder."),
    ] = None,
    rollouts: Annotated[
        int | None,
        typer.Option(metavar="N", help="A budget for each episode that is the same anywhere."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what each move of an episode cost, or how a folder's episodes went wrong."""
    from longgame import evaluate
    from longgame.cli import terminal

    result: Review | FolderReview
    if os.path.isdir(source):  # noqa: PTH112 (it raises for no name, however odd)
        with terminal.progress_bar("Reviewing") as progress:
            result = evaluate.review_folder(
                source, seat=seat, seconds=seconds, rollouts=rollouts, progress=progress
            )
    else:
        result = evaluate.review_episode(source, seat=seat, seconds=seconds, rollouts=rollouts)
    if as_json:
        terminal.print_json(result.to_json())
    elif isinstance(result, evaluate.Review):
        _show_episode(result)
    else:
        _show_folder(result)


def _show_episode(review: "Review") -> None:
    from longgame.cli.results import as_range
    from longgame.cli.terminal import print_text

    print_text(f"{review.game}, {review.task}, seed {review.seed}: {review.agent} as {review.seat}")
    luck = "" if review.luck is None else f", of which luck gave about {_figure(review.luck, '+')}"
    score = "" if review.objective is None else f" Objective: {_figure(review.objective)}{luck}."
    print_text(f"Ending: {review.ending}.{score}{_errors(review.errors)}")
    if review.unreviewed:
        print_text(f"No move is judged: {review.unreviewed}")
        return
    rows = [
        (str(m.turn), m.move or m.kind, as_range(m.loss) if m.rollouts else "", m.better or "")
        for m in review.moves
    ]
    _table(("turn", "move", "loss", "clearly better"), rows)
    if mistakes := [each for each in review.moves if each.better]:
        worst = max(mistakes, key=lambda each: each.loss.mean).turn
        print_text(f"\nClear mistakes: {len(mistakes):,}. The costliest was at turn {worst}.")
    else:
        print_text("\nNo clear mistake was found.")
    print_text(
        "A loss is against the best alternative found, with reference playing on. Intervals are "
        f"95%. The same figures come with --rollouts {max(1, review.rollouts)}."
    )
    if not review.is_complete:
        missed = sum(each.loss.high > 0 == each.rollouts for each in review.moves)
        print_text(f"The budget ended the search, with {missed:,} moves not reached.")


def _show_folder(review: "FolderReview") -> None:
    from longgame.cli.terminal import print_text

    for each in review.agents:
        endings = ", ".join(f"{count:,} {reason}" for reason, count in each.endings.items())
        print_text(f"{each.game}: {each.agent} as {each.seat}. Episodes: {each.episodes:,}.")
        print_text(f"Endings: {endings}.{_errors(each.errors)}")
        judged = f"Moves were judged in {each.reviewed:,} of them, from the worst up."
        if each.unreviewed and not each.reviewed:
            judged = "No move is judged:"
        print_text(f"{judged} {each.unreviewed or ''}".strip())
        kinds = [(k.kind, f"{k.mistakes:,}", _figure(k.loss)) for k in each.kinds]
        _table(("kind of move", "clear mistakes", "total loss"), kinds)
        rows = []
        for entry in each.worst:
            move = entry.costliest
            mistake = f"turn {move.turn}: {move.move or move.kind}" if move else ""
            rows.append((entry.file, _figure(entry.objective), entry.ending, mistake))
        _table(("worst episodes", "objective", "ending", "costliest mistake"), rows)
        print()
    if review.skipped:
        print_text(f"Files left out: {len(review.skipped):,}.")
        print_text("\n".join(review.skipped[:SKIPS_SHOWN]))


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from longgame.cli.terminal import console, plain_table
    from longgame.core.text import printable

    if rows:
        table = plain_table(*headings)
        for column in table.columns:
            column.justify = "left"
        for row in rows:
            table.add_row(*(printable(" ".join(cell.split())) for cell in row))
        print()
        console().print(table)


def _errors(errors: dict[str, int]) -> str:
    counts = ", ".join(f"{count:,} {fault.replace('_', ' ')}" for fault, count in errors.items())
    return f" Illegal moves: {counts}." * any(errors.values())


def _figure(value: float | None, sign: str = "") -> str:
    from longgame.cli.results import digits_for

    return "" if value is None else f"{value:{sign}z.{digits_for(value)}f}"
