import json
import re
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import jsonschema
import pytest

import longgame
from longgame.core import held_out_seeds
from longgame.core.seeds import HELD_OUT_RANGE, TRAINING_RANGE
from longgame.evaluate import play
from longgame.games import game_names
from longgame.match import SeatEnv
from longgame.match.record import parse_record
from support.server import eventually

SEATS = [(name, seat) for name in game_names() for seat in longgame.make(name).seats]


def as_sent(game, seen):
    fields = {name: getattr(seen, name) for name in ("prompt", "moves", "error", "components")}
    fields |= {"view": game.view_json(seen.view), "truncated": seen.truncated, "metadata": {}}
    return json.loads(json.dumps(fields | {"outcome": seen.outcome and asdict(seen.outcome)}))


@pytest.mark.parametrize(("name", "seat"), SEATS)
def test_openenvs_client_gets_the_same_episode_as_play_in_process(server, name, seat):
    game, seed = longgame.make(name), 2**64 - 5
    task = list(game.tasks)[-1]
    expected = play(game, {seat: "reference"}, task=task, seed=seed)
    local, schemas = SeatEnv(game, seat), server.get(f"/env/{name}/schema")
    actions, observations = map(
        jsonschema.Draft202012Validator, (schemas["action"], schemas["observation"])
    )
    with server.env(name) as env:
        results, seen = [env.reset(task=task, seed=str(seed), seat=seat)], [local.reset(task, seed)]
        for number, turn in enumerate(t for t in expected.turns if t.seat == seat):
            action = {"move": turn.move if number % 2 else turn.action}
            actions.validate(action)
            results.append(env.step(action))
            seen.append(local.step(turn.move))
        state = env.state()
    assert [result.observation for result in results] == [as_sent(game, each) for each in seen]
    assert [result.done for result in results] == [False] * (len(results) - 1) + [True]
    assert sum(result.reward for result in results[1:]) == pytest.approx(expected.returns[seat])
    for result in (*results[:3], results[-1]):
        observations.validate(result.observation)
    stored, _ = parse_record(
        server.http.get(f"/api/episodes/{state['stored_as']}/record").content, ""
    )
    assert (stored.turns, stored.outcome, stored.seed) == (expected.turns, expected.outcome, seed)
    assert stored.agents[seat].spec == "remote"


def test_openenvs_validator_passes_every_game(server):
    # One process for them all, since OpenEnv's command takes seconds to load.
    script = (
        "import sys; from openenv.cli.__main__ import app\n"
        "for url in sys.argv[1:]: assert not app(['validate', '--url', url], standalone_mode=False)"
    )
    urls = [f"{server.url}/env/{name}" for name in [*game_names(), "cards"]]
    run = subprocess.run([sys.executable, "-c", script, *urls], capture_output=True, text=True)
    assert (run.returncode, run.stdout.count("Verdict: PASS")) == (0, len(urls)), run


def test_a_strangers_game_is_served_and_a_broken_one_is_reported(server):
    with server.socket("cards") as env:
        env.reset(seed=3, seat="south", opponents={"north": "guarded:random"})
        assert [env.step(card)["done"] for card in "012"] == [False, False, True]
    listed = {game["name"]: game for game in server.get("/api/games")["games"]}
    assert listed["cards"]["agents"]["north"] == [
        "random",
        "reference",
        "blabber",
        "gated",
        "ledger",
    ]
    assert "missing" not in listed
    assert "The game missing is not served" in server.log


def test_tasks_and_splits_are_served_as_the_arguments_of_a_reset(server, heist):
    root = "/env/heist/heist"
    assert [split["name"] for split in server.get(f"{root}/splits")] == ["train", "test"]
    assert server.http.post(f"{root}/num_tasks", json={"split": "test"}).json() == {
        "num_tasks": len(heist.tasks)
    }
    assert server.http.post(f"{root}/tasks", json={"split": "dev"}).status_code == 422
    assert server.get("/env/heist/metadata")["description"] == heist.summary
    task = server.http.post(f"{root}/task", json={"split": "test", "index": 2}).json()["task"]
    with server.socket("heist") as env:

        def seed_of(**arguments):
            env.reset(**arguments)
            assert env.state()["seed"] is None
            assert env.step("extract docklands no")["done"]
            return int(env.state()["seed"])

        assert seed_of(**task) in HELD_OUT_RANGE
        assert env.state()["task"] == list(heist.tasks)[2]
        assert seed_of(split="test", seed=4) == held_out_seeds(0, 5)[4]
        assert seed_of(seed=None) in TRAINING_RANGE
        assert seed_of() != seed_of()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"task": "data"}, "Unknown negotiation task 'data'. Did you mean"),
        ({"sead": 1}, "Unknown field 'sead'"),
        ({"self": 1}, "Unknown field 'self'"),
        ({"seed": -1}, "A seed is a whole number"),
        ({"seed": True}, "A seed is a whole number"),
        ({"seed": held_out_seeds(0, 1)[0], "split": "train"}, "belongs to the test split"),
        ({"seat": "judge"}, "Unknown negotiation seat"),
        ({"options": {"reward": "all"}}, "Bad negotiation option reward"),
        ({"opponents": {"vendor": "random"}}, "Unknown opponent's seat"),
        ({"opponents": {"client": "remote"}}, "POST /api/matches"),
        ({"opponents": {"client": "human"}}, "only built-in agents"),
    ],
)
def test_a_bad_reset_is_explained_and_leaves_no_episode_to_step_in(server, arguments, message):
    with server.socket("negotiation") as env:
        env.reset(seed=1)
        assert message in env.reset(**arguments)["message"]
        assert "Call reset before step" in env.step("accept")["message"]


