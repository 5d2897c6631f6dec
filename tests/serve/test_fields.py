"""A reset chooses the fields of its observations."""

import asyncio

import pytest

import longgame
from longgame.evaluate import play
from longgame.match.record import parse_record
from longgame.serve.agent_registry import AgentRegistry
from longgame.serve.batch_writer import BatchWriter
from longgame.serve.running import without_telemetry
from longgame.serve.sessions import SessionPool
from longgame.serve.settings import Limits
from longgame.store import EpisodeStore, open_database


@pytest.mark.parametrize("name", ["heist", "negotiation", "ad-fraud", "loot-survivor"])
def test_with_the_prompt_alone_the_episode_and_its_record_are_the_same(server, name):
    game = longgame.make(name)
    expected = play(game, "reference", seed=5)
    moves = [turn.move for turn in expected.turns if turn.seat == game.seats[0]]
    with server.socket(name) as env:
        # OpenEnv answers a socket's first reset, and the guard answers the rest.
        first = [env.reset(seed=5, fields=["prompt"]), *map(env.step, moves)]
        stored_as = env.state()["stored_as"]
        whole = [env.reset(seed=5), *map(env.step, moves)]
        again = [env.reset(seed=5, fields=["prompt"]), *map(env.step, moves)]
    assert {"view", "moves", "outcome"} < whole[0]["observation"].keys()
    for reply in whole:
        reply["observation"] = {"prompt": reply["observation"]["prompt"], "metadata": {}}
    assert first == whole == again
    stored, _ = parse_record(server.http.get(f"/api/episodes/{stored_as}/record").content, "")
    assert (stored.turns, stored.last_saw) == (expected.turns, expected.last_saw)
    assert server.get(f"/api/episodes/{stored_as}/replay")["verified"]


def test_any_fields_can_be_chosen_on_a_session_and_in_a_match(server):
    call = {"jsonrpc": "2.0", "id": 1, "method": "openenv/session/create", "params": {}}
    session = server.http.post("/env/heist/mcp", json=call).json()["result"]["session_id"]
    with server.socket("heist", f"?session_id={session}") as env:
        whole = env.reset(seed=1)["observation"]
        assert env.reset(seed=1, fields=["view", "reward"])["observation"] == {
            "view": whole["view"],
            "metadata": {},
        }
        assert env.step("give up")["observation"].keys() == {"view", "metadata"}
    crew = server.match("heist", seed=1, fields=["moves"])[1]["crew"]
    always = {"reward", "done", "seat", "turn", "your_move", "forfeited"}
    assert crew.view()["moves"] == whole["moves"]
    assert crew.move("noop").keys() == always | {"moves"}
    assert crew.view(recap=True).keys() == always | {"moves", "prompt"}
    assert crew.request("POST", "/forfeit").json()["done"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [(["promt"], "promt.*prompt"), ("prompt", "fields.*list"), ([1], "fields.0.*string")],
)
def test_a_wrong_field_is_refused_with_the_cause(server, fields, cause):
    with server.env("heist") as env:
        for _ in range(2):
            with pytest.raises(RuntimeError, match=cause):
                env.reset(fields=fields)
    reply = server.http.post("/api/matches", json={"game": "heist", "fields": fields})
    assert (reply.status_code, "fields" in reply.json()["detail"]) == (422, True)


def test_moves_that_were_not_chosen_are_not_listed(tmp_path, monkeypatch, heist):
    with without_telemetry():
        from longgame.serve.environment import GameEnvironment
    monkeypatch.setattr("longgame.serve.agent_registry.game_names", lambda: ["heist"])
    engine = open_database(tmp_path / "episodes.db")
    pool = SessionPool(AgentRegistry(), BatchWriter(EpisodeStore(engine)), Limits())
    env, listed = GameEnvironment(pool, heist), []
    monkeypatch.setattr(type(heist), "moves", lambda _, view: listed.append(view) or [])

    async def count(fields):
        await env.begin({"fields": fields})
        await env.play("noop")
        return len(listed)

    assert [asyncio.run(count(fields)) for fields in (["prompt"], None)] == [0, 2]
    engine.dispose()
