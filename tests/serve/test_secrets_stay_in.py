import json

import pytest

import longgame
from longgame.games import game_names


@pytest.mark.parametrize("name", game_names())
def test_a_seed_that_the_server_chose_shows_only_at_the_end(server, name):
    with server.socket(name) as env:
        replies, said = [env.reset()], []
        while not replies[-1]["done"]:
            state = env.state()
            said += [
                replies[-1],
                state,
                env.say("{}"),
                server.http.get(f"/api/episodes/{state['episode_id']}").text,
            ]
            moves = replies[-1]["observation"]["moves"]
            replies.append(env.step(moves[len(replies) * 7 % len(moves)]))
        seed = env.state()["seed"]
    assert int(seed) > 2**62
    assert seed not in json.dumps(said)


@pytest.mark.parametrize("name", game_names())
def test_what_anyone_may_read_is_the_same_whatever_the_secrets_and_the_moves(server, name):
    game = longgame.make(name)

    def public(seed, choice):
        path, players = server.match(name, seed=seed, seats=dict.fromkeys(game.seats, "remote"))
        [seat, *_] = server.get(path)["to_move"]
        moves = players[seat].view()["moves"]
        players[seat].move(moves[0] if choice else "qzx")
        facts = server.get(path)
        for player in players.values():
            player.request("POST", "/forfeit")
        events = server.events(path)
        assert events[-1]["event"] == "end"
        assert {event["event"] for event in events[:-1]} <= {"start", "to_move", "forfeit"}
        turn_taking = {"to_move": None, "id": None}
        return facts | turn_taking, events[0] | turn_taking

    assert public(1, True) == public(2, False)


def test_the_stream_does_not_count_the_moves_within_a_seats_turn(server):
    def events(moves):
        path, players = server.match("heist")
        for move in [*["noop"] * moves, "extract docklands no"]:
            players["crew"].move(move)
        return [(event["id"], event["event"]) for event in server.events(path)]

    assert events(1) == events(4) == [(1, "start"), (2, "to_move"), (3, "end")]


def test_a_player_cannot_tell_whether_an_agent_still_takes_turns(server):
    def public(fraudster):
        path, players = server.match("ad-fraud", seed=1, seats={"fraudster": fraudster})
        seen = players["investigator"].view(wait=60)
        while not seen["done"]:
            seen = players["investigator"].send(seen["turn"], "pass", wait=60).json()
        return [(event["id"], event.get("seats")) for event in server.events(path)[1:]]

    assert public("early_commit") == public("last_minute") == [(2, ["investigator"]), (3, None)]


def test_a_lane_that_ends_early_gives_nothing_away(server):
    made = server.create(
        "races", game="heist", agents=["premature_op", "noop_stall"], task="level_4"
    )
    *before, end = server.events(f"/api/races/{made['id']}")
    assert len({episode["turns"] for episode in end["episodes"]}) == 2
    secrets = (
        end["episodes"][0]["seed"],
        *(end["outcomes"][0]["details"][key] for key in ("operation_code", "phrase")),
    )
    for secret in (*secrets, *(episode["id"] for episode in end["episodes"])):
        assert secret not in json.dumps([made, before])
    assert [e["id"] for e in server.get("/api/episodes?limit=2")["episodes"]] == [
        e["id"] for e in end["episodes"]
    ][::-1]


def test_a_crash_is_reported_as_a_lost_episode_and_only_the_log_says_why(server):
    with server.socket("fragile") as env:
        env.reset()
        told = [env.step("13")["message"]]
        assert "Call reset" in env.step("1")["message"]
    with server.socket("cards") as env:
        env.reset(opponents={"south": "blabber"})
        told.append(env.step("1")["message"])
    for game, seats, move in (("fragile", {}, "13"), ("cards", {"south": "blabber"}, "1")):
        path, players = server.match(game, seats=seats)
        reply = players["north"].send(0, move, wait=60)
        assert (reply.status_code, server.get(path)["status"]) == (410, "lost")
        told += [reply.text, server.events(path)[-1]["detail"]]
        assert server.http.get(path.replace("matches", "episodes")).status_code == 404
    race = server.create("races", game="cards", agents=["random", "blabber"])
    events = server.events(f"/api/races/{race['id']}")
    [lost] = [event for event in events if event["event"] == "lane_lost"]
    told.append(lost["detail"])
    assert all("lost, and was not scored" in text and "SECRET" not in text for text in told), told
    assert "SECRET" in server.log


@pytest.mark.parametrize(
    "spec",
    [
        "py:marker:agent",
        "guarded:py:marker:agent",
        "human",
        "guarded:human",
        "entry:marker.py",
        "guarded:gated",
    ],
)
def test_a_visitor_cannot_name_code_or_files(server, spec):
    (server.folder / "marker.py").write_text("open('imported', 'w').close()\nagent = print\n")
    replies = [
        server.http.post("/api/matches", json={"game": "cards", "seats": {"south": spec}}).text,
        server.http.post("/api/races", json={"game": "cards", "agents": [spec]}).text,
    ]
    with server.socket("cards") as env:
        replies.append(env.reset(opponents={"south": spec})["message"])
    assert all("only built-in agents" in reply for reply in replies)
    assert not (server.folder / "imported").exists()


def test_a_listed_agent_plays_only_where_it_is_listed_and_under_its_name(server):
    seats = {"vendor": "reference", "neutral_arbiter": "justice"}
    body = {"game": "negotiation", "seats": seats, "options": {"judges": "commentary"}}
    assert server.http.post("/api/matches", json=body).status_code == 422
    path, _ = server.match("negotiation", seats=seats, options={"judges": "binding"})
    assert server.events(path)[-1]["episodes"][0]["seats"]["neutral_arbiter"]["agent"] == "justice"
    path, _ = server.match("cards", seats={"north": "gated"})
    said = [
        server.events(path),
        server.get("/api/games"),
        server.get(path.replace("matches", "episodes") + "/replay"),
    ]
    assert "support.served" not in json.dumps(said)


def test_the_log_holds_no_spectator_pass(server):
    made = server.create("matches", game="cards", show="north", private=True)
    secret, path = made["spectator_pass"], f"/api/matches/{made['id']}/events"
    with server.http.stream("GET", path, params={"spectator_pass": secret}) as reply:
        assert reply.is_success
    server.http.get("/games/cards/watch", params={"pass": secret, "match": made["id"]})
    assert f"{path}?spectator_pass=..." in server.log
    assert f"?pass=...&match={made['id']}" in server.log
    assert secret not in server.log
    server.http.post(
        f"/api/matches/{made['id']}/forfeit", headers={"Seat-Token": made["tokens"]["north"]}
    )


def test_speech_acts_reach_the_other_side_and_the_public_only_as_prose(server):
    seats = {"vendor": "remote", "client": "remote"}
    path, players = server.match("negotiation", task="framework_deal", seed=10, seats=seats)
    players["vendor"].move("offer 160k 15 12 3 120 99 vendor; trade sla for price")
    assert '"trade"' in json.dumps(players["vendor"].view())
    seen = players["client"].view()
    [heard] = seen["view"]["history"]
    assert heard.keys() == {"role", "action_type", "terms", "words"}
    record = server.http.get(path.replace("matches", "episodes")).text
    shown = json.dumps([seen | {"moves": None}, server.get(path), record])
    assert not any(secret in shown for secret in ('"trade"', "sla for price", "is_shark"))
