import subprocess
import sys
from pathlib import Path

import pytest

from longgame.audit import audit
from longgame.audit.settings import FULL_STEPS
from support.audits import PATIENCE, STEPS, Findings


@pytest.fixture(scope="session")
def zoo_url():
    """One OpenEnv server for every environment in the zoo, each under its class's name."""
    command, pipe = [sys.executable, "-m", "support.zoo.serving"], subprocess.PIPE
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], stdin=pipe, stdout=pipe) as zoo:
        yield f"http://127.0.0.1:{int(zoo.stdout.readline())}"
        zoo.kill()


@pytest.fixture
def examine(request, monkeypatch):
    """Audits a game, a name, `MODULE.CLASS` of the zoo, or `/CLASS` through its server."""
    for kind in FULL_STEPS:
        monkeypatch.setitem(FULL_STEPS, kind, STEPS)

    def run(target, out=None, seconds=PATIENCE, **settings):
        if isinstance(target, str) and target.startswith("/"):
            target = request.getfixturevalue("zoo_url") + target
        elif isinstance(target, str) and ":" not in target:
            target = f"py:support.zoo.{target.replace('.', ':')}"
        return Findings(audit(target, out, seconds=seconds, **settings))

    return run
