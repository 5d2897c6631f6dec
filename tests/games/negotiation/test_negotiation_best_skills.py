import pytest

from longgame.core import Decision, Player
from longgame.match import Match


@pytest.mark.parametrize("seed", [7, 8, 9])
def test_the_best_grades_are_those_that_the_truth_earns(negotiation, seed):
    match = Match(negotiation, "simple_saas", seed, record=True)
    client = match.state.table.stakes.sides[1]
    names = [clause.name for clause in match.view("vendor").clauses]
    while match.to_move:
        [seat], table = match.to_move, match.state.table
        move = {"action_type": "ask", "clause": "price"}
        if seat == "vendor":
            move["prediction"] = {
                "priorities": dict(zip(names, client.brief.weights, strict=True)),
                "limits": dict(zip(names, client.ruled_out_shares(), strict=True)),
                "reservation": client.brief.reservation_utility,
                "probe_accept": float(client.can_sign(table.probe(match.state.turn))),
            }
        assert match.play(seat, Decision(move)).error is None
    episode = match.episode(dict.fromkeys(negotiation.seats, Player("remote")))
    earned, best = episode.outcome.details["skills"], negotiation.analyse(episode)["best_skills"]
    assert earned["vendor"] == best["vendor"] | {"next_action": 0}
    assert best["client"]["composite"] > earned["client"]["composite"] == 0
