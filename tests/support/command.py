import os
import signal
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]


def python_path(*more):
    """So that a child runs the source beside these tests, whichever copy is installed."""
    return os.pathsep.join(map(str, [TESTS, *more, TESTS.parent / "src"]))


def _hear_signals():
    # A test run in the background inherits these as ignored.
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def start_longgame(*arguments, path=(), cwd=None):
    """Start the installed command, with pipes."""
    return subprocess.Popen(
        [Path(sys.executable).with_name("longgame"), *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": python_path(*path)},
        preexec_fn=_hear_signals,
    )


def longgame(*arguments, typed="", **settings):
    """Run the installed command to its end."""
    with start_longgame(*arguments, **settings) as run:
        output, errors = run.communicate(typed)
    return subprocess.CompletedProcess(arguments, run.returncode, output, errors)
