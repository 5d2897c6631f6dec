"""The commands. Each imports what it needs when it runs, which keeps `--help` quick."""

from pathlib import Path
from typing import Annotated

import typer

from longgame.cli import (
    auditing,
    board,
    comparing,
    entry,
    exporting,
    researching,
    reviewing,
    serving,
    training,
)
from longgame.cli.options import (
    AsJson,
    Budget,
    GameName,
    GameOptions,
    Header,
    MaxSteps,
    Ray,
    Reset,
    Sessions,
    Success,
    Timeout,
    TokenBudget,
    decimal,
)

app = typer.Typer(
    help="Long-horizon games with rewards you can trust: play, rank, audit and train.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        import longgame

        print(f"longgame {longgame.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass


@app.command()
def games(as_json: AsJson = False) -> None:
    """List the installed games, with their tasks, seats and agents.

    The JSON holds `games`, each with `name`, `summary`, `rules_version`, `tasks`, `seats`,
    `agents`, `oracles`, `exploits`, `options`, and the seats that `trained` can take.
    """
    from longgame import evaluate
    from longgame.cli import tables, terminal

    listings = evaluate.list_games()
    if as_json:
        terminal.print_json({"games": listings})
    else:
        tables.show_games(listings)


@app.command()
def play(
    game: GameName,
    task: Annotated[str | None, typer.Option(help="By default, the game's first.")] = None,
    seed: Annotated[
        str | None, typer.Option(metavar="N", help="By default a random one, shown at the end.")
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help="Who plays: by default, you. SEAT=SPEC fills a seat."),
    ] = None,
    record: Annotated[str | None, typer.Option(metavar="FILE", help="Save the episode.")] = None,
    budget: Budget = None,
    token_budget: TokenBudget = None,
    option: GameOptions = None,
    reset: Reset = None,
    header: Header = None,
    success: Success = None,
    max_steps: MaxSteps = None,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Play one episode, yourself or with any agent.

    At the prompt, type a move, or `help`, `look`, `moves` or `quit`. Unreadable text costs
    a person nothing, and is an illegal move for any other agent. An episode that is left
    after a move or more is still recorded. In Loot Survivor, the seed is the world seed.

    The JSON holds `game`, `rules_version`, `options`, `task`, `seed`, `agents`, `moves`,
    `returns`, `outcome` and `models`.
    """
    import secrets

    from longgame import evaluate
    from longgame.cli import arguments, terminal, transcript
    from longgame.cli.results import shown_if_unsaved
    from longgame.core import Episode

    def show(episode: Episode) -> None:
        if as_json:
            terminal.print_json(transcript.summary_json(episode))
            return
        if not any(spec in ("human", "guarded:human") for spec in specs.values()):
            terminal.print_text(transcript.turns(episode))
        terminal.print_text(transcript.summary(episode))

    with terminal.output_kept_clean(as_json):
        rules = arguments.load_env(
            game, option, reset, header, success=success, max_steps=max_steps, timeout=timeout
        )
    specs = arguments.specs_by_seat(agent, rules.seats[0])
    chosen_seed = secrets.randbits(32) if seed is None else seed
    with shown_if_unsaved(Episode, show), terminal.output_kept_clean(as_json):
        episode = evaluate.play(
            rules,
            specs,
            task=task,
            seed=chosen_seed,
            record=record,
            budget=budget,
            token_budget=token_budget,
        )
    show(episode)


@app.command()
def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Saved by `play --record`.")],
    as_json: AsJson = False,
) -> None:
    """Show a saved episode, and check it against the rules.

    The JSON is that of `play`, with `verified`, `problem` and the game's `analysis`, if it
    gives one. A file too damaged to read prints none.
    """
    from longgame import evaluate
    from longgame.cli import terminal, transcript
    from longgame.core import RecordError

    result = evaluate.replay(file)
    if as_json:
        verdict = {
            "verified": result.verified,
            "problem": result.problem,
            "analysis": result.analysis,
        }
        terminal.print_json(transcript.summary_json(result.episode) | verdict)
    else:
        terminal.print_text(transcript.turns(result.episode))
        terminal.print_text(transcript.summary(result.episode))
        terminal.print_text(transcript.verdict(result))
    if result.problem:
        raise RecordError(result.problem)


@app.command()
def ladder(
    game: GameName,
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    task: Annotated[
        list[str] | None, typer.Option(help="A task, or `all`, the default. May be repeated.")
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC...",
            help="Who is ranked: by default, the game's baselines. SEAT=SPEC fills another seat.",
        ),
    ] = None,
    episodes: Annotated[int, typer.Option(metavar="N", help="For each agent and task.")] = 200,
    seed: Annotated[str, typer.Option(metavar="N", help="Which bank of held-out seeds.")] = "0",
    seat: Annotated[str | None, typer.Option(help="By default, the game's first.")] = None,
    reference: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC", help="Whom differences are taken from: `reference`, or the first."
        ),
    ] = None,
    adjust: Annotated[
        bool, typer.Option("--adjust", help="Also give the objective less its luck.")
    ] = False,
    workers: Annotated[int, typer.Option(metavar="N", help="Processes to play in.")] = 1,
    ray: Ray = None,
    out: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Keep the result, and language models' episodes."),
    ] = None,
    budget: Budget = None,
    token_budget: TokenBudget = None,
    option: GameOptions = None,
    reset: Reset = None,
    header: Header = None,
    success: Success = None,
    max_steps: MaxSteps = None,
    timeout: Timeout = None,
    sessions: Sessions = None,
    as_json: AsJson = False,
) -> None:
    """Compare agents on the same held-out seeds, with 95% intervals."""
    from longgame import evaluate
    from longgame.cli import arguments, tables, terminal
    from longgame.cli.results import shown_if_unsaved
    from longgame.core.errors import LostEpisodeError

    def show(result: evaluate.Ladder) -> None:
        if as_json:
            terminal.print_json(result.to_json())
        else:
            tables.show_ladder(result, rules)

    limits = {"max_steps": max_steps, "timeout": timeout, "sessions": sessions}
    with terminal.output_kept_clean(as_json):
        rules = arguments.load_env(game, option, reset, header, success=success, **limits)
    # `--task` and `--agent` each take several values, of which all but the first arrive here.
    more_tasks = [name for name in more or [] if name in rules.tasks]
    more_agents = [name for name in more or [] if name not in rules.tasks]
    ranked, opponents = arguments.split_specs([*(agent or []), *more_agents])
    with (
        shown_if_unsaved(evaluate.Ladder, show),
        terminal.output_kept_clean(as_json),
        terminal.progress_bar("Playing") as progress,
    ):
        result = evaluate.ladder(
            rules,
            ranked,
            tasks=arguments.task_ids([*(task or []), *more_tasks], rules),
            episodes=episodes,
            seed=seed,
            seat=seat,
            opponents=opponents,
            reference=reference,
            adjust=adjust,
            workers=workers,
            ray=ray,
            out=out,
            budget=budget,
            token_budget=token_budget,
            progress=progress,
        )
    show(result)
    if lost := sum(row.lost for row in result.rows):
        raise LostEpisodeError(
            f"Lost episodes, which are not scored: {lost:,}. Run this again to play only those."
        )


@app.command()
def mcp(
    game: GameName,
    task: Annotated[
        list[str] | None, typer.Option(help="A task on offer: by default, all. May be repeated.")
    ] = None,
    seat: Annotated[str | None, typer.Option(help="By default, the game's first.")] = None,
    agent: Annotated[
        list[str] | None, typer.Option(metavar="SEAT=SPEC", help="An opponent. May be repeated.")
    ] = None,
    seed: Annotated[
        str | None,
        typer.Option(metavar="N", help="Play N, N+1 and so on. By default, secret random seeds."),
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(metavar="train|test", help="The seeds' range, in which N is a position."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For the records. By default, in your data folder."),
    ] = None,
    option: GameOptions = None,
    reset: Reset = None,
    header: Header = None,
    success: Success = None,
    max_steps: MaxSteps = None,
    timeout: Timeout = None,
) -> None:
    """Let a coding agent or an assistant play: an MCP server on standard input and output."""
    from longgame.cli import arguments, terminal
    from longgame.core import UsageError
    from longgame.interop import mcp_stdio
    from longgame.interop.tools import Seating

    plain, opponents = arguments.split_specs(agent or [])
    if plain:
        raise UsageError("The client is the player. Give each opponent as --agent SEAT=SPEC.")
    pipes = mcp_stdio.take_pipes()
    terminal.start_log()
    with arguments.load_env(
        game, option, reset, header, success=success, max_steps=max_steps, timeout=timeout
    ) as rules:
        seating, tasks = Seating(rules, seat, opponents), arguments.task_ids(task, rules)
        mcp_stdio.serve(pipes, seating, tasks=tasks, seed=seed, split=split, folder=out)


app.command()(comparing.suite)
app.command()(comparing.tournament)
app.command()(exporting.export)
app.command()(reviewing.review)
app.command()(auditing.audit)
app.command()(training.train)
app.command()(training.report)
app.command()(training.check_gpu)
app.command()(researching.research)
app.add_typer(entry.app, name="entry")
app.add_typer(board.app, name="board")
app.command()(serving.serve)


@app.command()
def bench(
    seconds: Annotated[
        float, typer.Option(metavar="S", parser=decimal, help="How long to time each workload.")
    ] = 2.0,
    worlds: Annotated[
        int, typer.Option(metavar="N", help="The batch whose memory is measured: 2.3 KB a world.")
    ] = 1_000_000,
    games: Annotated[int, typer.Option(metavar="N", help="Scored with the champion.")] = 49_152,
    server: Annotated[
        bool, typer.Option("--server", help="Measure the server under load instead.")
    ] = False,
    models: Annotated[
        bool, typer.Option("--models", help="Measure concurrent calls to a model instead.")
    ] = False,
    board: Annotated[
        bool, typer.Option("--board", help="Measure reading a competition's board instead.")
    ] = False,
    growth: Annotated[
        bool, typer.Option("--growth", help="Measure costs at ten times the usual size instead.")
    ] = False,
    trains: Annotated[
        bool, typer.Option("--entry", help="Measure the time to a legal entry instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Measure speed and memory, each beside a stated baseline.

    It takes some minutes, and by default 2.4 GB. The JSON holds `machine`, `notes` and
    `measurements`, each with `name`, `value`, `unit`, `baseline`, `baseline_value` and `ratio`.
    """
    from longgame.bench import bench as run_benchmarks
    from longgame.cli import tables, terminal

    with terminal.progress_bar("Measuring", animate=False) as progress:
        result = run_benchmarks(
            seconds=seconds,
            worlds=worlds,
            games=games,
            server=server,
            models=models,
            board=board,
            growth=growth,
            entry=trains,
            progress=progress,
        )
    if as_json:
        terminal.print_json(result)
    else:
        tables.show_benchmark(result)
