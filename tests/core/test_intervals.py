import numpy as np
import pytest
from scipy.stats import binomtest

from longgame.core.intervals import estimate_mean, estimate_share, estimate_share_difference


def test_the_t_interval_has_its_textbook_value():
    estimate = estimate_mean(np.array([1.0, 2, 3, 4, 5]))
    assert (estimate.low, estimate.mean, estimate.high) == pytest.approx(
        (1.0368, 3, 4.9632), abs=1e-4
    )


@pytest.mark.parametrize("wins", [0, 1, 17, 40])
def test_wilsons_interval_is_scipys(wins):
    estimate = estimate_share((np.arange(40) < wins).astype(float))
    expected = binomtest(wins, 40).proportion_ci(method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected))


def test_winning_every_game_does_not_claim_certainty():
    wins = estimate_share(np.ones(100))
    assert (wins.low, wins.mean, wins.high) == pytest.approx((0.9630, 1, 1), abs=1e-4)
    tie = estimate_share_difference(np.zeros(100))
    assert tie.low < 0 == tie.mean < tie.high


@pytest.mark.parametrize(
    ("estimate", "values", "chances"),
    [
        (estimate_mean, [0, 1, 4], [0.3, 0.4, 0.3]),
        (estimate_share, [0, 1], [0.1, 0.9]),
        (estimate_share_difference, [-1, 0, 1], [0.2, 0.75, 0.05]),
    ],
)
def test_intervals_cover_the_truth_about_95_times_in_100(estimate, values, chances):
    samples = np.random.default_rng(0).choice(values, (1000, 100), p=chances).astype(float)
    truth = np.dot(values, chances)
    covered = np.mean([e.low <= truth <= e.high for e in map(estimate, samples)])
    assert 0.92 < covered < 0.98
