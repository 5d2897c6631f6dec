"""Matches and races outlast their server."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, islice

import httpx
import pytest
from sqlalchemy import select, update

import longgame
from longgame.evaluate import play
from longgame.games import game_names
from longgame.match.record import parse_record
from longgame.store import open_database
from longgame.store.tables import journal_entries, journals
from support.server import Player, eventually, serving

GATED = '[[agents]]\nname = "gated"\ngame = "cards"\nspec = "py:support.served:gated"\n'
BLABBER = GATED.replace("gated", "blabber")


def at(server, player):
    return Player(server, player.path, player.token)


def stored(server, path):
    reply = server.http.get(f"{path.replace('matches', 'episodes')}/record")
    return parse_record(reply.raise_for_status().content, path)[0]


def first_events(server, path, number):
    with server.watching(path) as events:
        return list(islice(events, number))


def stop(server):
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(60) == 0


def test_matches_and_races_go_on_after_kill_9_as_if_nothing_had_happened(database_url, tmp_path):
    flag, games, acknowledged = f"--db={database_url}", [], []
    with serving(tmp_path, GATED, flag) as old:
        for game in map(longgame.make, game_names()):
            seat, opponents = game.seats[0], dict.fromkeys(game.seats[1:], "guarded:random")
            whole = play(game, {seat: "reference", **opponents}, seed=11)
            moves = [turn.move for turn in whole.turns if turn.seat == seat]
            path, players = old.match(game.name, seed=11, seats=opponents, show=seat)
            for move in moves[: (half := len(moves) // 2)]:
                seen = players[seat].move(move, wait=60)
            heard = first_events(old, path, 3 + 2 * half)
            games.append((whole, moves, half, players[seat], seen, heard))

        terse = old.match("heist", fields=["error"])[1]["crew"]
        ended = old.match("heist")[1]["crew"]
        ended.request("POST", "/advice", {"agent": "reference"}).raise_for_status()
        ended.move({"action_type": "whistle"})
        last = ended.move("extract docklands no")
        seats = {"north": "remote", "south": "gated"}
        private = old.create("matches", game="cards", seats=seats, show="south", private=True)
        north = Player(old, f"/api/matches/{private['id']}", private["tokens"]["north"])
        north.request("POST", "/advice", {"agent": "reference"}).raise_for_status()
        north.move("no card", wait=60)
        done = "/api/races/" + old.create("races", game="heist", agents=["random"] * 2)["id"]
        done_events = old.events(done)

        (tmp_path / "gate").touch()
        race = old.create("races", game="cards", agents=["random", "gated"], seed=3)
        running = f"/api/races/{race['id']}"
        race_events = first_events(old, running, 7)

        busy = old.match("loot-survivor", seed=1)[1]["adventurer"]

        def hammer():
            with suppress(httpx.TransportError):
                for turn in count():
                    acknowledged.append(busy.send(turn, "qzx").json()["turn"])

        with ThreadPoolExecutor(1) as pool:
            pool.submit(hammer)
            eventually(lambda: len(acknowledged) > 20)
            old.process.kill()
    (tmp_path / "gate").unlink()

    engine = open_database(database_url)
    with engine.connect() as connection:
        kept = str([connection.execute(select(t)).all() for t in (journals, journal_entries)])
    engine.dispose()
    assert private["id"] in kept
    assert not any(secret in kept for secret in (north.token, private["spectator_pass"]))

    with serving(tmp_path, GATED, flag) as new:
        assert at(new, busy).view()["turn"] - acknowledged[-1] in (0, 1)
        # Nobody has asked for the others.
        eventually(lambda: new.open_episodes() == len(games) + 3)
        for whole, moves, half, player, seen, heard in games:
            again = at(new, player)
            assert again.send(half - 1, moves[half - 1]).json() == seen
            assert again.send(half - 1, "another move").status_code == 409
            for move in moves[half:]:
                again.move(move, wait=60)
            assert stored(new, player.path).turns == whole.turns
            assert new.events(player.path)[: len(heard)] == heard

        assert at(new, ended).send(1, "extract docklands no").json() == last
        assert at(new, terse).view().keys() & {"error", "view", "prompt"} == {"error"}
        assert Player(new, north.path, "wrong").send(1, "1").status_code == 403
        assert [at(new, north).move("1", wait=60)["done"] for _ in range(2)] == [False, True]
        episode = stored(new, north.path)
        assert episode.agents["north"].advisers == ("reference",)
        assert (episode.turns[0].move, episode.turns[0].error) == ("no card", "A move is a number.")
        assert episode.turns[1].trace.raw.startswith("I hold")
        with_pass = {"spectator_pass": private["spectator_pass"]}
        assert "I hold" in new.http.get(f"{north.path}/events", params=with_pass).text
        assert "I hold" not in new.http.get(f"{north.path}/events").text

        assert new.events(done) == done_events
        events = new.events(running)
        assert events[:7] == race_events
        assert [event["number"] for event in events if event["event"] == "round"] == [0, 1, 2, 3]
        for summary in events[-1]["episodes"]:
            assert new.get(f"/api/episodes/{summary['id']}/replay")["verified"]
        assert "Traceback" not in new.log


@pytest.mark.slow
def test_downtime_is_not_idleness_and_what_has_changed_is_reported(tmp_path):
    engine = open_database(tmp_path / "x.db")

    def rewrite(path, **changes):
        is_it = journals.c.id == path.rpartition("/")[2]
        with engine.begin() as connection:
            setup = json.loads(connection.scalar(select(journals.c.setup).where(is_it)))
            connection.execute(
                update(journals).where(is_it).values(setup=json.dumps(setup | changes))
            )

    with serving(tmp_path, GATED, "--db=x.db") as server:
        opponents = ("reference", "gated", "reference", "reference")
        players = [server.match("cards", seed=1, seats={"south": o})[1]["north"] for o in opponents]
        for player in players:
            player.move("1", wait=60)
        race = "/api/races/" + server.create("races", game="cards", agents=["gated"])["id"]
        [summary] = server.events(race)[-1]["episodes"]
        stop(server)
    idle, unlisted, outdated, altered = players
    rewrite(outdated.path, rules_version=99)
    rewrite(altered.path, seed=2)

    # A start takes longer than this limit.
    with serving(tmp_path, "limits.idle_seconds = 1.5", "--db=x.db") as server:
        assert at(server, idle).view()["your_move"]
        assert server.events(idle.path)[-1]["episodes"][0]["reason"] == "forfeited"
        for player, cause in (
            (unlisted, "not list gated"),
            (outdated, "version 99 of the rules"),
            (altered, "do not replay"),
        ):
            reply = at(server, player).send(1, "1")
            assert (reply.status_code, cause in reply.text) == (410, True), reply.text
        assert server.get(race)["episodes"] == [summary]
        assert server.get("/api/counters")["episodes"] == 2
        stop(server)
    rewrite(race, rules_version=99)

    with serving(tmp_path, GATED, "--db=x.db") as server:
        assert at(server, unlisted).move("1", wait=60)["turn"] == 2
        assert server.http.get(race).json()["episodes"] == [summary["id"]]
        assert server.open_episodes() == 1
    engine.dispose()


@pytest.mark.slow
def test_a_lost_lane_stays_lost_through_a_crash_and_after_the_end(tmp_path):
    with serving(tmp_path, GATED + BLABBER, "--db=x.db") as server, server.gate_closed():
        race = (
            "/api/races/" + server.create("races", game="cards", agents=["blabber", "gated"])["id"]
        )
        before = first_events(server, race, 7)
        server.process.kill()
        server.process.wait()
    assert before[-1]["event"] == "lane_lost"
    seen = []
    for _ in range(2):
        with serving(tmp_path, GATED, "--db=x.db") as server:
            seen.append((server.events(race), server.get(race)))
            assert server.get("/api/counters")["episodes"] == 1
    (events, facts), again = seen
    assert (events[:7], (events, facts)) == (before, again)
    assert [bool(lane["lost"]) for lane in facts["lanes"]] == [True, False]
    assert [bool(episode) for episode in facts["episodes"]] == [False, True]


@pytest.mark.slow
def test_of_two_servers_on_one_database_only_one_plays_a_match(database_url, tmp_path):
    (tmp_path / "b").mkdir()
    flag = f"--db={database_url}"
    with serving(tmp_path, "", flag) as a, serving(tmp_path / "b", "", flag) as b:
        path, players = a.match("heist")
        crew = players["crew"]
        crew.move("noop")
        refused = at(b, crew).send(1, "trade intel")
        assert (refused.status_code, "Another server" in refused.text) == (503, True)
        assert crew.move("noop")["turn"] == 2

        # A server that seems dead loses the match, and finds that out when it wakes.
        a.process.send_signal(signal.SIGSTOP)
        assert at(b, crew).move("trade intel")["turn"] == 3
        a.process.send_signal(signal.SIGCONT)
        assert crew.send(2, "extract docklands no").status_code == 503
        assert a.http.get(path.replace("matches", "episodes")).status_code == 404
        assert a.open_episodes() == 0

        stop(b)
        assert crew.move("give up")["done"]
        assert [t.move for t in stored(a, path).turns] == ["noop", "noop", "trade intel", "give up"]
