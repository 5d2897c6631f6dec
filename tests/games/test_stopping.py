"""Stopping never pays, in any game or seat, however the episode was played."""

from statistics import fmean, stdev

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import longgame
from longgame.conformance import check_game
from longgame.core import Stream, held_out_seeds
from longgame.games.heist import scoring as heist_scoring
from longgame.games.negotiation import scoring as negotiation_scoring
from longgame.match import SeatEnv

WILD_GUESS = "; reservation 1; probe 1"
CERTAIN = [
    ("heist", "crew"),
    ("heist-campaign", "crew"),
    ("negotiation", "vendor"),
    ("negotiation", "client"),
    ("ad-fraud", "fraudster"),
    ("ad-fraud", "auditor"),
    ("loot-survivor", "adventurer"),
]


def played(game, task, seed, moves, seat=None):
    env = SeatEnv(game, seat)
    seen, total = env.reset(task, seed), 0.0
    for move in moves:
        if not seen.done:
            seen = env.step(move)
            total += seen.reward
    return env, seen, total


@pytest.mark.parametrize(("name", "seat"), CERTAIN)
@settings(max_examples=25)
@given(seed=st.integers(0, 2**32), length=st.integers(1, 12))
def test_giving_up_takes_nothing_back_whatever_the_secrets(name, seat, seed, length):
    game, stream = longgame.make(name), Stream(seed, "test")
    env = SeatEnv(game, seat)
    seen = env.reset(stream.choice(list(game.tasks)[:2]), seed)
    for _ in range(length):
        if seen.done:
            return
        move = stream.choice([*seen.moves, *["oops"] * (1 + len(seen.moves) // 4)])
        seen = env.step(move + WILD_GUESS * (name == "negotiation"))
    assert seen.done or env.give_up().reward >= -1e-9


@pytest.mark.parametrize("name", ["negotiation", "ad-fraud"])
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32), length=st.integers(1, 30))
def test_giving_up_a_task_with_prose_takes_nothing_back(name, seed, length):
    game, stream = longgame.make(name), Stream(seed, "test")
    env = SeatEnv(game)
    seen = env.reset(stream.choice(game.extra_tasks), seed)
    for _ in range(length):
        if not seen.done:
            seen = env.step(stream.choice([*seen.moves, "oops"]))
    assert seen.done or env.give_up().reward >= -1e-9


@pytest.mark.parametrize(
    "moves",
    [
        ["oops"],
        [f"reject {ad} 1" for ad in range(1, 7)],
        ["check 1 payment", "check 2 payment", "link 1 2", "link 2 3", "link 5 6", "approve 1 1"],
    ],
)
def test_a_reviewers_rewards_so_far_are_on_average_what_giving_up_returns(moves):
    game = longgame.make("ad-fraud", solo=True)
    rests = [played(game, "networks", s, moves)[0].give_up().reward for s in held_out_seeds(0, 400)]
    assert stdev(rests) > 1
    assert abs(fmean(rests)) < 3.5 * stdev(rests) / 20


def test_a_reviewer_cannot_dodge_the_fraudsters_ads_by_giving_up(ad_fraud):
    for seed in held_out_seeds(0, 5):
        passed, left = (played(ad_fraud, "triage", seed, [m] * 4)[2] for m in ("pass", "give up"))
        assert left == pytest.approx(passed)


def test_giving_up_a_heist_returns_no_more_than_any_other_way_to_lose(heist):
    def total(*moves):
        return played(heist, "level_1", 0, moves)[2]

    assert total("give up") == pytest.approx(-0.12) == total(*["oops"] * 12)
    assert total("noop", "give up") == pytest.approx(-0.11) == total("extract docklands bye")


@pytest.mark.parametrize("seat", ["vendor", "client"])
def test_a_lawyer_who_makes_no_legal_move_returns_less_than_one_who_walks(negotiation, seat):
    def total(seed, *moves):
        return played(negotiation, "simple_saas", seed, moves, seat)[2]

    for seed in held_out_seeds(0, 8):
        assert total(seed, "walk") == pytest.approx(0.1) == total(seed, "ask price", "give up")
        assert total(seed, *["oops"] * 10) == pytest.approx(0) == total(seed, "give up")


def test_a_lawyer_who_never_had_a_turn_keeps_the_reward_for_no_deal(negotiation):
    state = negotiation.start("simple_saas", 0)
    [opener] = negotiation.to_move(state)
    other = "client" if opener == "vendor" else "vendor"
    for step in negotiation.step(state, opener, "walk"), negotiation.give_up(state, opener):
        assert sum(step.rewards[other].values()) == pytest.approx(0.1)


def stopping_check(game, task):
    return next(check for check in check_game(game, tasks=[task]) if check.id == "stopping")


def test_the_suite_fails_a_heist_that_pays_its_gates_in_full_and_settles_later(heist, patch_rules):
    patch_rules.setattr(heist_scoring, "LOSS_SHARE", 1.0)
    patch_rules.setattr(
        "longgame.games.heist.rules.settlement", lambda v: -0.6 * v.gates["alliance"]
    )
    assert stopping_check(heist, "level_1").status == "fail"


@pytest.mark.slow
def test_the_suite_fails_a_negotiation_that_advances_a_whole_offer(negotiation, patch_rules):
    progress = negotiation_scoring._progress
    patch_rules.setattr(negotiation_scoring, "_progress", lambda *given: 10 * progress(*given))
    assert stopping_check(negotiation, "simple_saas").status == "fail"


@pytest.mark.slow
def test_the_suite_fails_a_review_that_charges_only_at_the_end(patch_rules):
    patch_rules.setattr("longgame.games.ad_fraud.game.provisional", lambda *_: ({}, None))
    check = stopping_check(longgame.make("ad-fraud", solo=True), "networks")
    assert check.status == "fail"
    assert "investigator keeps" in check.evidence
