"""A cap on the size of files fails a write part of the way through, as a full disk does."""

import json
import re
import resource
import signal
import subprocess
import sys

import pytest

from longgame.core.files import Saves, write_atomically
from longgame.evaluate import replay
from longgame.evaluate.cache import EpisodeFolder
from longgame.train import train
from support.command import longgame, start_longgame
from support.models import mock_model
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


@pytest.mark.slow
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


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize(
    ("call", "file", "key", "shown"),
    [
        ("play heist --agent reference --seed 3 --record {}/game", "game", "outcome", "reference"),
        ("ladder heist --task level_1 --episodes 4 --out {}", "ladder.json", "rows", "heuristic"),
        ("entry pack champion --out {}/mine.zip", "mine.zip", "sha256", "SHA-256"),
        (
            "audit heist --agent random --task level_1 --episodes 40 --workers 1 --out {}",
            "audit.json",
            "checks",
            "agent_progress",
        ),
    ],
)
def test_a_result_that_cannot_be_saved_is_printed(call, file, key, shown, as_json, tmp_path):
    run = capped(100, *call.format(tmp_path).split(), *["--json"] * as_json)
    assert run.returncode == 1
    assert f"not saved. Cannot write {tmp_path / file}: File too large." in run.stderr
    assert json.loads(run.stdout)[key] if as_json else shown in run.stdout
    assert not re.search("Saved in|Wrote|The report is", run.stdout)
    assert not [*tmp_path.iterdir()]


def test_a_models_ladder_plays_on_though_no_episode_can_be_saved(tmp_path):
    with mock_model("noop") as mock:
        call = ["ladder", "heist", "--task", "level_1", "--episodes", 3, "--agent", mock.spec()]
        run = capped(100, *call, "--out", tmp_path, "--json")
    result = json.loads(run.stdout)
    assert (run.returncode, result["folder"], result["rows"][0]["lost"]) == (1, None, 0)
    assert run.stderr.count("The ladder goes on") == 1


def test_saves_that_overlap_tell_of_a_full_disk_once(tmp_path, caplog):
    folder, blocked = EpisodeFolder(tmp_path, True, Saves()), tmp_path / "file"
    blocked.touch()
    with folder.saving():
        with folder.saving():
            write_atomically(blocked / "one", b"")
        write_atomically(blocked / "other", b"")
    assert caplog.text.count("The ladder goes on") == 1


@pytest.mark.slow
def test_a_run_whose_last_checkpoint_does_not_fit_prints_its_result(tmp_path):
    settings = [f"{k}={v}" for k, v in (TINY | {"steps": 512}).items()]
    call = ["train", "loot-quick", "--out", tmp_path, "--json", "--set", *settings]
    run = capped(20_000, *call)
    assert run.returncode == 1
    assert "not saved" in run.stderr
    assert json.loads(run.stdout)["best"] == json.loads(longgame(*call).stdout)["best"]
    assert capped(100, *call).returncode == 0
