import json
import signal

import pytest

from longgame.agents import make_agent
from longgame.core import held_out_seeds
from longgame.core.seeds import TRAINING_RANGE
from longgame.evaluate import play, replay
from longgame.match import SeatEnv, read_episode
from support.command import longgame, start_longgame
from support.mcp import GAMES, over_stdio
from support.server import eventually

NOISY = """
import os, sys
from support.served import Fragile as Game

print("Noise at import.")

def opponent(view, stream):
    print("Noise in a move.", flush=True)
    os.write(1, b"Noise below Python.\\n")
    assert sys.stdin.read() == ""
    return "0"
"""


def records(folder):
    return sorted(folder.rglob("*.jsonl"))


@pytest.mark.parametrize("game", GAMES)
def test_the_official_client_plays_a_game_to_its_end_and_the_record_verifies(game, tmp_path):
    with over_stdio(tmp_path, game) as client:
        seen = client.play_out()
        [path] = records(tmp_path / "longgame" / "episodes")
    result = replay(path)
    episode = result.episode
    seat = next(seat for seat, player in episode.agents.items() if player.spec == "mcp")
    assert result.verified
    assert episode.outcome.reason == seen[-1]["reason"] != "gave_up"
    assert episode.outcome.objectives[seat] == seen[-1]["objective"]
    assert sum(turn.seat == seat for turn in episode.turns) == len(seen) - 1
    assert (episode.chosen_seed, episode.seed in TRAINING_RANGE) == (False, True)
    assert str(episode.seed) not in json.dumps(seen)


def test_the_operator_sets_the_table_and_the_model_reads_the_usual_prompts(negotiation, tmp_path):
    task, seeds = list(negotiation.tasks)[1], held_out_seeds(0, 3)
    flags = ["--seat=client", "--agent=vendor=linear", "--split=test", "--seed=0", "--out=kept"]
    env = SeatEnv(negotiation, "client", {"vendor": make_agent("linear", negotiation, "vendor")})
    scripted = play(
        negotiation, {"vendor": "linear", "client": "reference"}, task=task, seed=seeds[0]
    )
    with over_stdio(tmp_path, "negotiation", f"--task={task}", *flags) as client:
        arguments = {name: [*t.inputSchema["properties"]] for name, t in client.tools().items()}
        assert arguments == {"start": ["task"], "play": ["move"], "give_up": []}
        assert "Call `start`" in client.refusal("play", move="accept")
        assert client.call("start")["prompt"].startswith(env.reset(task, seeds[0]).prompt)

        # None of these costs anything, or ends the episode.
        assert "'seed' was unexpected" in client.refusal("start", seed=7)
        assert task in client.refusal("start", task="simple_saas")
        assert "'move' is a required" in client.refusal("play")
        assert "Unknown tool 'state'" in client.refusal("state")
        assert records(tmp_path) == []

        for move in [turn.move for turn in scripted.turns if turn.seat == "client"]:
            last = client.call("play", move=move)
            assert last["prompt"].startswith(env.step(move).prompt)
        assert last["objective"] == scripted.outcome.objectives["client"]
        assert "has ended" in client.refusal("give_up")

        client.call("start")
        assert client.call("play", move="??")["prompt"].startswith("Illegal move. ")
        assert client.call("start")["prompt"].startswith("Your last episode counts as given up.")
    results = [replay(path) for path in records(tmp_path / "kept")]
    assert [result.episode.seed for result in results] == seeds
    assert all(result.verified and result.episode.chosen_seed for result in results)
    reasons = [result.episode.outcome.reason for result in results]
    assert reasons == [scripted.outcome.reason, "gave_up", "gave_up"]


def test_only_protocol_reaches_the_client_and_a_crash_shows_no_secret(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    seat = "south"
    with over_stdio(tmp_path, "py:noisy:Game", f"--agent={seat}=py:noisy:opponent") as client:
        client.call("start")
        client.call("play", move="1")
        told = client.refusal("play", move="13")
        assert "not scored" in told
        assert "SECRET" not in told
        assert "No episode is open" in client.refusal("play", move="1")
        assert records(tmp_path) == []
        client.call("start")
        together = [client.begin_call("play", move="1") for _ in range(3)]
        assert [each.result().structuredContent["done"] for each in together].count(True) == 1
        assert client.strays == []
    log = (tmp_path / "log").read_text()
    assert all(words in log for words in ("SECRET", "at import", "in a move", "below Python"))


def test_an_outside_environment_is_played_with_its_settings(tmp_path):
    name = "py:support.strangers:Riddle"
    with over_stdio(tmp_path, name, "--reset=top=1", "--success=py:support.strangers:solved") as it:
        assert "from 1 to 1," in it.call("start")["prompt"]
        last = it.call("play", move="guess 1")
        assert (last["done"], last["return"], last["objective"]) == (True, 1, 1)
        assert "strangers" not in f"{it.greeting} {it.tools()} {last}"
    [episode] = map(read_episode, records(tmp_path))
    assert (episode.game, episode.turns[0].move) == (name, "guess 1")


def test_a_record_that_cannot_be_written_waits_until_it_can(tmp_path):
    with over_stdio(tmp_path, "heist", "--out=kept") as client:
        client.call("start")
        (tmp_path / "kept").rmdir()
        (tmp_path / "kept").touch()
        assert client.call("give_up")["reason"] == "gave_up"
        (tmp_path / "kept").unlink()
    assert "tried again" in (tmp_path / "log").read_text()
    assert len(records(tmp_path)) == 1


def test_a_signal_settles_the_open_episode_while_the_input_is_open(tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "by hand", "version": "1"}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "start"}},
    ]
    with start_longgame("mcp", "heist", "--out", tmp_path) as run:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=run.stdin, flush=True)
            assert "id" not in message or "result" in json.loads(run.stdout.readline())
        run.send_signal(signal.SIGTERM)
        eventually(lambda: run.poll() is not None, 30)
        assert (run.returncode, run.stdout.read()) == (0, "")
        assert "Traceback" not in run.stderr.read()
    assert [read_episode(path).outcome.reason for path in records(tmp_path)] == ["gave_up"]


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--agent=reference", "SEAT=SPEC"),
        ("--agent=client=human", "A person cannot"),
        ("--seed=seven", "A seed is a whole number"),
    ],
)
def test_a_wrong_call_is_refused_before_any_message(flag, cause, tmp_path):
    run = longgame("mcp", "negotiation", flag, "--out", tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    assert cause in run.stderr
