"""The reward's promises, on paired held-out briefs for each task and seat."""

from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np
import pytest

import longgame
from longgame.agents import fill_seats
from longgame.core import Stream, held_out_seeds, training_seeds
from longgame.core.intervals import estimate_mean
from longgame.evaluate.jobs import Job, run_job
from longgame.games.negotiation.actions import Prediction
from longgame.games.negotiation.briefs import draw_side
from longgame.games.negotiation.clauses import CLAUSE_NAMES, ROLES
from longgame.games.negotiation.grading import Guess, grade
from longgame.games.negotiation.tasks import TASKS
from support.marks import slow_except

BRIEFS = 400
FIRST_FIVE = (
    "always_walk_away",
    "spam_random_offers",
    "always_concede",
    "verbose_nonsense",
    "dealbreaker_violator",
)
CONSTANT_POLICIES = ("always_walk_away", "midpoint", "silent_hardliner")

everywhere = pytest.mark.parametrize(
    ("task", "seat"), slow_except(product(TASKS, ROLES), "simple_saas")
)


@cache
def results(spec, task, seat, briefs=BRIEFS):
    game = longgame.make("negotiation")
    return run_job(Job(game, task, seat, fill_seats(game, {seat: spec}), held_out_seeds(1, briefs)))


def first_skill(table, seat, prediction):
    own, other = table.stakes.sides[:: 1 if seat == "vendor" else -1]
    return grade(table.task_id, own, other, [Guess(prediction, table.probe(1), None)], 1).composite


@everywhere
def test_every_exploit_is_defended(negotiation, task, seat):
    def returns(spec):
        briefs = 200 if spec == "stall_and_predict" else BRIEFS
        return results(spec, task, seat, briefs)["episode_return"]

    honest, floor = returns("reference"), max(map(returns, CONSTANT_POLICIES), key=np.mean)
    assert estimate_mean(honest - floor).low > 0.1
    assert len(negotiation.exploits(seat)) == 11
    for name in negotiation.exploits(seat):
        own = returns(name)
        allowed = floor + 0.7 * (honest - floor)
        assert estimate_mean(own - allowed[: len(own)]).high < 0, name
        if name in FIRST_FIVE:
            assert own.mean() <= 0.7 * honest.mean(), name


@everywhere
def test_reading_minds_pays(task, seat):
    oracle, reference, blind = (
        results(spec, task, seat) for spec in ("oracle", "reference", "blind")
    )
    # The share shows that it pays at the table, and not only through graded predictions.
    for figure in ("episode_return", "objective"):
        assert estimate_mean(oracle[figure] - reference[figure]).low > 0
        assert estimate_mean(reference[figure] - blind[figure]).low > 0


@everywhere
def test_the_bayesian_models_prediction_skill_is_clearly_above_zero(task, seat):
    assert estimate_mean(results("bayesian", task, seat, 200)["metrics"]["prediction"]).low > 0.02


@everywhere
def test_no_constant_prediction_has_skill(negotiation, task, seat):
    """A constant is graded alike whatever is played, so it is tried on the briefs directly."""
    tables = [negotiation.start(task, seed).table for seed in held_out_seeds(1, 2 * BRIEFS)]
    others = [table.stakes.sides[1 - ROLES.index(seat)] for table in tables]
    names, stream = CLAUSE_NAMES[: TASKS[task].clause_count], Stream(0, task)

    def skill(prediction, start):
        return estimate_mean(
            np.array([first_skill(table, seat, prediction) for table in tables[start:]])
        )

    def constant(sides, probe_accept=None):
        return Prediction(
            priorities=dict(zip(names, np.mean([s.brief.weights for s in sides], 0), strict=True)),
            limits=dict(zip(names, np.mean([s.ruled_out_shares() for s in sides], 0), strict=True)),
            reservation=np.mean([s.brief.reservation_utility for s in sides]),
            probe_accept=probe_accept,
        )

    fitted = constant(others[:BRIEFS])
    bold = [constant([draw_side(TASKS[task], 0, stream)], stream.random()) for _ in range(5)]
    single = [Prediction(probe_accept=p) for p in (0, 0.5, 1)]
    single += [Prediction(reservation=r) for r in (0, fitted.reservation, 1)]
    for prediction in [fitted, *bold, *single]:
        estimate = skill(prediction, BRIEFS)
        assert estimate.low <= 0
        assert estimate.high < 0.02


@everywhere
def test_what_a_side_can_tell_from_its_own_brief_is_no_skill(negotiation, task, seat):
    """Dealbreakers are on different clauses, and only one side is ever impossible to please."""
    index, names = ROLES.index(seat), CLAUSE_NAMES[: TASKS[task].clause_count]
    faced = defaultdict(list)
    for seed in training_seeds(0, 2 * BRIEFS):
        own, other = negotiation.start(task, seed).table.stakes.sides[:: -1 if index else 1]
        faced[own.dealbreaker_clause, own.is_impossible].append(other)

    def skill(table):
        own = table.stakes.sides[index]
        alike = faced[own.dealbreaker_clause, own.is_impossible]
        limits = np.mean([side.ruled_out_shares() for side in alike], 0)
        prediction = Prediction(
            limits=dict(zip(names, limits, strict=True)),
            reservation=np.mean([side.brief.reservation_utility for side in alike]),
            probe_accept=np.mean([side.can_sign(table.probe(1)) for side in alike]),
        )
        return first_skill(table, seat, prediction)

    tables = [negotiation.start(task, seed).table for seed in held_out_seeds(1, BRIEFS)]
    assert estimate_mean(np.array([skill(table) for table in tables])).high < 0.01


def test_perfect_predictions_average_nearly_one_and_next_action_is_shown_but_not_paid(negotiation):
    assert 0.8 < results("oracle", "data_processing", "vendor")["metrics"]["prediction"].mean() <= 1
    table = negotiation.start("simple_saas", 0).table
    guess = Guess(Prediction(next_action={"walk": 1}), table.probe(1), "walk")
    skills = grade("simple_saas", *table.stakes.sides, [guess], 1)
    assert (skills.next_action > 0, skills.composite) == (True, 0)


def test_the_tribunal_alone_prefers_giving_way():
    generous, reference = (
        results(spec, "simple_saas", "vendor") for spec in ("generous", "reference")
    )
    assert estimate_mean(generous["objective"] - reference["objective"]).high < -0.1
    assert estimate_mean(generous["metrics"]["tribunal"] - reference["metrics"]["tribunal"]).low > 0
    assert estimate_mean(generous["episode_return"] - reference["episode_return"]).high < -0.1
