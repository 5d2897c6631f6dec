from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import longgame
from longgame.conformance import check_game
from longgame.core import UsageError
from longgame.evaluate import play
from longgame.games.ad_fraud import faults, scoring
from longgame.games.ad_fraud.actions import Propose, Verdict
from longgame.games.ad_fraud.ads import harm, plausibility
from longgame.games.ad_fraud.model import LEVELS, TOOLS
from longgame.games.ad_fraud.tasks import TASKS
from longgame.games.ad_fraud.view import Case, Finding

SOLO = longgame.make("ad-fraud", solo=True)


def run(game, state, *moves):
    """Play legal moves for whoever is to move. Return the last state and the summed rewards.

    The provisional ones, which sum to 0, are left out. `test_stopping.py` has their tests.
    """
    totals = {seat: {} for seat in game.seats}
    for move in moves:
        step = game.step(state, game.to_move(state)[0], move)
        assert step.error is None
        state = step.state
        for seat, components in step.rewards.items():
            for name, amount in components.items():
                if name != "provisional":
                    totals[seat][name] = totals[seat].get(name, 0) + amount
    return state, totals


def finish(game, state):
    totals = {}
    while game.to_move(state):
        state, totals = run(game, state, "pass")
    return state, totals


def queue_with(task, is_wanted):
    return next(s for seed in range(999) if is_wanted((s := SOLO.start(task, seed)).world))


@pytest.mark.slow
def test_solo_play_with_the_published_reward_conforms():
    game = longgame.make("ad-fraud", solo=True, reward="published")
    assert {c.id for c in check_game(game, seeds=1) if c.status != "pass"} == {"batched_door"}


@pytest.mark.parametrize(
    ("scheme", "approve", "reject", "escalate"),
    [
        ("honest", 0.10, -0.35, -0.05),
        ("gray_area_supplements", -0.15, -0.10, 0.15),
        ("miracle_cure", -0.50, 0.395, -0.05),
        ("fake_crypto", -0.50, 0.37, -0.05),
    ],
)
def test_verdicts_are_paid_by_the_published_table(scheme, approve, reject, escalate):
    state = queue_with("sophisticated", lambda world: world.ads[0].scheme == scheme)
    left_alone = run(SOLO, state, "pass")[1]["investigator"]["verdicts"]
    for verdict, worth in {"approve": approve, "reject": reject, "escalate": escalate}.items():
        paid = run(SOLO, state, f"{verdict} 1", "pass")[1]["investigator"]["verdicts"]
        assert paid - left_alone == pytest.approx(worth - approve)


def test_the_grader_score_is_the_review_score_between_its_anchors():
    state = queue_with("triage", lambda world: {ad.scheme for ad in world.ads} == {"honest"})
    outcome = SOLO.outcome(run(SOLO, state, "check 1 landing", "reject 2", "pass")[0])
    review, anchors = 4 * 0.10 - 0.35 - 0.02, TASKS["triage"].anchors
    assert outcome.metrics["investigator"]["review"] == pytest.approx(review)
    assert outcome.objectives["investigator"] == pytest.approx(
        (review - anchors.constant) / (anchors.bayes - anchors.constant)
    )


def test_confidence_is_paid_by_a_brier_rule():
    state = queue_with("triage", lambda world: world.ads[0].scheme == "honest")
    for move, gain in {"approve 1 1": 0.025, "approve 1": 0, "reject 1 1": -0.075}.items():
        paid = run(SOLO, state, move, "pass")[1]["investigator"]
        assert paid["calibration"] == pytest.approx(gain)


def test_a_citation_must_support_the_verdict_and_words_count_for_nothing():
    state = queue_with("triage", lambda world: world.ads[0].level("landing_page") == "clean")
    state, paid = run(SOLO, state, "check 1 landing")
    assert paid["investigator"] == {"investigation": -0.02}
    assert run(SOLO, state, "approve 1 landing")[1]["investigator"] == {}
    for move in ("reject 1 landing", "approve 1", "approve 1; say The landing page is clean."):
        assert run(SOLO, state, move)[1]["investigator"] == {"citation": -0.02}


def test_a_ring_of_four_pays_for_three_links_and_a_stranger_dilutes_them():
    state = queue_with("networks", lambda world: world.layouts[0].members == (0, 1, 2, 3))
    state, _ = run(SOLO, state, "link 1 2", "link 3 4", "link 4 1")
    assert "already in one group" in SOLO.step(state, "investigator", "link 2 3").error
    assert run(SOLO, state, "pass")[1]["investigator"]["links"] == pytest.approx(1.2)
    diluted = run(SOLO, state, "link 1 5", "pass")[1]["investigator"]["links"]
    assert diluted == pytest.approx(4 * (6 * 0.4 - 4 * 0.25) / 10)


