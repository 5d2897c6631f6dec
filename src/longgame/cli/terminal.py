"""Results on standard output, and progress on standard error."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Table

from longgame.core.text import printable

WIDTH_WHEN_PIPED = 160


def console() -> Console:
    """A console that takes text as text, with no markup."""
    width = None if sys.stdout.isatty() else WIDTH_WHEN_PIPED
    return Console(width=width, markup=False, emoji=False, highlight=False)


def plain_table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for heading in others:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, default=asdict))


def print_text(text: str) -> None:
    if text:
        print(printable(text))


def start_log() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for name in ("longgame", "uvicorn.access"):
        logging.getLogger(name).setLevel(logging.INFO)


@contextmanager
def output_kept_clean(as_json: bool) -> Iterator[None]:
    """With `--json`, send whatever an agent prints to standard error, in any worker too."""
    if not as_json:
        yield
        return
    output = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(output, sys.stdout.fileno())
        os.close(output)


@contextmanager
def progress_bar(label: str, *, animate: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Yield a function to call with the work done and its total. Only a terminal shows the bar."""
    errors = Console(stderr=True)
    with Progress(
        label,
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=errors,
        transient=True,
        auto_refresh=animate,
        redirect_stdout=False,
        disable=not errors.is_terminal,
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=not animate)