def test_steps_before_a_reset_and_after_the_end_are_refused(server):
    with server.env("heist") as env:
        with pytest.raises(RuntimeError, match="it is lost and was not scored"):
            env.step({"move": "noop"})
        env.reset(episode_id="mine")
        assert env.step({"move": "extract docklands no"}).done
        with pytest.raises(RuntimeError, match="has ended"):
            env.step({"move": "noop"})
        assert (env.state()["episode_id"], env.state()["step_count"]) == ("mine", 1)


@pytest.mark.parametrize(
    "move",
    ["dance", "", 7, None, [], {"action_type": "fly"}, "x" * 5000, "\0"],
    ids=lambda m: repr(m)[:20],
)
def test_a_wrong_move_is_explained_priced_and_stored(server, move):
    with server.socket("heist") as env:
        env.reset()
        reply = env.step(move)
        assert reply["observation"]["error"]
        assert reply["observation"]["components"] == {"mistake": -0.01, "deposit": -0.12}
        assert reply["reward"] == pytest.approx(-0.13)
        assert env.step("extract docklands no")["done"]
        assert server.get(f"/api/episodes/{env.state()['stored_as']}/replay")["verified"]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ("{", "Invalid JSON"),
        ("[]", "is a JSON object"),
        ("[" * 5000, "Invalid JSON"),
        (b"{}", "text frame"),
        ('{"type": "step", "data": {"move": "\\ud800"}}', "Invalid JSON"),
        ('{"type": "step", "data": {"move": NaN}}', "Invalid JSON"),
        ('{"type": "step", "data": {"action": "noop"}}', "Unknown field 'action'"),
        ('{"type": "step", "data": {"move": "noop"}, "x": 1}', "Unknown field 'x'"),
        ('{"type": "step", "data": "noop"}', "Bad field 'data'"),
        ('{"type": "dance"}', "Unknown message type"),
        ('{"type": "step", "data": {"move": "%s"}}' % ("é" * 40_000), "at most 65,536 bytes"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_bad_message_is_explained_and_the_episode_goes_on(server, frame, message):
    with server.socket("heist") as env:
        env.reset()
        assert message in env.say(frame)["message"]
        assert env.step("noop")["observation"]["view"]["step_count"] == 1


def test_plain_http_play_is_pointed_to_what_works(server):
    for method, route in (("POST", "reset"), ("POST", "step"), ("GET", "state")):
        reply = server.http.request(method, f"/env/heist/{route}", json={})
        assert reply.status_code == 400
        assert "/env/heist/ws" in reply.text
        assert "/api/matches" in reply.text


def test_a_client_at_a_wrong_root_is_told_the_right_ones(server):
    with server.env("hiest") as env, pytest.raises(RuntimeError, match="/env/heist, "):
        env.reset()
    assert server.get("/env/heist", follow_redirects=True)["ws"] == "/env/heist/ws"


def test_a_seed_fixes_the_episode_among_many_at_once(server, negotiation):
    def episode(seed):
        with server.socket("negotiation") as env:
            replies = [env.reset(seed=seed % 4, opponents={"client": "random"})]
            while not replies[-1]["done"]:
                replies.append(env.step(replies[-1]["observation"]["moves"][-1]))
            return replies

    alone = [episode(seed) for seed in range(4)]
    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(episode, range(32))) == alone * 8
    assert alone[0] != alone[1]


def test_a_plain_step_is_answered_as_openenvs_own_handler_would(server):
    def replies(**more):
        with server.socket("negotiation") as env:
            env.reset(seed=1)
            steps = [
                {"type": "step", "data": {"move": move, **more}}
                for move in ("hm", "walk away", "accept")
            ]
            return [env.say(json.dumps(step)) for step in steps]

    # A step with metadata is left to OpenEnv.
    plain = replies()
    assert plain == replies(metadata={})
    assert (plain[1]["done"], plain[2]["code"]) == (True, "EXECUTION_ERROR")


def test_a_session_made_by_openenv_resumes_after_its_socket_drops(server):
    call = {"jsonrpc": "2.0", "id": 1, "method": "openenv/session/create", "params": {}}
    session = server.http.post("/env/heist/mcp", json=call).json()["result"]["session_id"]
    with server.socket("heist", f"?session_id={session}") as env:
        env.reset()
        env.step("noop")

    def resumed():
        with server.socket("heist", f"?session_id={session}") as env:
            return env.step("extract docklands no").get("observation")

    assert eventually(resumed)["view"]["step_count"] == 2


def test_the_example_for_verifiers_names_resets_that_the_server_takes(server):
    example = Path(__file__).parents[2] / "examples" / "verifiers" / "heist.toml"
    taskset = tomllib.loads(example.read_text())["env"]["taskset"]
    with server.socket(taskset["base_url"].rpartition("/")[2]) as env:
        assert all(env.reset(**reset)["observation"]["moves"] for reset in taskset["resets"])


def test_the_manuals_clients_play_to_the_end(server, capsys):
    page = (Path(__file__).parents[2] / "docs" / "server.md").read_text()
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        example = {"__name__": "example"}
        exec(code, example)
        example["main"](server.url)
    assert len(capsys.readouterr().out.splitlines()) == 2
