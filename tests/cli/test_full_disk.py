"""A cap on the size of files fails a write part of the way through, as a full disk does."""

import json
import resource
import signal
import subprocess
import sys

import pytest

from longgame.evaluate import replay
from longgame.train import train
from support.command import longgame, start_longgame
from support.server import eventually

TINY = {"steps": 8192, "worlds": 32, "checkpoint_every": 2048, "evaluation_worlds": 2}


def capped(size, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "longgame", *map(str, arguments)],
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )


def test_a_record_that_does_not_fit_leaves_the_old_one_whole(tmp_path):
    call = ["play", "heist", "--agent", "reference", "--record", tmp_path / "game.jsonl"]
    longgame(*call, "--seed", 1)
    run = capped(1000, *call, "--seed", 2)
    assert run.returncode == 1
    assert "game.jsonl" in run.stderr
    assert "Traceback" not in run.stderr
    assert replay(tmp_path / "game.jsonl").episode.seed == 1
    assert [path.name for path in tmp_path.iterdir()] == ["game.jsonl"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train("loot-quick", folder, TINY)
    return (folder / "resume.safetensors").read_bytes()


def test_a_run_resumes_after_a_full_disk_and_after_ctrl_c(unbroken, tmp_path):
    call = [
        "train",
        "loot-quick",
        "--out",
        tmp_path,
        "--set",
        *(f"{k}={v}" for k, v in TINY.items()),
    ]
    run = capped(len(unbroken) - 1000, *call)
    assert run.returncode == 1
    assert "resume.safetensors" in run.stderr
    assert "Traceback" not in run.stderr
    with start_longgame(*call) as stopped:
        eventually(lambda: (tmp_path / "resume.safetensors").exists())
        stopped.send_signal(signal.SIGINT)
        assert "Traceback" not in stopped.stderr.read()
    assert train("loot-quick", tmp_path, TINY).resumed_from > 0
    assert (tmp_path / "resume.safetensors").read_bytes() == unbroken
    assert not [*tmp_path.glob("**/*.tmp")]
    assert all(map(json.loads, (tmp_path / "training_summary.jsonl").read_text().splitlines()))
