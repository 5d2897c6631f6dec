import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest
from sqlalchemy import text
from websockets.exceptions import WebSocketException

from longgame.store import EpisodeStore, open_database
from support.command import longgame
from support.server import eventually, serving


def finish(server, game, **body):
    path, _ = server.match(game, **body)
    return server.events(path)[-1]["episodes"][0]


def test_episodes_are_listed_by_page_downloaded_and_replayed(server, tmp_path):
    made = [
        finish(server, "heist", seats={"crew": "reference"}, seed=2**64 - i) for i in range(1, 6)
    ]
    first = server.get("/api/episodes?game=heist&limit=3")
    finish(server, "heist", seats={"crew": "random"})
    second = server.get(f"/api/episodes?game=heist&limit=2&before={first['next']}")
    assert first["episodes"] + second["episodes"] == made[::-1]
    path = f"/api/episodes/{made[0]['id']}"
    assert server.get(path) == made[0]
    (tmp_path / "mine.jsonl").write_bytes(server.http.get(f"{path}/record").content)
    assert longgame("replay", tmp_path / "mine.jsonl").returncode == 0
    replay = server.get(f"{path}/replay")
    assert (replay["verified"], replay["episode"]["seed"]) == (True, str(2**64 - 1))
    assert len(replay["episode"]["turns"]) == made[0]["turns"]
    assert (server.folder / "data" / "longgame" / "longgame.db").exists()


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("?limit=0", 422),
        ("?limit=201", 422),
        (f"?before={2**63}", 422),
        ("?game=%00", 422),
        ("/%00", 404),
        (f"/{'0' * 32}/record", 404),
        ("/..%2Fx/replay", 404),
    ],
)
def test_a_bad_query_is_refused(server, path, status):
    assert server.http.get(f"/api/episodes{path}").status_code == status


def test_counters_follow_the_stored_episodes(server):
    before = server.get("/api/counters")
    for agent in ("reference", "reference", "random"):
        finish(server, "heist", seats={"crew": agent}, seed=1)
    for agent in ("always_concede", "always_walk_away"):
        finish(server, "negotiation", seats={"vendor": agent, "client": "always_concede"}, seed=1)
    after = server.get("/api/counters")
    gained = {
        name: after[name] - before[name] for name in ("episodes", "wins", "deals", "walkaways")
    }
    assert gained == {"episodes": 5, "wins": 2, "deals": 1, "walkaways": 1}
    by_agents = [counted["played"]["agents"]["wins"] for counted in (before, after)]
    assert by_agents[1] - by_agents[0] == 2
    assert after["games"]["heist"]["endings"]["extracted"] == after["wins"]


@pytest.mark.slow
def test_after_kill_9_under_load_every_acknowledged_episode_is_stored(database_url, tmp_path):
    told, enough = [], threading.Event()

    def by_socket(number):
        with server.socket("heist") as env:
            for seed in range(number * 10**6, (number + 1) * 10**6):
                env.reset(seed=seed)
                assert env.step("extract docklands no")["done"]
                told.append(seed)
                if len(told) > 1000:
                    enough.set()

    def by_match(number):
        for seed in range(number * 10**6, (number + 1) * 10**6):
            _, players = server.match("heist", seed=seed)
            assert players["crew"].send(0, "extract docklands no").json()["done"]
            told.append(seed)

    def until_killed(number):
        with suppress(WebSocketException, httpx.TransportError, OSError):
            (by_socket if number % 8 else by_match)(number)

    with ThreadPoolExecutor(32) as pool, serving(tmp_path, "", f"--db={database_url}") as server:
        clients = [pool.submit(until_killed, number) for number in range(32)]
        assert enough.wait(120)
        server.process.send_signal(signal.SIGKILL)
        for client in clients:
            client.result()
    engine = open_database(database_url)
    summaries, _ = EpisodeStore(engine).page(10**6)
    engine.dispose()
    seeds = [int(summary.seed) for summary in summaries]
    assert set(told) <= set(seeds)
    assert len(seeds) == len(set(seeds))
    assert {summary.source for summary in summaries} == {"openenv", "match"}


