from longgame.evaluate import play
from support.server import eventually


def advice(player, agent):
    return player.request("POST", "/advice", {"agent": agent})


def test_advice_is_the_agents_own_move_and_plays_nothing(server, heist):
    _, players = server.match("heist", task="level_3", seed=2)
    crew = players["crew"]
    for number, turn in enumerate(play(heist, "guarded:random", task="level_3", seed=2).turns):
        advised = advice(crew, "guarded:random").json()
        assert advised == advice(crew, "guarded:random").json()
        assert (advised["turn"], advised["move"]) == (number, turn.move)
        assert bool(advised["trace"]) == bool(turn.trace)
        crew.send(number, advised["action"], wait=60).raise_for_status()
    assert advice(crew, "reference").status_code == 409


def test_no_advice_comes_from_an_oracle_or_a_visitors_code_or_out_of_turn(server):
    crew = server.match("heist")[1]["crew"]
    for agent, said in (
        ("oracle", "secrets"),
        ("guarded:oracle", "secrets"),
        ("py:a:b", "built-in"),
    ):
        reply = advice(crew, agent)
        assert (reply.status_code, said in reply.text) == (422, True)
    _, players = server.match("cards", seats={"south": "remote"})
    assert advice(players["south"], "reference").status_code == 409


def test_an_adviser_that_fails_costs_the_player_nothing(server):
    north = server.match("cards")[1]["north"]
    reply = advice(north, "blabber")
    assert (reply.status_code, "SECRET" in reply.text) == (424, False)
    assert north.move("1")["turn"] == 1


def test_a_shipped_model_is_loaded_when_it_is_first_named(server):
    assert "entry:champion" in str(server.get("/api/games"))
    made = server.create("races", game="loot-survivor", agents=["entry:champion"], seed=1)
    [episode] = eventually(lambda: server.get(f"/api/races/{made['id']}")["episodes"])
    assert episode["seats"]["adventurer"]["agent"] == "entry:champion"
    assert {"name": "entry:champion", "status": "ready"}.items() <= (
        server.get("/games/models")["models"][-1].items()
    )
