import signal

import pytest
from mcp import McpError
from mcp.types import CancelledNotification, CancelledNotificationParams, ClientNotification

from longgame.core.seeds import HELD_OUT_RANGE
from longgame.store import open_database
from support.mcp import GAMES, over_http
from support.server import eventually, serving

GATED = '[[agents]]\nname = "gated"\ngame = "cards"\nspec = "py:support.served:Ledger"\n'
TOKEN = {"Authorization": "Bearer open-sesame"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), GATED, "--no-worker") as live:
        yield live


def newest(server, count=1):
    return server.get("/api/episodes", params={"limit": count})["episodes"]


@pytest.mark.parametrize("game", GAMES)
def test_the_official_client_plays_a_game_to_its_end_and_it_is_stored(game, server):
    with over_http(f"{server.url}/mcp/{game}") as client:
        seen = client.play_out()
        [stored] = newest(server)
    [seat] = [seat for seat in stored["seats"].values() if seat["agent"] == "remote"]
    assert (stored["game"], stored["source"], stored["played"]) == (game, "mcp", "unaided")
    assert stored["reason"] == seen[-1]["reason"] != "gave_up"
    assert (seat["return"], seat["objective"]) == (seen[-1]["return"], seen[-1]["objective"])
    assert stored["seed"] not in str(seen)
    assert server.get(f"/api/episodes/{stored['id']}/replay")["verified"]


def test_the_address_sets_the_table_and_no_episode_is_dropped_for_free(server):
    query = "seat=client&opponents.vendor=linear&split=test"
    with over_http(f"{server.url}/mcp/negotiation?{query}") as client:
        assert "'seed' was unexpected" in client.refusal("start", seed=7)
        client.call("start")
        client.call("start", task="hostile_renewal")
        assert server.open_episodes() == 1
    eventually(lambda: newest(server)[0]["task"] == "hostile_renewal")
    for stored in newest(server, 2):
        assert (stored["reason"], stored["seats"]["client"]["forfeited"]) == ("gave_up", True)
        assert stored["seats"]["vendor"]["agent"] == "linear"
        assert int(stored["seed"]) in HELD_OUT_RANGE
    assert server.open_episodes() == 0


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("seed=7", "Unknown parameter of the address 'seed'"),
        ("split=all", "Bad field 'split'"),
        ("options.colour=red", "colour"),
        ("opponents.client=py:os:getpid", "only built-in agents"),
    ],
)
def test_a_wrong_address_is_explained(query, cause, server):
    with over_http(f"{server.url}/mcp/negotiation?{query}") as client:
        assert cause in client.refusal("start")
    assert server.open_episodes() == 0


def test_a_crash_shows_no_secret_and_stores_nothing(server):
    before = newest(server)
    with over_http(f"{server.url}/mcp/fragile") as client:
        client.call("start")
        told = client.refusal("play", move="13")
        assert ("not scored" in told, "SECRET" in told) == (True, False)
        assert "No episode is open" in client.refusal("give_up")
    assert (newest(server), server.open_episodes()) == (before, 0)


def test_a_cancelled_call_leaves_no_half_move(server):
    with over_http(f"{server.url}/mcp/cards?opponents.south=gated") as client:
        client.call("start")
        with server.gate_closed():
            number = client.session._request_id
            call = client.begin_call("play", move="1")
            cancel = CancelledNotification(params=CancelledNotificationParams(requestId=number))
            # The opponent has begun to think.
            eventually((server.folder / "ledger").exists)
            client.portal.call(client.session.send_notification, ClientNotification(cancel))
            assert isinstance(call.exception(), McpError)
        assert [client.call("play", move="1")["done"] for _ in range(2)] == [False, True]


def test_the_token_the_cap_and_the_idle_limit_hold_and_a_stop_charges_nobody(tmp_path):
    limits = "[limits]\nopen_episodes = 1\nidle_seconds = 5\n"
    with serving(tmp_path, limits, "--token=open-sesame", "--no-worker", "--db=kept.db") as server:
        assert server.http.post("/mcp/heist", json={}).status_code == 401
        server.http.headers.update(TOKEN)
        foreign = {"Origin": "http://elsewhere.example"}
        assert server.http.post("/mcp/heist", json={}, headers=foreign).status_code == 403
        assert server.http.post("/mcp/heist", json="x" * 70_000).status_code == 413
        assert server.http.get("/mcp/heist").status_code == 405
        with (
            over_http(f"{server.url}/mcp/heist", TOKEN) as idler,
            over_http(f"{server.url}/mcp/cards", TOKEN) as other,
        ):
            idler.call("start")
            assert "full" in other.refusal("start")
            [stored] = eventually(lambda: idler.tools() and newest(server))
            assert stored["reason"] == "forfeited"
            assert "ended (forfeited)" in idler.refusal("play", move="scout")
            other.call("start")
            server.process.send_signal(signal.SIGTERM)
            assert server.process.wait(60) == 0
        assert "Traceback" not in server.log
    engine = open_database(tmp_path / "kept.db")
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM episodes").scalar() == 1
    engine.dispose()
