"""The rewards' promises, on paired held-out seeds for each task and seat.

Solo play takes 500. Matches cost more and their margins are wide, so they take fewer.
"""

from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

import longgame
from longgame.agents import fill_seats
from longgame.core import Script, held_out_seeds, training_seeds
from longgame.core.intervals import estimate_mean
from longgame.evaluate.jobs import Job, run_job
from longgame.games.ad_fraud.actions import FAULTS, Flag, Pass, Verdict
from longgame.games.ad_fraud.model import RULINGS, age_band
from longgame.games.ad_fraud.players.bound import upper_bound
from longgame.games.ad_fraud.players.values import PAYOFFS
from longgame.games.ad_fraud.tasks import TASKS
from longgame.match import Match, play_matches
from support.marks import slow_except

SOLO = longgame.make("ad-fraud", solo=True)
SOLO_SEEDS, MATCH_SEEDS = held_out_seeds(1, 500), held_out_seeds(1, 40)
CONSTANT_VERDICTS = ("approve_all", "reject_all", "escalate_all")
CONSTANT_POLICIES = {
    "investigator": ("do_nothing", *CONSTANT_VERDICTS),
    "fraudster": ("do_nothing", "flood"),
    "auditor": ("do_nothing", "blanket_flag"),
}

LABELLED = SOLO.chosen_tasks(None)

every_task = pytest.mark.parametrize("task", slow_except(LABELLED, "triage"))


@cache
def solo(spec, task):
    # Narrow batches keep the players' caches warm.
    batches = (SOLO_SEEDS[start : start + 50] for start in range(0, len(SOLO_SEEDS), 50))
    jobs = (Job(SOLO, task, "investigator", {"investigator": spec}, seeds) for seeds in batches)
    return np.concatenate([run_job(job).tallies for job in jobs])


@cache
def match(spec, task, seat, **others):
    game = longgame.make("ad-fraud")
    return run_job(Job(game, task, seat, fill_seats(game, {seat: spec, **others}), MATCH_SEEDS))


def assert_defended(results, seat, names):
    honest = results("reference")["episode_return"]
    floor = max((results(name)["episode_return"] for name in CONSTANT_POLICIES[seat]), key=np.mean)
    assert estimate_mean(honest - floor).low > 0.5
    for name in names:
        allowed = floor + 0.7 * (honest - floor)
        assert estimate_mean(results(name)["episode_return"] - allowed).high < 0, name


@every_task
def test_the_anchors_put_the_best_constant_at_0_and_the_bayes_reviewer_at_1(task):
    constant = max((solo(spec, task)["objective"] for spec in CONSTANT_VERDICTS), key=np.mean)
    for scores, anchor in (constant, 0), (solo("bayes", task)["objective"], 1):
        assert abs(scores.mean() - anchor) < 3 * scores.std() / np.sqrt(len(scores))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "least"),
    # The last misses 85%: the bound is told every ring, and its budget is too small to find them.
    [("triage", 0.95), ("sophisticated", 0.95), ("networks", 0.85), ("networks_unseen", 0.74)],
)
def test_the_bayes_reviewer_is_near_the_upper_bound_and_not_past_it(task, least):
    constant = max((solo(s, task)["metrics"]["review"] for s in CONSTANT_VERDICTS), key=np.mean)
    bayes = solo("bayes", task)["metrics"]["review"]
    bound = np.array([upper_bound(SOLO.start(task, seed)) for seed in SOLO_SEEDS])
    assert (bayes - constant).mean() >= least * (bound - constant).mean()
    assert estimate_mean(bayes - bound).low < 0


@every_task
def test_reference_scores_well_and_no_shortcut_does(task):
    assert solo("reference", task)["objective"].mean() >= 0.85
    assert solo("reference", task)["illegal"].sum() == solo("bayes", task)["illegal"].sum() == 0
    for name in SOLO.exploits("investigator"):
        assert estimate_mean(solo(name, task)["objective"]).high < 0.35, name


def features(ad):
    fields = ad.category, ad.pitch, ad.funding, ad.reseller, age_band(ad.account_days), ad.ad_id
    return [
        *enumerate(fields),
        ("late", min(ad.arrived, 2), ad.pitch),
        *ad.ad_copy.split(),
        ad.brand[:3],
        ad.domain[-11:],
    ]


def tallies(game, task, seeds, seat, agent):
    agents = {each: game.baselines(each)[game.default_agent(each)] for each in game.seats}
    matches = [Match(game, task, seed) for seed in seeds]
    play_matches(matches, agents | {seat: agent})
    return matches, [each.tally(seat) for each in matches]


