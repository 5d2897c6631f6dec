import json
import sys

import pytest

from support.command import longgame


def test_a_score_prints_one_object_with_the_promised_fields():
    run = longgame("entry", "score", "champion", "--bank", 1, 2**64 - 1, "--worlds", 4, "--json")
    result = json.loads(run.stdout)
    assert {"sha256", "architecture", "mean_xp", "truncated"} <= set(result)
    assert list(result["per_seed"]) == ["1", str(2**64 - 1)]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only on Linux does PyTorch use GNU OpenMP.")
@pytest.mark.parametrize(
    ("own", "spins"),
    [({}, 1000), ({"OMP_WAIT_POLICY": "PASSIVE"}, 0)],
)
def test_waiting_threads_soon_give_up_their_core_unless_the_user_chose(own, spins, monkeypatch):
    for name in ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY"):
        monkeypatch.delenv(name, raising=False)
    for name, value in (own | {"OMP_DISPLAY_ENV": "VERBOSE"}).items():
        monkeypatch.setenv(name, value)
    run = longgame("entry", "score", "champion", "--bank", 1, "--worlds", 1)
    assert f"GOMP_SPINCOUNT = '{spins}'" in run.stderr


def test_a_refused_archive_gives_its_rule_and_status_1(tmp_path):
    (tmp_path / "entry.zip").write_text("not a zip")
    run = longgame("entry", "check", tmp_path / "entry.zip", "--json")
    assert (run.returncode, json.loads(run.stdout)["rule"]) == (1, 1)
    assert "Rule 1: " in run.stderr


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (["train", "loot-quik", "--out", "run"], "Did you mean 'loot-quick'"),
        (["train", "loot-quick", "--out", "run", "--set", "steps=9", "gama=1"], "'gamma'"),
        (["train", "loot-quick"], "--out"),
        (["entry", "score", "champion", "--worlds", 0], "worlds"),
        (["audit", "heist", "--connections", 2], "audit of a game"),
    ],
)
def test_a_wrong_call_gives_its_cause_and_status_2_and_writes_nothing(call, cause, tmp_path):
    run = longgame(*call, cwd=tmp_path)
    assert (run.returncode, cause in run.stderr, [*tmp_path.iterdir()]) == (2, True, [])
