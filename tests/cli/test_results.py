import numpy as np

from longgame.cli.results import with_interval
from longgame.core.intervals import estimate_mean, estimate_share


def test_only_a_symmetric_interval_is_written_with_plus_or_minus():
    assert with_interval(estimate_mean(np.array([1.0, 2, 3]))) == "2.000 ±2.484"
    assert with_interval(estimate_share(np.ones(32))) == "1.000 [0.893,1.000]"
    for wins in set(range(33)) - {16}:
        assert "±" not in with_interval(estimate_share(1.0 * (np.arange(32) < wins)))
