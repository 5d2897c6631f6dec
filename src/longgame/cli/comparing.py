"""`longgame suite` and `longgame tournament`."""

from typing import TYPE_CHECKING, Annotated

import typer

from longgame.cli.options import (
    AsJson,
    Budget,
    GameName,
    GameOptions,
    MaxSteps,
    Success,
    TokenBudget,
)

if TYPE_CHECKING:
    from longgame.suite import Suite
    from longgame.tournament import Tournament

More = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]
"""`--agent` takes several values, of which all but the first arrive here."""
Bank = Annotated[str, typer.Option(metavar="N", help="Which bank of held-out seeds.")]
Out = Annotated[
    str | None, typer.Option(metavar="DIR", help="Keep the result, and language models' episodes.")
]


def suite(
    more: More = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC...", help="Who plays. With none, see what a model would need."),
    ] = None,
    size: Annotated[str, typer.Option(metavar="quick|standard|full", help="The tasks.")] = "quick",
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="GAME", help="Leave out a game that an agent cannot play."),
    ] = None,
    out: Out = None,
    include: Annotated[
        list[str] | None,
        typer.Option(metavar="DIR", help="Add another result's agents, or the shipped `scripts`."),
    ] = None,
    seed: Bank = "0",
    adjust: Annotated[bool, typer.Option(help="Take luck out of the scores.")] = True,
    budget: Budget = None,
    token_budget: TokenBudget = None,
    as_json: AsJson = False,
) -> None:
    """Give each agent one score over all the games. Run again, it resumes or adds agents."""
    from longgame.cli import arguments, terminal
    from longgame.cli.results import shown_if_unsaved
    from longgame.core import UsageError
    from longgame.suite import Suite
    from longgame.suite import suite as run

    specs, seated = arguments.split_specs([*(agent or []), *(more or [])])
    if seated:
        raise UsageError("A suite's seats and opponents are fixed, so leave out SEAT=.")
    show = _show_json if as_json else _show_suite
    with (
        shown_if_unsaved(Suite, show),
        terminal.output_kept_clean(as_json),
        terminal.progress_bar("Playing") as progress,
    ):
        result = run(
            specs,
            size=size,
            without=without or (),
            out=out,
            include=include or (),
            seed=seed,
            adjust=adjust,
            budget=budget,
            token_budget=token_budget,
            progress=progress,
        )
    show(result)
    _fail_if_lost([(row.lost, row.first_loss) for row in result.agents if row.agent in specs])


def tournament(
    game: GameName,
    more: More = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC...", help="Who meets. SEAT=SPEC fills a further seat."),
    ] = None,
    task: Annotated[str | None, typer.Option(help="By default, the game's first.")] = None,
    episodes: Annotated[int, typer.Option(metavar="N", help="For each pair, each way round.")] = 50,
    seed: Bank = "0",
    anchor: Annotated[
        str | None, typer.Option(metavar="SPEC", help="Rated 1000: by default, `reference`.")
    ] = None,
    out: Out = None,
    budget: Budget = None,
    token_budget: TokenBudget = None,
    option: GameOptions = None,
    success: Success = None,
    max_steps: MaxSteps = None,
    as_json: AsJson = False,
) -> None:
    """Rate agents by a round robin, on shared seeds with seats swapped."""
    from longgame.cli import arguments, terminal
    from longgame.cli.results import shown_if_unsaved
    from longgame.tournament import Tournament
    from longgame.tournament import tournament as run

    specs, others = arguments.split_specs([*(agent or []), *(more or [])])
    show = _show_json if as_json else _show_tournament
    with (
        shown_if_unsaved(Tournament, show),
        terminal.output_kept_clean(as_json),
        terminal.progress_bar("Playing") as progress,
    ):
        result = run(
            arguments.load_env(game, option, None, None, success=success, max_steps=max_steps),
            specs,
            task=task,
            episodes=episodes,
            seed=seed,
            anchor=anchor,
            others=others,
            out=out,
            budget=budget,
            token_budget=token_budget,
            progress=progress,
        )
    show(result)
    _fail_if_lost([(lineup.lost, lineup.first_loss) for lineup in result.lineups])


def _show_json(result: "Suite | Tournament") -> None:
    from longgame.cli import terminal

    terminal.print_json(result.to_json())


def _show_tournament(result: "Tournament") -> None:
    from longgame.cli import terminal
    from longgame.cli.results import with_interval

    lines = [["agent", "rating", *(f"{result.objective} as {seat}" for seat in result.seats)]]
    lines[0] += ["illegal", "override"]
    for row in result.ratings:
        name = row.agent + " (an oracle)" * row.oracle + f" ({row.lost:,} lost)" * bool(row.lost)
        rating = "{mean:.0f} [{low:.0f},{high:.0f}]".format_map(vars(row.rating))
        rates = f"{row.illegal_rate:.1%}", f"{row.override_rate:.1%}"
        lines.append([name, rating, *map(with_interval, row.objectives.values()), *rates])
    _show_table(*lines)
    cells = {(r.agent, r.other): f"{r.wins}-{r.draws}-{r.losses}" for r in result.results}
    _show_grid("won-drawn-lost", [row.agent for row in result.ratings], cells)
    if result.spent.tokens:
        terminal.print_text(f"This call spent {result.spent} on models.")
    terminal.print_text(
        f"{result.game}, {result.task}: {len(result.seeds):,} held-out seeds of bank "
        f"{result.seed}. A win is a higher {result.objective} in the same seat, on the same seed, "
        "against each other or a common opponent. Intervals are 95%."
    )


def _show_suite(result: "Suite") -> None:
    from longgame.cli import terminal
    from longgame.suite.reports import caption, points, ranked, table

    if result.agents:
        _show_table(*table(result))
    names = [row.agent for row in ranked(result)]
    gaps = {(each.agent, each.other): points(each.difference, "+") for each in result.differences}
    if gaps:
        _show_grid("paired difference", names, gaps)
    terminal.console().print(caption(result), style="dim")


def _show_grid(title: str, names: list[str], cells: dict[tuple[str, str], str]) -> None:
    numbered = dict(enumerate(names, 1))
    _show_table(
        [title, *(f"vs {number}" for number in numbered)],
        *([f"{n}. {a}", *(cells.get((a, b), "") for b in names)] for n, a in numbered.items()),
    )


def _show_table(headings: list[str], *rows: list[str]) -> None:
    from longgame.cli import tables, terminal
    from longgame.core.text import printable

    out, cells = terminal.console(), [list(map(printable, row)) for row in rows]
    out.print(tables._ladder_table(headings, cells, out.width), "")


def _fail_if_lost(losses: list[tuple[int, str | None]]) -> None:
    from longgame.core.errors import LostEpisodeError

    if lost := sum(count for count, _ in losses):
        raise LostEpisodeError(
            f"Lost episodes, which are not scored: {lost:,}. Run this again to play only those. "
            + next(reason or "" for count, reason in losses if count)
        )
