"""The `longgame` command: arguments in, text out, and no logic."""

import io
import os
import signal
import sys

from longgame.cli.commands import app

FAILED, WRONG_CALL = 1, 2


def main() -> None:
    _prepare_process()
    try:
        app(prog_name="longgame")
    except Exception as error:
        # Imported here so that `longgame --help` does not load Pydantic.
        from longgame.core import LonggameError, UsageError
        from longgame.core.text import printable

        if not isinstance(error, LonggameError | OSError):
            raise
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(WRONG_CALL if isinstance(error, UsageError) else FAILED)


def _prepare_process() -> None:
    # Ending by an exception lets a record be saved, and workers be stopped.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    # PyTorch's threads spin while they wait for each other, by default for so long that a model
    # crawls when another program has one of the cores. This is read when PyTorch is loaded.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    if sys.stdout is None:
        sys.exit("Error: standard output is closed.")
    if isinstance(sys.stdin, io.TextIOWrapper):
        # `Game.read` refuses the one line that is not UTF-8. A strict reader drops those around it.
        sys.stdin.reconfigure(errors="surrogateescape")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
