import signal
import subprocess

import pytest

from longgame.evaluate import replay
from support.command import start_longgame


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_their_ladder_however_it_ends(how):
    with start_longgame(
        "ladder", "heist", "--agent", "py:support.agents:sleeper", "--workers", 2
    ) as run:
        assert run.stderr.readline().strip().isdecimal()
        run.send_signal(how)
        # The pipes close only when the last process that holds them has ended.
        try:
            _, errors = run.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            run.kill()
            pytest.fail("A worker outlived the ladder.")
    assert "Traceback" not in errors


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_game_is_saved_and_its_seed_is_shown(how, tmp_path):
    with start_longgame("play", "heist", "--record", tmp_path / "cut.jsonl") as run:
        run.stdin.write("noop\n")
        run.stdin.flush()
        while not run.stderr.readline().startswith("Turn 2"):
            assert run.poll() is None
        run.stderr.read(len("crew> "))
        run.send_signal(how)
        try:
            run.wait(30)
        except subprocess.TimeoutExpired:
            # Python leaves a signal pending if it comes just before a blocking read begins.
            run.send_signal(how)
        output = run.stdout.read()
    episode = replay(tmp_path / "cut.jsonl").episode
    assert [turn.move for turn in episode.turns] == ["noop"]
    assert f"seed {episode.seed}" in output
    assert "so far" in output