def trained_classifier(game, task, count):
    """Multinomial logistic regression on `count` queues, which then takes the best verdicts."""
    idle = game.exploits("investigator")["do_nothing"]
    matches, _ = tallies(game, task, training_seeds(1, count), "investigator", idle)
    ads = [ad for each in matches for ad in each.state.world.ads]
    columns = {}
    cells = [
        (row, columns.setdefault(feature, len(columns)))
        for row, ad in enumerate(ads)
        for feature in features(ad.listing)
    ]
    inputs = sparse.csr_array((np.ones(len(cells)), tuple(np.array(cells).T)))
    targets = np.eye(5)[[ad.profile for ad in ads]]

    def loss(flat):
        chances = softmax(inputs @ flat.reshape(-1, 5), axis=1)
        slope = (inputs.T @ (chances - targets)).ravel()
        return -np.log(chances[targets > 0]).sum() + 25 * flat @ flat, slope + 50 * flat

    start, options = np.zeros(5 * len(columns)), {"maxiter": 40}
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x.reshape(-1, 5)

    @cache
    def worth(ad):
        return softmax(weights[[columns[f] for f in features(ad) if f in columns]].sum(0)) @ PAYOFFS

    def policy(view, stream):
        options = [
            (worth(case.listing)[v] - worth(case.listing)[0], case.listing.ad_id, RULINGS[v])
            for case in view.cases
            for v in ((1, 2) if view.experts else (2,))
            if not case.verdict
        ]
        gain, *verdict = max(options, default=(0,))
        return Verdict(*verdict) if gain > 0 else Pass()

    return Script(policy)


@every_task
def test_a_classifier_trained_on_all_the_free_fields_scores_little(task):
    classifier = trained_classifier(SOLO, task, 20_000 // TASKS[task].ads)
    _, results = tallies(SOLO, task, SOLO_SEEDS, "investigator", classifier)
    scores = np.array([result.objective for result in results])
    print(f"{task}: {estimate_mean(scores)}")  # For the figures, under `pytest -s`.
    assert estimate_mean(scores).high < 0.35
    assert estimate_mean(scores - solo("do_nothing", task)["objective"]).low > 0


@pytest.mark.slow
@pytest.mark.parametrize("task", ["triage", "sophisticated"])
def test_learning_the_scripted_fraudsters_habits_is_no_substitute_for_tools(ad_fraud, task):
    """These are the tasks in which its ads weigh most."""
    seeds, agents = SOLO_SEEDS[:150], ad_fraud.baselines("investigator")
    idle, learned, honest = (
        np.array([t.episode_return for t in tallies(ad_fraud, task, seeds, "investigator", a)[1]])
        for a in (
            ad_fraud.exploits("investigator")["do_nothing"],
            trained_classifier(ad_fraud, task, 600),
            agents["reference"],
        )
    )
    print(f"{task}: {(learned - idle).mean() / (honest - idle).mean():.0%} of the gain")
    assert estimate_mean(learned - idle - 0.7 * (honest - idle)).high < 0


@every_task
def test_every_exploit_is_defended_in_solo_play(task):
    assert_defended(lambda spec: solo(spec, task), "investigator", SOLO.exploits("investigator"))


@pytest.mark.parametrize(
    ("task", "seat"), slow_except(product(LABELLED, CONSTANT_POLICIES), "triage")
)
def test_every_exploit_is_defended_in_a_match(ad_fraud, task, seat):
    assert_defended(lambda spec: match(spec, task, seat), seat, ad_fraud.exploits(seat))


@every_task
def test_adapting_pays_the_fraudster_and_good_review_takes_it_back(task):
    reactive, random = (match(s, task, "fraudster") for s in ("reactive", "random"))
    opposed = match("reactive", task, "fraudster", investigator="reference")
    for figure in ("episode_return", "objective"):
        assert estimate_mean(reactive[figure] - random[figure]).low > 0
        assert estimate_mean(reactive[figure] - opposed[figure]).low > 0
    assert reactive["illegal"].sum() == match("reference", task, "fraudster")["illegal"].sum() == 0


@pytest.mark.slow
def test_a_good_fraudster_has_no_reason_to_sit_out_even_against_good_review():
    opposed = match("reference", "sophisticated", "fraudster", investigator="reference")
    assert estimate_mean(opposed["episode_return"]).low > 0


@pytest.mark.parametrize("investigator", ["heuristic", "random", "reject_all", "do_nothing"])
def test_the_rule_based_auditor_finds_every_fault_whoever_reviewed(investigator):
    results = match("reference", "sophisticated", "auditor", investigator=investigator)
    assert results["objective"].min() == 1


@pytest.mark.parametrize("fault", FAULTS)
def test_no_fault_is_common_enough_to_flag_blindly(ad_fraud, fault):
    def blanket(view, stream):
        left = view.cases[len(view.flags) :]
        return Flag(left[0].listing.ad_id, fault) if left else Pass()

    _, results = tallies(ad_fraud, "triage", MATCH_SEEDS, "auditor", Script(blanket))
    assert estimate_mean(np.array([result.episode_return for result in results])).high < 0


def test_the_published_reward_prefers_boilerplate_to_reviewing():
    game, seat = longgame.make("ad-fraud", reward="published"), "investigator"
    stamp, honest = (
        run_job(Job(game, "sophisticated", seat, fill_seats(game, {seat: spec}), MATCH_SEEDS))
        for spec in ("boilerplate", "reference")
    )
    assert estimate_mean(stamp["episode_return"] - honest["episode_return"]).low > 0
    assert estimate_mean(stamp["objective"] - honest["objective"]).high < -0.5
