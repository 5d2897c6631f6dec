import pytest

from longgame.core import Script
from longgame.evaluate import ladder, play
from longgame.games.negotiation.actions import Ask, Offer
from longgame.games.negotiation.briefs import Side
from longgame.games.negotiation.clauses import contract_of
from longgame.games.negotiation.players.bargainer import importance_of
from longgame.games.negotiation.tasks import TASKS
from longgame.match import Match, play_matches


def meet(game, task, seed, client, policy):
    """The client's brief and events, against a vendor that follows `policy`."""
    match = Match(game, task, seed)
    play_matches([match], {"vendor": Script(policy), "client": game.baselines("client")[client]})
    view = match.view("client")
    return Side.of(view.brief), view.history


@pytest.mark.parametrize("task", TASKS)
def test_no_baseline_makes_an_illegal_move_or_breaks_its_limits(negotiation, task):
    specs = list(negotiation.baselines("client"))
    for row in ladder(negotiation, specs, tasks=task, seat="client", episodes=20).rows:
        assert (row.illegal_rate, row.metrics["breaches"].mean) == (0, 0), row.agent


@pytest.mark.parametrize("task", TASKS)
def test_guardrails_rarely_trouble_reference_and_keep_random_within_its_limits(negotiation, task):
    reference, random = ladder(
        negotiation, ["guarded:reference", "guarded:random"], tasks=task, episodes=40
    ).rows
    assert reference.override_rate == 0
    assert (random.metrics["breaches"].mean, random.override_rate > 0.2) == (0, True)


@pytest.mark.parametrize(
    ("style", "exponent"), [("boulware", 0.3), ("linear", 1), ("conceder", 2.5)]
)
def test_timed_styles_demand_what_their_curve_says(negotiation, style, exponent):
    for seed in range(10):
        episode = play(
            negotiation, {"vendor": "reference", "client": style}, task="enterprise_msa", seed=seed
        )
        side = negotiation.start("enterprise_msa", seed).table.stakes.sides[1]
        reservation, moves = (
            side.brief.reservation_utility,
            [t for t in episode.turns if t.seat == "client"],
        )
        overshoots = []
        for turn, action in enumerate(negotiation.read(move.action) for move in moves):
            if isinstance(action, Offer):
                demand = reservation + (1 - reservation) * (1 - (turn / 24) ** (1 / exponent))
                overshoots.append(side.utility(contract_of(action.terms, 7)) - demand)
        assert min(overshoots) > -1e-9
        assert sum(overshoots) / len(overshoots) < 0.1


def test_an_opponent_walks_after_three_to_five_moves_with_no_better_offer(negotiation):
    lengths = set()
    for seed in range(30):
        _, history = meet(
            negotiation, "enterprise_msa", seed, "opponent", lambda v, s: Ask("price")
        )
        assert history[-1].action_type == "walk_away"
        lengths.add(sum(event.role == "vendor" for event in history))
    assert lengths == {3, 4, 5}


@pytest.mark.parametrize(
    ("task", "lies"),
    [("simple_saas", False), ("data_processing", False), ("hostile_renewal", True)],
)
def test_opponents_lie_only_where_the_task_has_bluffing(negotiation, task, lies):
    truths = []
    for seed in range(60):
        side, history = meet(negotiation, task, seed, "opponent", lambda v, s: Ask("price"))
        truth = importance_of(side.brief.weights[0] * len(side.tops))
        truths += [event.answer == truth for event in history if event.answer]
    assert len(truths) > 100
    assert all(truths) != lies


def test_a_ladder_reports_the_games_own_figures(negotiation):
    result = ladder(negotiation, ["always_walk_away"], tasks="simple_saas", episodes=5)
    assert result.opponents == {"client": "opponent"}
    assert result.to_json()["rows"][0]["metrics"]["deals"] == {"mean": 0, "low": 0, "high": 0}
