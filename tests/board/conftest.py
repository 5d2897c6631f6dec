import sys
from subprocess import CompletedProcess

import pytest

from longgame import cli
from support.board import opened
from support.launcher import launcher


@pytest.fixture(scope="package")
def _launcher(tmp_path_factory):
    with launcher(tmp_path_factory.mktemp("logs")) as start:
        yield start


@pytest.fixture
def start(_launcher, database_url):
    """Start a server or a worker on each kind of database."""

    def start(*arguments):
        start.all.append(_launcher(*arguments, f"--db={database_url}"))
        return start.all[-1]

    start.all = []
    yield start
    for command in start.all:
        command.process.kill()


@pytest.fixture
def cup(tmp_path):
    with opened(tmp_path / "cup.db") as made:
        yield made


@pytest.fixture
def either_cup(database_url):
    """On each kind of database."""
    with opened(database_url) as made:
        yield made


@pytest.fixture
def board(monkeypatch, capsys, tmp_path):
    """`longgame board`, in this process, which spares each call a second of imports."""
    monkeypatch.setattr(cli, "_prepare_process", lambda: None)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LONGGAME_DB", str(tmp_path / "cup.db"))
    monkeypatch.setenv("no_proxy", "*")
    for name in ("SERVER", "SERVER_TOKEN", "ENTRANT_TOKEN"):
        monkeypatch.delenv(f"LONGGAME_{name}", raising=False)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["longgame", "board", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        result = CompletedProcess(arguments, ended.value.code, *capsys.readouterr())
        assert result.returncode == status, result
        return result

    return run
