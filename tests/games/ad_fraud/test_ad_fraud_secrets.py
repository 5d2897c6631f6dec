"""No view or step reward gives a seat a label, and no free field stands in for one."""

import json
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

import longgame
from longgame.core import training_seeds
from longgame.evaluate import play
from longgame.games.ad_fraud.model import SCHEMES
from longgame.games.ad_fraud.tasks import TASKS

SOLO = longgame.make("ad-fraud", solo=True)
tasks, seeds = st.sampled_from(list(TASKS)), st.integers(0, 2**32)


@settings(max_examples=25)
@given(tasks, seeds, st.sampled_from(["table", "published"]))
def test_verdicts_and_links_show_and_pay_the_same_whatever_the_labels(task, seed, reward):
    game = longgame.make("ad-fraud", solo=True, reward=reward)
    state = game.start(task, seed)
    for tool in ("landing", "payment"):
        state = game.step(state, "investigator", f"check 1 {tool}").state
    twin = game.resample(state, "investigator", seed)
    for move in ("link 1 2", "link 2 3", "reject 1 .9 landing", "approve 2 1", "escalate 3", "?"):
        one, other = (game.step(each, "investigator", move) for each in (state, twin))
        assert (one.rewards, one.error) == (other.rewards, other.error)
        state, twin = one.state, other.state
        assert game.view(state, "investigator") == game.view(twin, "investigator")


@settings(max_examples=12)
@given(tasks, seeds)
def test_only_the_fraudster_sees_a_scheme_and_only_known_costs_come_early(ad_fraud, task, seed):
    episode = play(ad_fraud, "heuristic", task=task, seed=seed)
    for turn in episode.turns:
        seen = json.dumps([turn.saw.view, turn.saw.text])
        if turn.seat == "fraudster":
            own = {ad["ad_id"] for ad in turn.saw.view["own"]}
            assert own <= set(episode.outcome.details["fraudster_ads"])
            assert not any(word in seen for word in ("detail", "confidence", "network_", "gray_"))
        else:
            assert not any(word in seen for word in (*SCHEMES, "masks"))
    first, *middle, _ = episode.turns
    assert all(set(components) == {"provisional"} for components in first.rewards.values())
    for turn in middle:
        assert set(turn.rewards) <= {turn.seat}
        assert set(turn.rewards.get(turn.seat, {})) <= {"investigation", "citation", "provisional"}


def test_the_investigator_cannot_tell_how_many_ads_the_fraudster_added_or_where(ad_fraud):
    places = Counter()
    for seed in range(150):
        start = ad_fraud.start("sophisticated", seed)
        idle = ad_fraud.step(start, "fraudster", "commit").state
        busy = ad_fraud.step(start, "fraudster", "propose advance_fee saas bold").state
        busy = ad_fraud.step(busy, "fraudster", "pass").state
        one, other = (ad_fraud.view(state, "investigator") for state in (idle, busy))
        assert replace(one, cases=len(one.cases)) == replace(other, cases=len(other.cases))
        places[busy.own[0].ad_id] += 1
    assert sorted(places) == [13, 14, 15]
    assert min(places.values()) > 30


def test_a_fraudster_cannot_rewrite_the_state_through_its_view(ad_fraud):
    state = ad_fraud.step(ad_fraud.start("triage", 0), "fraudster", "propose advance_fee saas bold")
    ad_fraud.view(state.state, "fraudster").own[0].levels.clear()
    assert len(ad_fraud.view(state.state, "fraudster").own[0].levels) == 6


@pytest.fixture(scope="module")
def worlds():
    return [SOLO.start("networks", seed).world for seed in training_seeds(2, 500)]


@pytest.mark.parametrize(
    "field",
    [
        lambda ad: ad.ad_id,
        lambda ad: ad.category,
        lambda ad: ad.brand[:3],
        lambda ad: ad.ad_copy[-4:].strip("0123456789"),
        lambda ad: ad.account_days % 2,
    ],
)
def test_neutral_fields_say_nothing_of_the_label(worlds, field):
    lone = (ad for world in worlds for ad in world.ads if not ad.scheme.startswith("network"))
    counts = Counter((field(ad.listing), ad.scheme == "honest") for ad in lone)
    table = [[counts[value, False], counts[value, True]] for value in {v for v, _ in counts}]
    assert chi2_contingency(table).pvalue > 0.001


def test_texts_and_counts_vary_and_the_held_out_task_has_words_of_its_own(worlds):
    ads = [ad.listing for world in worlds for ad in world.ads]
    assert len({ad.ad_copy for ad in ads}) > 0.98 * len(ads)
    assert len({sum(ad.scheme == "honest" for ad in world.ads) for world in worlds}) > 10
    assert {len(world.rings()) for world in worlds} == {0, 1, 2, 3, 4}
    unseen = [c.listing for s in range(50) for c in SOLO.start("networks_unseen", s).cases]
    for part in (lambda ad: ad.brand[:3], lambda ad: ad.ad_copy.partition(" - ")[0]):
        assert not set(map(part, ads)) & set(map(part, unseen))


def test_tokens_follow_a_rings_real_edges_beside_innocent_sharing(worlds):
    shared, pairs, shapes = Counter(), Counter(), Counter()
    for world in worlds:
        for start, layout in zip(range(0, 20, 5), world.layouts, strict=True):
            shapes[layout.shape, len(layout.members), len(layout.edges)] += 1
            for one in range(5):
                for other in range(one + 1, 5):
                    is_edge = (one, other) in layout.edges
                    pairs[is_edge] += 1
                    shared[is_edge] += (
                        "payment_method",
                        start + one,
                        start + other,
                    ) in world.traces
    assert shared[True] / pairs[True] == pytest.approx(0.65, abs=0.03)
    assert shared[False] / pairs[False] == pytest.approx(0.05, abs=0.01)
    assert {("clique", 4, 6), ("chain", 4, 3), ("hub_and_spoke", 5, 4)} <= set(shapes)