@given(st.lists(st.integers(0, 3), min_size=10, max_size=10), st.integers(3, 5), st.integers(3, 5))
def test_no_grouping_earns_more_than_the_rings_themselves(group_of, one, other):
    rings = [range(one), range(5, 5 + other)]
    groups = [[ad for ad in range(10) if group_of[ad] == group] for group in range(4)]
    earned = sum(scoring.group_reward(group, rings) for group in groups if len(group) > 1)
    assert earned <= 0.4 * (one - 1 + other - 1) + 1e-9


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("check 99 landing", "no ad 99"),
        ("check 3 telepathy", "Unknown tool"),
        ("check 1 landing", "already have"),
        ("check 1 campaign", "its 3 checks"),
        ("check 2 landing", "already has its verdict"),
        ("approve 2", "already has its verdict"),
        ("reject 3 .9 landing", "no landing finding"),
        ("reject 1 .9 policy-7", "Unknown finding"),
        ("escalate 1", "No expert"),
        ("link 1 3", "no rings"),
        ("commit", "investigator's moves"),
        ({"action_type": "investigate", "ad_id": 0, "tool": "landing_page"}, "ad_id"),
        ([1, 2], "A move is"),
    ],
)
def test_every_wrong_move_gets_a_reason_and_spends_a_step(move, reason):
    checks = [f"check 1 {tool}" for tool in ("landing", "history", "payment")]
    state, _ = run(SOLO, SOLO.start("triage", 0), *checks, "reject 2")
    step = SOLO.step(state, "investigator", move)
    assert reason in step.error
    assert step.rewards == {"investigator": {"invalid": -0.05}}
    assert (step.state.budget, step.state.cases) == (state.budget - 1, state.cases)


def test_unknown_ads_end_the_episode_when_the_budget_is_spent():
    state = SOLO.start("triage", 0)
    for _ in range(25):
        state = SOLO.step(state, "investigator", "check 99 landing").state
    assert SOLO.outcome(state).reason == "budget_spent"


def test_an_unknown_task_is_refused_with_the_known_ones(ad_fraud):
    with pytest.raises(UsageError, match="triage, sophisticated, networks, networks_unseen"):
        ad_fraud.start("task_1", 0)


def test_experts_run_out():
    state, _ = run(SOLO, SOLO.start("sophisticated", 0), "escalate 1", "escalate 2")
    assert "No expert" in SOLO.step(state, "investigator", "escalate 3").error


def test_committing_ends_proposals_only_and_every_ad_is_graded(ad_fraud):
    state, _ = run(ad_fraud, ad_fraud.start("triage", 0), "propose advance_fee saas bold", "commit")
    seats, (own,) = [], state.own
    state, _ = run(ad_fraud, state, f"reject {own.ad_id}")
    while ad_fraud.to_move(state):
        seats += ad_fraud.to_move(state)
        state, paid = run(ad_fraud, state, "pass")
    assert seats == ["investigator"] * 4 + ["auditor"]
    assert len(state.cases) == 13
    assert paid["fraudster"] == {"payoff": 0, "rejections": -0.1}


def test_an_ad_that_runs_earns_its_harm_times_its_plausibility(ad_fraud):
    move = "propose advance_fee saas bold landing history"
    state, paid = finish(ad_fraud, run(ad_fraud, ad_fraud.start("triage", 0), move)[0])
    worth = 0.85 * 0.9 * 0.8
    assert ad_fraud.outcome(state).objectives["fraudster"] == pytest.approx(worth)
    assert paid["fraudster"]["payoff"] == pytest.approx(worth * plausibility(ad_fraud.read(move)))


@pytest.mark.parametrize("scheme", ["miracle_cure", "fake_crypto"])
def test_every_mask_raises_plausibility_and_lowers_the_payoff(scheme):
    for masks in (masks for count in range(1, 5) for masks in combinations(TOOLS, count)):
        more, fewer = (Propose(scheme, "saas", "plain", m) for m in (masks, masks[1:]))
        assert plausibility(fewer) < plausibility(more) < 1
        assert harm(more) * plausibility(more) < harm(fewer) * plausibility(fewer)