def test_play_goes_on_in_an_outage_and_what_ends_in_it_is_stored_after_it(database_url, tmp_path):
    engine = open_database(database_url)

    def rename(pattern):
        with engine.begin() as connection:
            for table in ("episodes", "journals"):
                connection.execute(text(pattern.format(table)))

    with serving(tmp_path, "", f"--db={database_url}") as server, server.socket("heist") as env:
        crew = server.match("heist")[1]["crew"]
        rename("ALTER TABLE {0} RENAME TO hidden_{0}")
        env.reset()
        env.raw.send('{"type": "step", "data": {"move": "extract docklands no"}}')
        late = server.match("heist")[1]["crew"]
        assert (crew.move("noop")["turn"], late.move("noop")["turn"]) == (1, 1)
        race = server.create("races", game="heist", agents=["random", "reference"])
        # Nobody is told of an end that is not stored.
        told = crew.send(1, "extract docklands no")
        assert (told.status_code, "is kept until" in told.text) == (503, True)
        with pytest.raises(TimeoutError):
            env.raw.recv(0)
        eventually(lambda: server.get("/health")["unstored_episodes"] == 4)
        assert server.get("/health")["status"] == "degraded"
        assert server.get(f"/api/races/{race['id']}")["status"] == "playing"
        assert server.http.get("/api/episodes").status_code == 503
        rename("ALTER TABLE hidden_{0} RENAME TO {0}")
        eventually(lambda: server.get("/health")["status"] == "healthy")
        assert server.get("/api/counters")["episodes"] == 4
        assert env.hear()["done"]
        assert crew.send(1, "extract docklands no").json()["done"]
        assert server.events(f"/api/races/{race['id']}")[-1]["event"] == "end"
    with engine.connect() as connection:
        kept = text("SELECT count(*) FROM journal_entries WHERE journal = :id")
        assert connection.scalar(kept, {"id": late.path.rpartition("/")[2]}) == 1
    engine.dispose()


@pytest.mark.parametrize(
    ("deal", "adviser", "played"),
    [({}, None, "unaided"), ({"seed": 2**62 + 7}, None, "assisted"), ({}, "random", "assisted")],
)
def test_an_episode_says_what_help_its_player_had(server, deal, adviser, played):
    before = server.get("/api/counters")["played"]
    path, players = server.match("negotiation", **deal)
    players["vendor"].view(wait=60)
    if adviser:
        for _ in range(2):
            players["vendor"].request("POST", "/advice", {"agent": adviser}).raise_for_status()
    players["vendor"].move("walk")
    path, advisers = path.replace("matches", "episodes"), [adviser] if adviser else []
    summary, episode = server.get(path), server.get(f"{path}/replay")["episode"]
    assert summary in server.get("/api/episodes?game=negotiation")["episodes"]
    assert summary["played"] == played
    for told, seats in ((summary, summary["seats"]), (episode, episode["agents"])):
        assert told["chosen_seed"] is bool(deal)
        assert (seats["vendor"]["advisers"], seats["client"]["advisers"]) == (advisers, [])
    after = server.get("/api/counters")["played"]
    gained = {kind: after[kind]["walkaways"] - before[kind]["walkaways"] for kind in after}
    assert gained == {"unaided": 0, "assisted": 0, "agents": 0, "unknown": 0, played: 1}


@pytest.mark.parametrize(("deal", "played"), [({}, "unaided"), ({"seed": 0}, "assisted")])
def test_giving_up_on_a_socket_settles_the_episode(server, deal, played):
    with server.socket("loot-survivor") as env:
        env.reset(**deal)
        assert env.step("Give up")["observation"]["outcome"]["reason"] == "gave_up"
        summary = server.get(f"/api/episodes/{env.state()['stored_as']}")
    assert (summary["reason"], summary["turns"], summary["played"]) == ("gave_up", 1, played)
    assert summary["seats"]["adventurer"]["forfeited"]
