import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import longgame
from longgame.evaluate import play
from longgame.games import game_names
from longgame.match import SeatEnv
from longgame.match.record import parse_record
from support.server import Player, eventually

SHARED_GAMES = [name for name in game_names() if len(longgame.make(name).seats) > 1]


def stored(server, path):
    reply = server.http.get(f"/api/episodes/{path.rpartition('/')[2]}/record")
    return parse_record(reply.raise_for_status().content, path)[0]


@pytest.mark.parametrize("name", SHARED_GAMES)
def test_separate_clients_play_one_match_and_one_drops_and_resumes(server, name):
    game = longgame.make(name)
    expected = play(game, dict.fromkeys(game.seats, "reference"), seed=11)
    path, players = server.match(name, seed=11, seats=dict.fromkeys(game.seats, "remote"))
    assert len({player.token for player in players.values()}) == len(game.seats)

    def sit(seat):
        player, total = players[seat], 0
        turns = [turn for turn in expected.turns if turn.seat == seat]
        seen = player.view(wait=60)
        for turn in turns:
            assert (seen["your_move"], seen["view"]) == (True, turn.saw.view)
            if seat == game.seats[0] and seen["turn"] == 1:
                # The move arrives, but its reply is never read. A new client knows only the token.
                body, headers = {"turn": 1, "move": turn.move}, {"Seat-Token": player.token}
                with (
                    server.new_client() as http,
                    http.stream("POST", f"{path}/moves", json=body, headers=headers),
                ):
                    pass
                player = Player(server, path, player.token)
                recap = player.view(recap=True)
                assert recap["turn"] == 2
                assert recap["prompt"].startswith(
                    game.instructions(game.view(game.start(expected.task, 11), seat))[:40]
                )
            seen = player.send(seen["turn"], turn.move, wait=60).raise_for_status().json()
            total += seen["reward"]
        assert seen["done"]
        return total if turns else seen["reward"]

    with ThreadPoolExecutor(len(players)) as pool:
        returns = dict(zip(players, pool.map(sit, players), strict=True))
    assert returns == pytest.approx(expected.returns)
    assert stored(server, path).turns == expected.turns
    assert server.get(path)["status"] == "finished"


def test_a_repeated_request_never_moves_twice(server):
    path, players = server.match("heist")
    crew = players["crew"]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: crew.send(0, "noop").json(), range(8)))
    assert replies == [crew.view()] * 8
    assert replies[0]["view"]["step_count"] == 1
    for turn in (0, 2):
        refused = crew.send(turn, "trade intel")
        assert (refused.status_code, "is turn 1" in refused.text) == (409, True)
    last = crew.send(1, "extract docklands no").json()
    assert last["done"]
    assert crew.send(1, "extract docklands no").json() == last
    assert "has ended" in crew.send(2, "noop").text
    assert len(stored(server, path).turns) == 2


def test_only_the_seats_own_token_works_and_only_in_turn(server):
    path, players = server.match("cards", seats={"south": "remote"})
    _, others = server.match("cards")
    for token in (others["north"].token, "", "é".encode()):
        assert Player(server, path, token).send(0, "1").status_code == 403
    assert "Seat-Token" in server.http.get(f"{path}/view").text
    early = players["south"].send(0, "1")
    assert (early.status_code, "turn of north" in early.text) == (409, True)
    waiting = players["south"].view(wait=0.05)
    assert (waiting["your_move"], waiting["moves"], waiting["turn"]) == (False, [], 0)


def test_seats_that_are_to_move_together_move_in_any_order(server):
    path, players = server.match("together", seats={"south": "remote"})
    order = ["south", "south", "north", "south", "north", "north"]
    assert [players[seat].move("1")["done"] for seat in order] == [False] * 5 + [True]
    assert [turn.seat for turn in stored(server, path).turns] == order


def test_a_seat_left_idle_forfeits_and_the_other_plays_on(impatient):
    path, players = impatient.match("cards", seats={"south": "remote"})
    seen = players["north"].view()
    while not seen["done"]:
        seen = players["north"].send(seen["turn"], "1", wait=60).json()
    assert "forfeited" in players["south"].send(0, "1").text
    [summary] = impatient.get(path)["episodes"]
    assert {seat: each["forfeited"] for seat, each in summary["seats"].items()} == {
        "north": False,
        "south": True,
    }
    assert summary["reason"] == "forfeited"
    assert impatient.get(f"/api/episodes/{summary['id']}/replay")["verified"]


