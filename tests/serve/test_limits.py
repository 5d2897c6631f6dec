import re
import time

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from longgame.serve.middleware import TokenBuckets
from support.server import eventually, serving

TOKEN = "open-sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
SMALL = """
hosts = ["Arena.example"]
[limits]
open_episodes = 2
message_bytes = 1000
requests_per_second = 30
messages_per_second = 30
spectators = 1
"""


@pytest.fixture(scope="module")
def _small(tmp_path_factory):
    flags = f"--token={TOKEN}", "--allow-host=Space.example, own.example."
    with serving(tmp_path_factory.mktemp("small"), SMALL, *flags) as live:
        live.http.headers.update(BEARER)
        yield live


@pytest.fixture
def small(_small):
    # Let the rate limit forget the last test.
    time.sleep(1)
    return _small


def test_a_full_server_says_so_at_every_door_and_a_retry_works(small):
    _, players = small.match("heist")
    with (
        small.socket("cards", additional_headers=BEARER) as first,
        small.env("heist", headers=BEARER) as second,
    ):
        first.reset()
        assert small.open_episodes() == 2
        with pytest.raises(RuntimeError, match=r"Try again.*CAPACITY_REACHED"):
            second.reset()
        refused = small.http.post("/api/matches", json={"game": "heist"})
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert "observation" in first.reset()
        players["crew"].move("extract docklands no")
        assert (
            small.http.post(
                "/api/races", json={"game": "heist", "agents": ["random"] * 2}
            ).status_code
            == 503
        )
        assert (
            small.http.post(
                "/api/races", json={"game": "heist", "agents": ["random"] * 3}
            ).status_code
            == 422
        )
        assert not second.reset().done
    eventually(lambda: small.http.get("/health").json().get("open_episodes") == 0)


def test_spectators_are_limited_and_one_that_leaves_frees_its_place(small):
    path, players = small.match("heist")
    with small.watching(path) as events:
        next(events)
        assert small.http.get(f"{path}/events").status_code == 503
    players["crew"].move("extract docklands no")
    eventually(lambda: small.http.get(f"{path}/events").status_code == 200)


def test_a_large_message_is_refused_with_the_limit(small):
    for body in (b"x" * 1001, iter([b"x" * 600] * 2)):
        reply = small.http.post("/api/matches", content=body)
        assert (reply.status_code, "1,000 bytes" in reply.text) == (413, True)
    with small.socket("heist", additional_headers=BEARER) as env:
        assert "1,000 bytes" in env.step("x" * 1000)["message"]
        with pytest.raises(ConnectionClosed, match="1009"):
            env.step("x" * 100_000)


def test_too_many_requests_are_refused_for_a_moment(small):
    refused = eventually(
        lambda: next(
            (r for r in (small.http.get("/health") for _ in range(50)) if r.is_error), None
        )
    )
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    time.sleep(1)
    with small.socket("heist", additional_headers=BEARER) as env:
        for _ in range(100):
            env.raw.send('{"type": "state"}')
        codes = [env.hear().get("code") for _ in range(100)]
        assert (codes[0], "RATE_LIMITED" in codes) == (None, True)
        time.sleep(0.1)
        assert env.state()["step_count"] == 0


def test_each_address_has_its_own_rate_and_quiet_ones_are_forgotten(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    buckets = TokenBuckets(2)
    assert [buckets.take(key) for key in "aaab"] == [True, True, False, True]
    now[0] = 0.5
    assert [buckets.take("a") for _ in range(2)] == [True, False]
    for now[0] in (2, 4):
        buckets.take("c")
    assert {*buckets._recent, *buckets._older} == {"c"}


def test_the_token_guards_all_but_the_health_check_and_the_apis_page(small):
    with small.new_client() as stranger:
        for given in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": TOKEN}):
            for path in ("/api/episodes", "/env/heist/schema", "/"):
                assert stranger.get(path, headers=given).status_code == 401
        script = stranger.get("/static/js/dom.js", auth=("anyone", "wrong"))
        assert script.headers.get_list("WWW-Authenticate") == ["Bearer", 'Basic realm="Longgame"']
        assert stranger.get("/api/games", auth=("anyone", TOKEN)).is_success
        assert stranger.get("/health").is_success
        assert "HTTPBearer" in stranger.get("/openapi.json").text
    with pytest.raises(InvalidStatus, match="401"), small.socket("heist"):
        pass
    for host in ("arena.example:443", "space.example", "own.example", "own.example.:80"):
        assert small.http.get("/api/games", headers={"Host": host}).is_success
    assert TOKEN not in small.log


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://foreign.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "foreign.example", "Origin": "http://foreign.example"},
        {"Host": "localhost.foreign.example"},
        {"Host": "[::1"},
    ],
)
def test_a_foreign_page_cannot_use_the_server(server, headers):
    assert (
        server.http.post("/api/matches", json={"game": "heist"}, headers=headers).status_code == 403
    )
    assert server.http.get("/env/heist/schema", headers=headers).status_code == 403


def test_the_servers_own_pages_may_use_it_and_its_sockets(server):
    for host in ("localhost:8000", "[::1]:8000", "127.0.0.1"):
        assert server.http.get(
            "/health", headers={"Host": host, "Origin": f"http://{host}"}
        ).is_success
    with server.socket("heist", origin=server.url) as env:
        assert env.state()["step_count"] == 0
    with (
        pytest.raises(InvalidStatus, match="403"),
        server.socket("heist", origin="https://foreign.example"),
    ):
        pass


def test_an_idle_socket_is_told_why_it_is_closed_and_frees_its_place(impatient):
    with impatient.socket("heist") as env:
        env.reset()
        assert "2 idle seconds" in env.hear()["message"]
        with pytest.raises(ConnectionClosed):
            env.hear()
    eventually(lambda: impatient.open_episodes() == 0)
    assert "Traceback" not in impatient.log


def test_an_episode_may_last_far_longer_than_the_idle_limit(impatient):
    with impatient.socket("loot-survivor") as env:
        env.reset()
        # OpenEnv looks for idle sessions every 5 seconds.
        deadline = time.monotonic() + 7.5
        while time.monotonic() < deadline:
            assert "observation" in env.step("auto equip")
            time.sleep(0.1)
    eventually(lambda: impatient.open_episodes() == 0)


def test_a_session_that_nobody_comes_back_to_expires(impatient):
    call = {"jsonrpc": "2.0", "id": 1, "method": "openenv/session/create", "params": {}}
    session = impatient.http.post("/env/heist/mcp", json=call).json()["result"]["session_id"]
    with impatient.socket("heist", f"?session_id={session}") as env:
        assert "observation" in env.reset()
    eventually(lambda: impatient.open_episodes() == 0)


def test_an_agent_that_never_answers_loses_its_episode(impatient):
    with impatient.gate_closed(), impatient.socket("cards") as env:
        env.reset(opponents={"south": "gated"})
        assert "took over 2 seconds" in env.step("1")["message"]


@pytest.mark.parametrize("root", ["", "/env/heist"])
def test_the_apis_page_loads_nothing_from_another_host(server, root):
    page = server.http.get(f"{root}/docs").text
    links = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", page)
    assert len(links) == 4
    assert all(link.startswith("/") and server.http.get(link).is_success for link in links)
    assert "://" not in page
