"""`longgame train`, `report` and `check-gpu`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from longgame.cli.options import AsJson

if TYPE_CHECKING:
    from longgame.train.result import Progress, Status, Trained

SPEED_MEMORY = 0.8
"""How much of the shown speed is kept at each update, so that the time left does not jump."""


def train(
    recipe: Annotated[
        str, typer.Argument(metavar="RECIPE", help="A TOML file, or a name such as loot-quick.")
    ],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    out: Annotated[str | None, typer.Option(metavar="DIR", help="The run folder.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE...", help="Change a setting, as in reward.xp=1."),
    ] = None,
    show: Annotated[
        bool, typer.Option("--show", help="Print every setting, with what it does, and stop.")
    ] = False,
    track: Annotated[
        list[str] | None,
        typer.Option(metavar="tensorboard|wandb", help="Log there too. May be repeated."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train an agent. Run it again, and it resumes."""
    from longgame import train as training
    from longgame.cli import arguments, terminal
    from longgame.cli.results import shown_if_unsaved
    from longgame.core import UsageError
    from longgame.train.recipe import as_toml, load_recipe
    from longgame.train.result import Trained
    from longgame.train.trainers import find_trainer

    settings = arguments.key_values("setting", [*(changes or []), *(more or [])])
    checked = load_recipe(recipe, settings)
    if show and as_json:
        terminal.print_json(checked.to_json())
        return
    if show:
        terminal.print_text(as_toml(checked))
        return
    if not out:
        raise UsageError("Name the run folder with --out DIR.")
    show_result = terminal.print_json if as_json else _show
    try:
        with (
            shown_if_unsaved(Trained, show_result),
            terminal.output_kept_clean(as_json),
            _live_line() as progress,
        ):
            result = training.train(recipe, out, settings, progress=progress, track=track or ())
    except KeyboardInterrupt:
        print("Stopped. The same command resumes from the last checkpoint.", file=sys.stderr)
        raise
    show_result(result)
    if not as_json:
        steps = [f"longgame report {result.folder}"]
        if command := find_trainer(checked.trainer).next_command:
            steps.insert(0, f"{command} {result.folder}")
        steps += [f"play with --agent {result.agent}"] if result.agent else []
        terminal.print_text(f"Next: {', or '.join(steps)}")


def _show(result: "Trained") -> None:
    from longgame.cli import tables, terminal
    from longgame.cli.results import with_interval

    resumed = f", resumed from step {result.resumed_from:,}" if result.resumed_from else ""
    state = "Already finished:" if result.resumed_from == result.steps else "Trained"
    terminal.print_text(
        f"{state} {result.steps:,} steps in {result.cpu_seconds / 60:.1f} CPU minutes"
        f"{resumed if state == 'Trained' else ''}."
    )
    if result.agent:
        tables.show_comparison(result.comparison or [], result.objective)
        return
    terminal.print_text(
        f"Best checkpoint: step {result.best_step:,}, with {with_interval(result.best)} "
        f"{result.objective} on the held-out games that chose it."
    )
    if result.truncated:
        terminal.print_text(f"{result.truncated:,} of those games were truncated.")


def report(
    runs: Annotated[list[str], typer.Argument(metavar="DIR...", help="One run folder or more.")],
    out: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A .png or .svg. By default, the first's report.png."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Draw the learning curves of one run, of several side by side, or of a study."""
    from longgame import research
    from longgame import train as training
    from longgame.cli import terminal

    is_study = len(runs) == 1 and out is None and research.is_study(runs[0])
    path = research.report(runs[0]) if is_study else training.report(runs, out)
    if as_json:
        terminal.print_json({"file": str(path)})
    else:
        terminal.print_text(f"Wrote {path}")


def check_gpu(
    device: Annotated[str, typer.Option(metavar="NAME", help="cuda, cuda:N, mps or cpu.")] = "cuda",
    as_json: AsJson = False,
) -> None:
    """Try every GPU path at a tiny size, with no download."""
    from longgame.cli import terminal
    from longgame.core.extras import needing_extra

    with needing_extra("train-lm"):
        from longgame.bench.device import check_device
    results = []
    for each in check_device(device):
        results.append(each)
        if not as_json:
            terminal.print_text(f"{'pass' if each.passed else 'FAIL'}  {each.name}: {each.detail}")
    if as_json:
        terminal.print_json({"device": device, "paths": results})
    if not all(each.passed for each in results):
        raise typer.Exit(1)


@contextmanager
def _live_line() -> Iterator["Progress"]:
    """A terminal gets a line that is redrawn. A log gets that line at each checkpoint."""
    from datetime import timedelta

    from rich.console import Console
    from rich.live import Live

    from longgame.cli.results import digits_for, with_interval

    errors = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    speed = 0.0

    def show(status: "Status") -> None:
        nonlocal speed
        speed += (status.steps_per_second - speed) * (1 - SPEED_MEMORY if speed else 1)
        done = f"{status.step / status.steps:4.0%} step {status.step:,}"
        done += f" ({status.doing})" if status.doing else ""
        pace = ""
        if speed:
            left = timedelta(seconds=round((status.steps - status.step) / speed))
            rate = f"{speed:,.0f} steps/s" if speed >= 10 else f"{1 / speed:,.1f} s/step"
            pace = f"{rate}  {left} left"
        if status.evaluation:
            held_out = with_interval(status.evaluation)
            errors.print(f"{done}  held-out {status.objective} {held_out}  {pace}")
        recent = "-" if status.recent is None else f"{status.recent:.{digits_for(status.recent)}f}"
        if errors.is_terminal:
            line.update(f"{done}  {status.objective} {recent}  {pace}", refresh=True)

    with Live(
        "", console=errors, transient=True, auto_refresh=False, redirect_stdout=False
    ) as line:
        yield show