@pytest.mark.parametrize("name", game_names())
def test_giving_up_is_settled_at_once_and_stored_as_that(server, name):
    game = longgame.make(name)
    honest = play(game, seed=5)
    seat = game.seats[0]
    first = next(turn.move for turn in honest.turns if turn.seat == seat)
    env = SeatEnv(game)
    seen = [env.reset(honest.task, 5), env.step(first), env.give_up()]
    before = server.get("/api/counters")["games"][name]["endings"]
    for route, body in (("/forfeit", None), ("/moves", {"turn": 1, "move": "give up"})):
        path, players = server.match(name, seed=5)
        players[seat].move(first, wait=60)
        last = players[seat].request("POST", route, body, wait=60).json()
        assert (last["done"], last["forfeited"]) == (True, True)
        assert players[seat].request("POST", route, body).json() == last
        episode = stored(server, path)
        assert [turn.gave_up for turn in episode.turns if turn.seat == seat] == [None, "gave_up"]
        assert episode.returns[seat] == pytest.approx(sum(each.reward for each in seen))
        assert episode.returns[seat] < honest.returns[seat]
    after = server.get("/api/counters")["games"][name]["endings"]
    assert after == before | {"gave_up": before.get("gave_up", 0) + 2}


def test_giving_up_out_of_turn_waits_for_no_agent(server):
    with server.gate_closed():
        path, players = server.match("negotiation", seats={"client": "remote"})
        assert players["client"].send(0, "give up").json()["outcome"]["reason"] == "gave_up"
        assert players["vendor"].view()["done"]
        path, players = server.match("sudden", seats={"north": "gated", "south": "remote"})
        assert players["south"].request("POST", "/forfeit", wait=60).json()["done"]
    assert [turn.seat for turn in stored(server, path).turns] == ["south"]


def test_a_match_that_nobody_plays_is_lost_and_then_forgotten(impatient):
    path, _ = impatient.match("heist")
    assert "not scored" in impatient.events(path)[-1]["detail"]
    assert impatient.http.get(path.replace("matches", "episodes")).status_code == 404
    eventually(lambda: impatient.http.get(path).status_code == 404)


def test_a_long_finished_match_points_to_its_episode(impatient):
    path, _ = impatient.match("heist", seats={"crew": "reference"})
    eventually(lambda: impatient.http.get(path).status_code == 410)
    assert path.replace("matches", "episodes") in impatient.http.get(path).text


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "Bad field 'game'"),
        ({"game": "hiest"}, "Did you mean 'heist'"),
        ({"game": "heist", "task": "level_9"}, "Unknown heist task"),
        ({"game": "heist", "seats": {"cop": "random"}}, "Unknown heist seat"),
        ({"game": "heist", "seed": 1.5}, "A seed is a whole number"),
        ({"game": "heist", "colour": 1}, "Unknown field 'colour'"),
        ({"game": "heist", "task": "\ud800"}, "not valid JSON"),
        ({"game": "cards", "show": "south"}, "north could watch"),
        ([], "Send a JSON object"),
    ],
)
def test_a_bad_match_is_explained(server, body, message):
    reply = server.http.post(
        "/api/matches", content=json.dumps(body), headers={"Content-Type": "application/json"}
    )
    assert (reply.status_code, message in reply.json()["detail"]) == (422, True), reply.text


@pytest.mark.parametrize(
    "move",
    ['"\\ud800"', "NaN", '{"\\ud800": 1}', '"run \\ud800"', "[" * 900 + "]" * 900],
    ids=lambda m: m[:16],
)
def test_a_move_that_is_hardly_json_does_not_lose_the_match(server, move):
    path, players = server.match("heist", show="crew")
    headers = {"Content-Type": "application/json", "Seat-Token": players["crew"].token}
    reply = server.http.post(
        f"{path}/moves", content=f'{{"turn": 0, "move": {move}}}', headers=headers
    )
    assert (reply.status_code, "not valid JSON" in reply.text) == (422, True)
    assert players["crew"].move("extract docklands no")["done"]
