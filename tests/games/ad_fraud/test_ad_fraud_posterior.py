"""The posterior and the Bayes reviewer, against sampled labels and against brute force."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

import longgame
from longgame.core import Stream, held_out_seeds
from longgame.games.ad_fraud import model
from longgame.games.ad_fraud.actions import Investigate, Verdict
from longgame.games.ad_fraud.model import LEVEL_CHANCES, LEVELS, RULINGS, TOOLS
from longgame.games.ad_fraud.players import values
from longgame.games.ad_fraud.players.bayes import bayes
from longgame.games.ad_fraud.players.lookahead import reseller_outlook
from longgame.games.ad_fraud.posterior import Evidence, profile_chances
from longgame.games.ad_fraud.scoring import verdict_reward
from longgame.games.ad_fraud.tasks import TASKS
from support.marks import slow_except

SOLO = longgame.make("ad-fraud", solo=True)
SEAT = "investigator"


def after_random_checks(task, seed, count):
    state, stream = SOLO.start(task, seed), Stream(seed, "checks")
    for _ in range(count):
        move = Investigate(1 + stream.below(len(state.cases)), stream.choice(TOOLS))
        state = SOLO.step(state, SEAT, move).state
    return state


def standard_errors(residuals, least_variance=0.0):
    """How far their sum is from 0."""
    return abs(residuals.sum()) / np.sqrt(max(len(residuals) * residuals.var(), least_variance))


@pytest.mark.parametrize("task", slow_except([t for t in TASKS if t != "dossiers"], "triage"))
def test_the_posterior_is_calibrated_against_sampled_labels(task):
    checks = min(2 * TASKS[task].ads, 29)
    states = [after_random_checks(task, seed, checks) for seed in held_out_seeds(2, 500)]
    chances = np.array([profile_chances(state.task_id, state.cases) for state in states])
    truth = np.eye(5)[[[ad.profile for ad in state.world.ads] for state in states]]
    assert chances.sum(axis=2) == pytest.approx(1)

    def worst_bin(chances):
        bins = np.digitize(chances, [0.02, 0.1, 0.3, 0.5, 0.7, 0.9])
        scores = []
        for b, profile in product(range(7), range(5)):
            said, was = (x[..., profile] * (bins[..., profile] == b) for x in (chances, truth))
            # Residuals are summed by queue, as a ring's ads are not independent. The binomial
            # variance is the floor, since a sample's is far too small in a bin with few hits.
            if (variance := (said * (1 - said)).sum()) >= 5:
                scores.append(standard_errors((was - said).sum(axis=1), variance))
        return max(scores)

    assert worst_bin(chances) < 3.7
    sharpened = chances**1.5 / (chances**1.5).sum(axis=2, keepdims=True)
    assert worst_bin(sharpened) > 3.7


def test_resampling_draws_from_the_posterior():
    state = after_random_checks("networks", 5, 25)
    twins = [SOLO.resample(state, SEAT, seed) for seed in range(400)]
    drawn = np.eye(5)[[[ad.profile for ad in twin.world.ads] for twin in twins]].mean(axis=0)
    assert drawn == pytest.approx(profile_chances(state.task_id, state.cases), abs=0.09)


def test_a_level_supports_the_verdict_that_its_likelihood_ratio_favours():
    rows = {"approve": [model.LEGIT], "escalate": [model.GRAY], "reject": [2, 3, 4]}
    for table, (index, level) in product(LEVEL_CHANCES.values(), enumerate(LEVELS)):
        assert [sum(row) for row in table] == pytest.approx([1] * 5)
        if table[0][index]:
            favoured = rows[model.SUPPORTS[level]]
            others = [row[index] for p, row in enumerate(table) if p not in favoured]
            assert min(table[p][index] for p in favoured) > max(others)


def brute_force(view):
    """Expectimax over the whole queue at once, straight from the model's tables.

    It returns the best score, and a function that gives the score after a first check.
    """
    mix = TASKS[view.task_id].mix

    @cache
    def joint(index, findings):
        ad = view.cases[index].listing
        weights = np.array(mix)
        for table, value in (
            (model.PITCH_CHANCES, model.PITCHES.index(ad.pitch)),
            (model.AGE_CHANCES, [ad.account_days in d for d in model.ACCOUNT_DAYS].index(True)),
            (model.FUNDING_CHANCES, model.FUNDINGS.index(ad.funding)),
            *((LEVEL_CHANCES[tool], LEVELS.index(level)) for tool, level in findings),
        ):
            weights = weights * [row[value] for row in table[:4]]
        return weights.sum(), weights

    @cache
    def worth(index, findings, ruling):
        mass, weights = joint(index, findings)
        rewards = [np.mean([verdict_reward(s, ruling) for s in ss]) for ss in model.SCHEMES_OF[:4]]
        return weights @ rewards / mass

    def checking(known, budget, index, tool):
        total = -0.02
        for level in LEVELS:
            more = known[index] | {(tool, level)}
            if chance := joint(index, more)[0] / joint(index, known[index])[0]:
                total += chance * best((*known[:index], more, *known[index + 1 :]), budget - 1)
        return total

    def stopping(known, budget):
        return max(
            (sum(worth(i, known[i], ruling) for i, ruling in enumerate(rulings)), rulings)
            for rulings in product(RULINGS, repeat=len(known))
            if len(known) - rulings.count("approve") <= budget
            and rulings.count("escalate") <= view.experts
        )

    @cache
    def best(known, budget):
        checks = [
            checking(known, budget, index, tool)
            for index, tool in product(range(len(known)), TOOLS)
            if budget and len(known[index]) < 3 and tool not in dict(known[index])
        ]
        return max([stopping(known, budget)[0], *checks])

    now = tuple(frozenset((f.tool, f.level) for f in case.findings) for case in view.cases)

    def score_of(move):
        if isinstance(move, Investigate):
            return checking(now, view.budget, move.ad_id - 1, move.tool)
        score, rulings = stopping(now, view.budget)
        wanted = [(move.ad_id, move.verdict)] if isinstance(move, Verdict) else []
        is_right = all(rulings[ad_id - 1] == verdict for ad_id, verdict in wanted)
        return score if is_right and (wanted or set(rulings) == {"approve"}) else -np.inf

    return best(now, view.budget), score_of


def tiny_queue(task, seed, ads, checks_each, **changes):
    state, stream = SOLO.start(task, seed), Stream(seed, "checks")
    for ad_id in range(1, ads + 1):
        for tool in stream.sample(TOOLS, checks_each):
            state = SOLO.step(state, SEAT, Investigate(ad_id, tool)).state
    view = SOLO.view(state, SEAT)
    return replace(view, cases=view.cases[:ads], **changes)


def bound(view):
    total = sum(values.value(Evidence.of(view.task_id, case)) for case in view.cases)
    return values.dual(total, view.budget, view.experts).min()


@pytest.mark.parametrize(("ads", "checks", "seeds"), [(1, 0, 20), (2, 1, 6), (3, 2, 15), (3, 3, 9)])
def test_the_exact_reviewer_agrees_with_brute_force(ads, checks, seeds):
    for seed in range(seeds):
        view = tiny_queue("triage", seed, ads, checks)
        best, score_of = brute_force(view)
        assert bound(view) == pytest.approx(best)
        assert score_of(bayes(view, Stream(seed, "agent"))) == pytest.approx(best)


def test_the_bound_holds_where_the_budget_and_the_experts_bind():
    slack = [
        bound(view) - brute_force(view)[0]
        for seed, budget in product(range(5), (1, 2, 3, 4))
        for view in [tiny_queue("sophisticated", seed, 2, 1, budget=budget, experts=1)]
    ]
    assert min(slack) > -1e-9
    assert 0.001 < max(slack) < 0.3


def test_the_worth_of_a_check_on_a_reseller_is_what_sampling_finds():
    state, prices = after_random_checks("networks", 3, 12), values.Prices(0.0, 1.0)

    def worth(state):
        outlook = reseller_outlook("networks", state.cases[:5], prices)
        verdicts = (outlook.chances @ values.PAYOFFS)[:, [0, 2]].max(axis=1).sum()
        return verdicts + max(0, outlook.link_gain * (len(outlook.group) - 1))

    gains = reseller_outlook("networks", state.cases[:5], prices).gains
    ad, tool = divmod(int(gains.argmax()), len(TOOLS))
    twins = (SOLO.resample(state, SEAT, seed) for seed in range(600))
    found = [worth(SOLO.step(t, SEAT, Investigate(ad + 1, TOOLS[tool])).state) for t in twins]
    assert gains.max() > 0.02
    assert standard_errors(np.array(found) - worth(state) - 0.02 - gains.max()) < 3
