import json
import socket
from dataclasses import asdict

import pytest

from longgame import entries
from longgame.loot_learning.formats.archive import write_archive
from longgame.research.ledger import Ledger
from support.cluster import MEMBER, two_nodes
from support.command import longgame, start_longgame
from support.entries import small_model
from support.server import eventually
from support.studies import SMOKE_ONLY, measured


@pytest.fixture(scope="module")
def nodes():
    with two_nodes() as found:
        yield found


@pytest.fixture(autouse=True)
def as_a_member(monkeypatch):
    for name, value in MEMBER.items():
        monkeypatch.setenv(name, value)


def printed(*arguments, **settings):
    run = longgame(*arguments, "--json", **settings)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


@pytest.mark.slow
def test_an_audit_and_a_score_are_those_of_one_process(nodes, tmp_path):
    audit = ["audit", "heist", "--task", "level_1", "--steps", 200, "--episodes", 10, "--out"]
    alone = longgame(*audit, tmp_path / "alone", "--workers", 1, "--json")
    spread = longgame(*audit, tmp_path / "spread", "--ray", nodes[0], "--json")
    assert json.loads(spread.stdout) == json.loads(alone.stdout), spread.stderr
    (entry := tmp_path / "entry.zip").write_bytes(write_archive(small_model()))
    score = printed("entry", "score", entry, "--worlds", 3000, "--ray", nodes[0])
    assert score == asdict(entries.score(entry, worlds=3000, threads=1))


@pytest.mark.slow
def test_a_study_is_that_of_one_machine(nodes, tmp_path):
    (tmp_path / "plan.toml").write_text(SMOKE_ONLY)
    for name, place in (("alone", ["--workers", 1]), ("spread", ["--ray", nodes[0]])):
        printed("research", "plan.toml", "--out", name, "--until", "smoke", *place, cwd=tmp_path)
    assert measured(Ledger(tmp_path / "spread")) == measured(Ledger(tmp_path / "alone")) != []


@pytest.mark.slow
def test_a_jobs_own_failure_is_told_as_it_would_be_here(nodes):
    call = ["ladder", "heist", "--task", "level_1", "--agent", "py:support.agents:crasher"]
    here, there = longgame(*call), longgame(*call, "--ray", nodes[0])
    assert (there.returncode, there.stderr) == (1, here.stderr)


@pytest.mark.slow
def test_a_node_that_dies_midway_loses_and_doubles_no_episode(nodes, tmp_path):
    call = ["ladder", "heist", "--task", "level_1", "--episodes", 3000]
    call += ["--agent", "py:support.agents:stalls_on_the_second_node"]
    with start_longgame(*call, "--ray", nodes[0], "--json", cwd=tmp_path) as run:
        eventually(lambda: (tmp_path / "second").exists() or run.poll() is not None, seconds=120)
        assert run.poll() is None, run.stderr.read()
        nodes[1].kill()
        output, errors = run.communicate(timeout=240)
    assert {path.name for path in tmp_path.iterdir()} == {"head", "second"}, errors
    assert json.loads(output) == printed(*call, cwd=tmp_path)


def test_a_wrong_address_is_refused_at_once():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        closed = f"127.0.0.1:{probe.getsockname()[1]}"
    for address, status, cause in (
        (closed, 1, "No Ray cluster answers"),
        ("local", 2, "HOST:PORT"),
    ):
        run = longgame("ladder", "heist", "--task", "level_1", "--ray", address)
        assert (run.returncode, cause in run.stderr) == (status, True), run.stderr
