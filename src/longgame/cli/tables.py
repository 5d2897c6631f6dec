"""Listings, ladders and benchmarks as tables."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import wrap
from typing import TYPE_CHECKING

from rich.table import Table

from longgame.cli.results import as_range, with_interval
from longgame.cli.terminal import console, plain_table
from longgame.core import AnyPlayable
from longgame.core.episode import Json
from longgame.core.text import printable
from longgame.evaluate import Estimate, GameListing, Ladder, Row
from longgame.match.usage import ModelUse

if TYPE_CHECKING:
    from longgame.bench import Benchmark

RATE_HEADINGS = ("illegal", "override", "truncated")
COLUMN_GAP = 2
LADDER_NOTE = (
    "Intervals are 95%. 'vs ref' is the {} difference from {}. Illegal and override "
    "are shares of moves, and truncated of episodes."
)


def show_games(listings: list[GameListing]) -> None:
    out = console()
    for listing in listings:
        out.print(f"{listing.name}: {listing.summary}", style="bold")
        baselines = [name for name in listing.agents if name not in listing.exploits]
        facts = {
            "tasks": listing.tasks,
            "seats": listing.seats,
            "baselines": [_marked(name, name in listing.oracles) for name in baselines],
            "exploits": listing.exploits,
            "models": [f"trained (as {' or '.join(listing.trained)})"] * bool(listing.trained),
            "options": _settings(listing.options),
        }
        for heading, names in facts.items():
            lead = f"  {heading:<11}"
            for line in wrap(
                ", ".join(names), out.width, initial_indent=lead, subsequent_indent=" " * len(lead)
            ):
                out.print(line)
        out.print()
    out.print(
        "Any game also takes the agents human, llm:MODEL@URL, hf:MODEL_OR_DIR, guarded:SPEC and "
        "py:MODULE:OBJECT."
    )


def show_ladder(ladder: Ladder, game: AnyPlayable) -> None:
    out = console()
    setting = ", ".join([*_settings(ladder.options), *_settings(ladder.opponents)])
    out.print(
        printable(
            f"{ladder.game}{f' ({setting})' if setting else ''}: {ladder.episodes:,} held-out "
            f"episodes for each agent and task, from bank {ladder.seed}"
        ),
        style="bold",
    )
    for task, rows in groupby(ladder.rows, lambda row: row.task):
        ranked = sorted(
            rows, key=lambda r: (-r.objective.mean, -r.episode_return.mean, r.override_rate)
        )
        headings = [ranked[0].seat, game.objective, "vs ref", "return", "vs ref", *RATE_HEADINGS]
        if ranked[0].objective_adjusted and not ladder.unadjusted:
            ranked.sort(key=lambda row: -(row.objective_adjusted or row.objective).mean)
            headings[3:3] = "adjusted", "vs ref"
        cells = [_ladder_cells(row, ladder, game.binary_objective) for row in ranked]
        if ladder.objective == "return":
            headings, *cells = ([line[0], *line[3:]] for line in (headings, *cells))
        table = _ladder_table(headings, cells, out.width)
        out.print(f"\n{task}", style="bold")
        out.print(table)
        if names := list(ranked[0].metrics):
            cells = [[_name(row), *map(with_interval, row.metrics.values())] for row in ranked]
            out.print()
            out.print(_ladder_table([ranked[0].seat, *names], cells, out.width))
        out.print()
        out.print(endings_table(ranked[0].seat, [(_name(r), r.endings, r.errors) for r in ranked]))
        for row in ranked:
            for remark in _remarks(row, ladder.episodes):
                out.print(printable(f"{row.agent}: {remark}"), soft_wrap=True)
    if ladder.resumed:
        out.print(f"\nEpisodes that an earlier call had played: {ladder.resumed:,}.")
    if ladder.spent.tokens:
        out.print(f"\nThis call spent {ladder.spent} on models.")
    if ladder.folder:
        out.print(printable(f"\nSaved in {ladder.folder}"), soft_wrap=True)
    if ladder.objective == "return":
        out.print("\nThe objective is the return, since no --success test was given.")
    if ladder.unadjusted:
        out.print(printable(f"\nNothing is adjusted: {ladder.unadjusted}"), soft_wrap=True)
    if not ladder.paired:
        out.print("\nSeeds were not seen to fix the episodes, so the comparison is unpaired.")
    note = LADDER_NOTE.format("paired" if ladder.paired else "unpaired", ladder.reference)
    out.print(f"\n{printable(note)}", style="dim")


def endings_table(seat: str, rows: list[tuple[str, dict[str, int], dict[str, int]]]) -> Table:
    """For each name, how its episodes ended and, if any has some, its illegal moves by kind."""
    faults = list(rows[0][2]) if any(any(errors.values()) for *_, errors in rows) else []
    table = plain_table(seat, "endings", *(fault.replace("_", " ") for fault in faults))
    table.columns[1].justify = "left"
    for name, endings, errors in rows:
        words = ", ".join(f"{count:,} {reason}" for reason, count in endings.items())
        table.add_row(name, printable(words), *(f"{errors[fault]:,}" for fault in faults))
    return table


def show_comparison(rows: list[Json], objective: str) -> None:
    """A training run's stages."""
    if not rows:
        return
    cells, figures = [], {objective: "objective", "return": "return"}
    for row in rows:
        lost = row.get("lost") and f"({row['lost']:,} lost)"
        cells.append([" ".join(filter(None, [row["stage"], row["decoding"], lost]))])
        for name in figures.values():
            cells[-1].append(as_range(Estimate(**row[name])))
            cells[-1].append(as_range(Estimate(**row["gain"][name]), "+") if "gain" in row else "")
        cells[-1].append(_rate(row["illegal_rate"]))
    out, tasks = console(), ", ".join(rows[0]["tasks"])
    out.print(f"\n{rows[0]['episodes']:,} held-out seeds of {tasks}, unguarded", style="bold")
    headings = [heading for figure in figures for heading in (figure, "gain")]
    out.print(_ladder_table(["stage", *headings, "illegal"], cells, out.width))
    how = "paired" if all(row.get("gain", {}).get("paired", True) for row in rows) else "unpaired"
    out.print(
        f"Intervals are 95%. A gain is the {how} difference from the stage before.\n", style="dim"
    )


