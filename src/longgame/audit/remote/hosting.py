"""`py:MODULE:CLASS`: serving an author's environment in a process of its own, for one audit."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from longgame.audit.remote.budget import within
from longgame.core.errors import UsageError, quote
from longgame.core.specs import module_in
from longgame.core.text import printable

START_SECONDS = 180


@contextmanager
def hosted(target: str) -> Iterator[str]:
    """Yield the address of a local server. A crash or a hang stays in its process."""
    if not (spec := re.fullmatch(r"py:([^:]+):([^:]+)", target)):
        raise UsageError(
            f"Name an environment as py:MODULE:CLASS, as in py:my_env:Maze, not {quote(target)}."
        )
    module = module_in(target)
    command = [sys.executable, "-P", "-m", f"{__package__}.host", f"{module}:{spec[2]}", *sys.path]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        try:
            try:
                line = within(START_SECONDS, process.stdout.readline)
            except TimeoutError:
                raise UsageError(f"{target} did not start in {START_SECONDS} seconds.") from None
            said = json.loads(line) if line else {"error": "its process ended as it started."}
            if "error" in said:
                raise UsageError(f"Cannot serve {target}: {printable(said['error'])}")
            yield f"http://127.0.0.1:{said['port']}"
        finally:
            process.kill()
