from fractions import Fraction
from itertools import product

import pytest

from longgame.evaluate import play, replay
from longgame.games.negotiation.analysis import pareto_frontier, solve
from longgame.games.negotiation.clauses import CLAUSES


def gain(brief, values):
    """Over the reservation, from the brief as shown, in exact fractions. None past a limit."""
    utility = 0
    for clause, weight, value in zip(CLAUSES, brief.weights, values, strict=False):
        scale = clause.values if brief.role == "vendor" else clause.values[::-1]
        if clause.name == brief.dealbreaker_clause and scale.index(value) < scale.index(
            brief.dealbreaker_limit
        ):
            return None
        utility += Fraction(str(weight)) * Fraction(scale.index(value), len(scale) - 1)
    over = utility - Fraction(str(brief.reservation_utility))
    return over if over >= 0 else None


@pytest.mark.parametrize(("task", "seeds"), [("simple_saas", 30), ("data_processing", 3)])
def test_the_frontier_and_its_points_agree_with_brute_force(negotiation, task, seeds):
    for seed in range(seeds):
        stakes = negotiation.start(task, seed).table.stakes
        clauses = CLAUSES[: len(stakes.sides[0].tops)]

        def gains(values, sides=stakes.sides):
            return tuple(gain(side.brief, values) for side in sides)

        def gains_of(contract, clauses=clauses):
            return gains(
                [clause.values[rank] for clause, rank in zip(clauses, contract, strict=True)]
            )

        pairs = [
            pair for pair in map(gains, product(*(c.values for c in clauses))) if None not in pair
        ]
        points = {(int(v * 6000), int(c * 6000)): (v, c) for v, c in pairs}
        unbeaten = [
            pair
            for p, pair in points.items()
            if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)
        ]
        frontier = pareto_frontier(stakes.sides)
        assert list(map(gains_of, frontier)) == sorted(unbeaten, reverse=True)
        assert stakes.signable_count == len(pairs)

        nash, fair = map(gains_of, solve(stakes, frontier))
        best_v, best_c = map(max, zip(*pairs, strict=True))
        assert nash[0] * nash[1] == max(v * c for v, c in pairs)
        assert min(fair[0] / best_v, fair[1] / best_c) == max(
            min(v / best_v, c / best_c) for v, c in pairs
        )


def test_a_replay_gives_the_quality_of_what_is_on_the_table_after_each_move(negotiation, tmp_path):
    endings = set()
    for seed in range(12):
        episode = play(negotiation, task="hostile_renewal", seed=seed, record=tmp_path / "talks")
        analysis, details = replay(tmp_path / "talks").analysis, episode.outcome.details
        assert len(analysis["turns"]) == len(episode.turns)
        assert bool(analysis["frontier"]) == bool(analysis["nash"]) == details["deal_was_possible"]
        if details["deal"]:
            assert analysis["turns"][-1]["terms"] == details["deal"]
            assert (
                analysis["turns"][-1]["quality"] == details["tribunal"]["neutral_arbiter"]["score"]
            )
            assert analysis["nash"]["quality"] == 1
        endings.add(bool(details["deal"]))
    assert endings == {True, False}
