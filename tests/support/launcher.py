"""Real `longgame` commands that start at once, for tests that need many.

Run as a program, this loads the server once, and forks for each command that it reads.
"""

import gc
import json
import os
import re
import signal
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from support.command import python_path
from support.server import eventually

LEASE_SECONDS = 4

_READY = re.compile(r"open at (\S+) |Scoring the entries")


class Command:
    """One that has started: `longgame serve`, with its `address`, or `longgame board work`."""

    def __init__(self, pid, log):
        self.process, self._log = psutil.Process(pid), log
        ready = eventually(lambda: _READY.search(self.log) or has_ended(self.process))
        assert ready is not True, self.log
        self.address = ready[1]

    @property
    def log(self):
        return self._log.read_text()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def launcher(folder):
    """Yields a function that starts a `Command`. Any that are left at the end are killed."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("LONGGAME_")}
    with subprocess.Popen(
        [sys.executable, "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environment | {"PYTHONPATH": python_path(), "OMP_NUM_THREADS": "1"},
    ) as process:

        def start(*arguments):
            log = folder / f"{uuid.uuid4().hex}.log"
            log.touch()
            print(json.dumps([str(log), *arguments]), file=process.stdin, flush=True)
            return Command(int(process.stdout.readline()), log)

        yield start


def _main():
    from sqlalchemy import create_engine

    from longgame import cli
    from longgame.board import queue
    from longgame.serve.running import without_telemetry
    from longgame.serve.settings import ServerSettings
    from longgame.store import EpisodeStore

    with without_telemetry():
        from longgame.serve.app import create_app

    # Making one loads the games, which is half of a server's start.
    create_app(EpisodeStore(create_engine("sqlite://")), ServerSettings())
    gc.freeze()
    queue.LEASE_SECONDS = LEASE_SECONDS
    children = []
    for line in sys.stdin:
        log, *sys.argv[1:] = json.loads(line)
        if not (child := os.fork()):
            for output in (1, 2):
                os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), output)
            # A real command starts with a standard input that nothing has read.
            sys.stdin = Path(os.devnull).open()  # noqa: SIM115
            cli.main()
        children.append(child)
        print(child, flush=True)
    # None has been waited for, so each id is still its own.
    for child in children:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


if __name__ == "__main__":
    _main()
