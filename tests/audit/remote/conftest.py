import subprocess
import sys
from pathlib import Path

import pytest

from longgame.audit.remote import audit_server

PATIENCE = 600
"""Seconds, which no test should need: each is bounded by its steps."""


@pytest.fixture(scope="session")
def zoo_url():
    """One server for every environment in `zoo`, each under its class's name."""
    command, pipe = [sys.executable, "-m", "zoo.serving"], subprocess.PIPE
    with subprocess.Popen(command, cwd=Path(__file__).parent, stdin=pipe, stdout=pipe) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        server.kill()


class Findings(dict):
    """An audit's checks by their ids."""

    def __init__(self, audit):
        super().__init__({check.id: check for check in audit.checks})
        self.audit = audit

    def having(self, *statuses):
        return {check.id for check in self.values() if check.status in statuses}


@pytest.fixture
def examine(request):
    def run(name, steps=1500, seconds=PATIENCE, **settings):
        target = name if ":" in name else f"{request.getfixturevalue('zoo_url')}/{name}"
        return Findings(audit_server(target, steps=steps, seconds=seconds, **settings))

    return run
