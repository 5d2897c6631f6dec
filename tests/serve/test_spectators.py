import socket
from itertools import islice, pairwise
from urllib.parse import urlsplit

import pytest

from longgame.evaluate import play
from support.server import Player, eventually, parse_events


def race(server, game, *agents, **body):
    return f"/api/races/{server.create('races', game=game, agents=agents, **body)['id']}"


def test_a_match_of_agents_is_shown_from_one_seat(server, negotiation):
    path, players = server.match(
        "negotiation", seed=3, seats={"vendor": "reference"}, show="client"
    )
    events, expected = server.events(path), play(negotiation, seed=3)
    turns = [turn for turn in expected.turns if turn.seat == "client"]
    assert players == {}
    assert [event["id"] for event in events] == list(range(1, len(events) + 1))
    assert [e["move"] for e in events if e["event"] == "move"] == [turn.move for turn in turns]
    views = [turn.saw.view for turn in turns] + [expected.last_saw["client"].view]
    assert [e["view"] for e in events if e["event"] == "view"] == views
    assert (events[0]["event"], events[-1]["event"]) == ("start", "end")
    assert events[-1]["episodes"][0]["seats"]["client"]["return"] == expected.returns["client"]


def test_a_spectator_resumes_from_its_last_event(server):
    path, players = server.match("heist", show="crew")
    players["crew"].move("noop")
    with server.watching(path) as events:
        before = list(islice(events, 4))
    with server.watching(path, before[-1]["id"]) as events:
        players["crew"].move("extract docklands no")
        after = list(events)
    assert before + after == server.events(path)
    for last, status in ((after[-1]["id"], 204), (999, 422), ("soon", 422), (-1, 422)):
        assert (
            server.http.get(f"{path}/events", headers={"Last-Event-ID": str(last)}).status_code
            == status
        )


def test_a_race_is_each_agents_own_episode_in_lock_step(server, heist):
    agents = ["random", "guarded:random", "reference", "reference"]
    path = race(server, "heist", *agents, task="level_3")
    events = server.events(path)
    episodes = events[-1]["episodes"]
    [seed] = {episode["seed"] for episode in episodes}
    expected = [play(heist, agent, task="level_3", seed=seed) for agent in agents]
    starts = [index for index, event in enumerate(events) if event["event"] == "round"]
    for number, (start, stop) in enumerate(pairwise([*starts[1:], None])):
        moved = [(e["lane"], e["move"]) for e in events[start:stop] if e["event"] == "move"]
        due = [(i, e.turns[number].move) for i, e in enumerate(expected) if number < len(e.turns)]
        assert sorted(moved) == due
    assert len(starts) == 1 + max(len(episode.turns) for episode in expected)
    assert [e["seats"]["crew"]["agent"] for e in episodes] == agents
    assert all(server.get(f"/api/episodes/{e['id']}/replay")["verified"] for e in episodes)


def test_a_race_may_be_for_any_seat(server, negotiation):
    path = race(
        server,
        "negotiation",
        "linear",
        "oracle",
        seat="client",
        seed=2,
        opponents={"vendor": "micro"},
    )
    results = [episode["seats"]["client"] for episode in server.events(path)[-1]["episodes"]]
    alone = play(negotiation, {"vendor": "micro", "client": "linear"}, seed=2)
    assert results[0]["return"] == alone.returns["client"]
    assert [lane["oracle"] for lane in server.get(path)["lanes"]] == [False, True]


@pytest.mark.parametrize("agents", [[], ["random"] * 9, ["random", "remote"], ["random", "nobody"]])
def test_a_bad_race_opens_nothing(server, agents):
    before = server.open_episodes()
    assert (
        server.http.post("/api/races", json={"game": "heist", "agents": agents}).status_code == 422
    )
    assert server.open_episodes() <= before


def test_slow_agents_hold_nobody_else_up(server):
    with server.gate_closed():
        slow = [server.match("cards", seats={"north": "gated"})[0] for _ in range(50)]
        assert server.events(race(server, "cards", "random", "reference"))[-1]["event"] == "end"
        with server.socket("cards") as env:
            env.reset()
            assert [env.step(card)["done"] for card in "012"][-1]
        assert {server.get(path)["status"] for path in slow} == {"playing"}
    # The agent's text has blank lines and "event: end" in it, and stays text.
    events = server.events(slow[-1])
    assert [event["event"] for event in events].count("end") == 1
    assert next(e for e in events if e["event"] == "move")["trace"]["raw"].endswith("event: end")


def test_a_listed_agent_gets_batches_and_hears_of_abandoned_episodes(server):
    ledger = server.folder / "ledger"
    with server.gate_closed():
        paths = [server.match("cards", seats={"north": "ledger"})[0] for _ in range(5)]
    assert {server.events(path)[-1]["event"] for path in paths} == {"end"}
    with server.socket("cards") as env:
        env.reset(seat="south", opponents={"north": "ledger"})
    eventually(lambda: "end abandoned" in ledger.read_text())
    lines = ledger.read_text().splitlines()
    assert (lines.count("begin"), lines.count("end done")) == (6, 5)
    assert {"decide 4", "decide 5"} & set(lines)


def test_a_stalled_spectator_holds_nobody_up(server):
    address = urlsplit(server.url)
    path = race(server, "loot-survivor", *["reference"] * 8, seed=4, options={"macros": False})
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect((address.hostname, address.port))
        stalled.sendall(f"GET {path}/events HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        whole = server.http.get(f"{path}/events").text
    assert "event: end" in whole
    # Far more than the buffers between the server and the stalled socket can hold.
    assert len(whole) > 5 * 2**20


def test_only_the_pass_of_a_private_match_shows_its_seat(server):
    seats = {"north": "remote", "south": "remote"}
    made = server.create("matches", game="cards", seats=seats, show="south", private=True)
    path = f"/api/matches/{made['id']}"
    for turn in range(3):
        for card, token in enumerate(made["tokens"].values()):
            assert Player(server, path, token).send(turn, str(card)).is_success
    assert {event["event"] for event in server.events(path)} == {"start", "to_move", "end"}
    assert made["spectator_pass"] not in server.http.get(path).text

    def watch(given):
        return server.http.get(f"{path}/events", params={"spectator_pass": given})

    shown = list(parse_events(watch(made["spectator_pass"]).iter_lines()))
    assert [event["move"] for event in shown if event["event"] == "move"] == ["1"] * 3
    assert shown[-1]["event"] == "end"
    assert [watch(wrong).status_code for wrong in ("", made["tokens"]["north"])] == [403, 403]