def show_benchmark(benchmark: "Benchmark") -> None:
    out = console()
    table = plain_table("workload", "measured", "unit", "ratio", "baseline", "its figure")
    table.columns[2].justify = table.columns[4].justify = "left"
    for each in benchmark.measurements:
        figures = _measured(each.value), each.unit, f"{each.ratio:.2f}x"
        table.add_row(each.name, *figures, each.baseline, _measured(each.baseline_value))
    out.print(f"{benchmark.machine}\n", style="bold")
    out.print(table)
    out.print("\n" + "\n".join(benchmark.notes), style="dim")


def _measured(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def _ladder_table(headings: list[str], rows: list[list[str]], width: int) -> Table:
    """Where a row does not fit on one line, its intervals go under their means."""
    table = plain_table(*headings)
    columns = zip(headings, *rows, strict=True)
    if sum(max(map(len, column)) + COLUMN_GAP for column in columns) - COLUMN_GAP > width:
        table.padding = (0, 0)
        rows = [[name, *(cell.replace(" ", "\n") for cell in cells)] for name, *cells in rows]
    for column in table.columns[1:]:
        column.no_wrap = True
    for row in rows:
        table.add_row(*row)
    return table


def _ladder_cells(row: Row, ladder: Ladder, is_share: bool) -> list[str]:
    is_reference = row.agent == ladder.reference
    objective = _share if is_share else with_interval
    adjusted = []
    if row.objective_adjusted and row.objective_adjusted_vs_reference and not ladder.unadjusted:
        gap = "" if is_reference else objective(row.objective_adjusted_vs_reference, "+")
        adjusted = [objective(row.objective_adjusted), gap]
    return [
        _name(row),
        objective(row.objective),
        "" if is_reference else objective(row.objective_vs_reference, "+"),
        *adjusted,
        with_interval(row.episode_return),
        "" if is_reference else with_interval(row.return_vs_reference, "+"),
        *map(_rate, (row.illegal_rate, row.override_rate, row.truncation_rate)),
    ]


def _name(row: Row) -> str:
    lost = f" ({row.lost:,} lost)" * bool(row.lost)
    cut_off = f" ({_rate(row.cut_off_rate)} cut off)" * bool(row.cut_off_rate)
    return printable(_marked(row.agent, row.oracle)) + lost + cut_off


def _remarks(row: Row, episodes: int) -> Iterator[str]:
    if row.override_rate:
        yield f"{_rate(row.override_rate)} of its moves were reference's, not its own."
    elif row.first_error:
        yield f"its first illegal move: {row.first_error}"
    if row.give_up_rate:
        yield f"it gave up {_rate(row.give_up_rate)} of its episodes."
    for seat, use in row.models.items():
        who = "it" if seat == row.seat else f"the {seat}"
        if words := use.in_words():
            yield f"{who} {words}."
        yield from _replies_without_a_move(use, "its" if seat == row.seat else f"{who}'s")
        for count, what in (use.illegal, "illegal"), (use.overrides, "reference's, not its own"):
            if count and seat != row.seat:
                yield f"{_rate(count / use.moves)} of {who}'s moves were {what}."
    if row.lost:
        yield f"{row.lost:,} of {episodes:,} episodes were lost, and not scored. {row.first_loss}"


def _replies_without_a_move(use: ModelUse, whose: str) -> Iterator[str]:
    of_all = f"of {whose} {use.replies:,} replies"
    if use.cut_off:
        yield f"{use.cut_off:,} {of_all} were cut off at max_tokens, and not played."
    if use.refused:
        yield f"{use.refused:,} {of_all} were refusals. The first: {use.first_refusal!r}"
    if 2 * use.unreadable > use.replies:
        yield f"{use.unreadable:,} {of_all} held no move. The first ends: {use.first_unreadable!r}"


def _share(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.mean:{sign}.1%} [{100 * estimate.low:z.1f},{100 * estimate.high:z.1f}]"


def _rate(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def _marked(name: str, is_oracle: bool) -> str:
    return f"{name} (an oracle)" if is_oracle and "oracle" not in name else name


def _settings(values: dict[str, object] | dict[str, str]) -> list[str]:
    return [f"{key}={str(v).lower() if isinstance(v, bool) else v}" for key, v in values.items()]