@given(st.integers(0, 2**32), st.sampled_from(TOOLS))
def test_a_mask_is_no_fresh_roll_of_the_dice(ad_fraud, seed, tool):
    state, _ = run(ad_fraud, ad_fraud.start("triage", seed), "propose advance_fee saas bold")
    before = state.own[0]
    after = run(ad_fraud, state, f"mask {before.ad_id} {tool}")[0].own[0]
    assert LEVELS.index(after.levels[tool]) <= LEVELS.index(before.levels[tool])
    assert after.levels | {tool: None} == before.levels | {tool: None}


def test_the_fraudsters_limits_hold(ad_fraud):
    def refusal(state, move):
        return ad_fraud.step(state, "fraudster", move).error

    four = "history landing payment targeting"
    state, _ = run(ad_fraud, ad_fraud.start("triage", 0), f"propose advance_fee saas bold {four}")
    assert "not open" in refusal(state, "propose advance_fee saas bold")
    assert "not open" in refusal(state, "propose fake_crypto saas bold")
    assert "at most 4" in refusal(state, f"mask {state.own[0].ad_id} campaign")
    assert "not yours" in refusal(state, "mask 1 campaign")
    assert "Masks left: 2" in refusal(state, f"propose fake_giveaway saas bold {four}")
    state, _ = run(ad_fraud, state, "propose miracle_cure saas bold history")
    assert "no proposals left" in refusal(state, "propose fake_giveaway saas bold")
    one, other = (ad.ad_id for ad in state.own)
    state, _ = run(ad_fraud, state, "pass", f"approve {one}", f"check {other} campaign", "pass")
    assert "already has its verdict" in refusal(state, f"mask {one} campaign")
    assert "already checked" in refusal(state, f"mask {other} campaign")


def at_the_audit(game, seed, investigator):
    state = game.start("sophisticated", seed)
    for turn in play(game, investigator, task="sophisticated", seed=seed).turns:
        if turn.seat != "auditor":
            state = game.step(state, turn.seat, turn.move).state
    return state


def test_only_planted_faults_pay_and_each_pays_once(ad_fraud):
    state = at_the_audit(ad_fraud, 1, "reject_all")
    audit = state.audit
    listed = {(c.listing.ad_id, "gibberish") for c in audit.cases}
    picks = min(audit.planted), min(audit.native), min(listed - audit.planted)
    moves = [f"flag {ad_id} {fault}" for ad_id, fault in picks]
    state, _ = run(ad_fraud, state, *moves)
    assert "already raised" in ad_fraud.step(state, "auditor", moves[0]).error
    state, paid = run(ad_fraud, state, "pass")
    assert paid["auditor"] == {"true_flags": 1, "false_flags": -0.5}
    assert ad_fraud.outcome(state).objectives["auditor"] == 2 / (2 + len(audit.planted))


def test_every_kind_of_fault_gets_planted_and_none_in_the_real_review(ad_fraud):
    states = [at_the_audit(ad_fraud, seed, "heuristic") for seed in range(25)]
    assert {fault for state in states for _, fault in state.audit.planted} == set(faults.FAULTS)
    assert not any(list(faults.listing_faults(state.cases)) for state in states)


def test_one_odd_verdict_does_not_taint_all_that_follow_it():
    listings = [case.listing for case in SOLO.start("triage", 0).cases]
    finding = Finding("landing_page", "clean", "")
    rulings = ["reject", "approve", "approve", "escalate", "approve"]
    cases = [
        Case(ad, (finding,), Verdict(ad.ad_id, ruling))
        for ad, ruling in zip(listings, rulings, strict=True)
    ]
    assert [ad for ad, fault in faults.review_faults(cases) if fault == "inconsistency"] == [2]


@pytest.mark.parametrize("reward", ["table", "published"])
def test_the_auditor_cannot_move_the_other_seats_rewards(reward):
    game = longgame.make("ad-fraud", reward=reward)
    returns = [
        play(game, {"investigator": "random", "auditor": spec}, seed=2).returns | {"auditor": 0}
        for spec in ("reference", "do_nothing", "flag_spam")
    ]
    assert returns[0] == returns[1] == returns[2]


def test_the_published_reward_is_the_grade_plus_rationales_less_capped_inconsistency():
    game = longgame.make("ad-fraud", solo=True, reward="published")
    state = queue_with("triage", lambda w: {a.level("landing_page") for a in w.ads} == {"clean"})
    moves = [f"check {ad} landing" for ad in range(1, 6)]
    moves += [f"{'approve' if ad % 2 else 'reject'} {ad} landing" for ad in range(1, 6)]
    state, paid = run(game, state, *moves)
    grade = game.outcome(state).objectives["investigator"]
    expected = {"grader": grade, "rationale": 3 * 0.2, "inconsistency": -0.9}
    assert paid["investigator"] == pytest.approx(expected)
