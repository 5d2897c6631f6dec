"""Means with 95% intervals."""

from dataclasses import dataclass
from math import hypot
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float


def estimate_mean(values: NDArray[np.float64]) -> Estimate:
    """Student's t interval."""
    # SciPy is slow to import, and `scipy.stats`, whose `t.ppf` calls this, three times as slow.
    from scipy.special import stdtrit

    mean = float(values.mean())
    reach = float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2) * values.std(ddof=1))
    reach /= len(values) ** 0.5
    return Estimate(mean, mean - reach, mean + reach)


def estimate_share(values: NDArray[np.float64]) -> Estimate:
    """Wilson's interval for 0s and 1s, which stays honest when all or none are 1."""
    share, pull = float(values.mean()), _Z**2 / len(values)
    centre = (share + pull / 2) / (1 + pull)
    reach = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    return Estimate(share, centre - reach if share else 0.0, centre + reach if share < 1 else 1.0)


def estimate_share_difference(differences: NDArray[np.float64]) -> Estimate:
    """Bonett and Price's adjusted interval for the paired differences of 0s and 1s."""
    pairs = len(differences) + 2
    gains, losses = (
        (int((differences > 0).sum()) + 1) / pairs,
        (int((differences < 0).sum()) + 1) / pairs,
    )
    centre, mean = gains - losses, float(differences.mean())
    reach = _Z * ((gains + losses - centre**2) / pairs) ** 0.5
    return Estimate(mean, max(-1.0, min(mean, centre - reach)), min(1.0, max(mean, centre + reach)))


def estimate_gap(one: NDArray[np.float64], other: NDArray[np.float64]) -> Estimate:
    """Welch's interval for the difference of two independent means."""
    from scipy.special import stdtrit

    gap, sides = float(one.mean() - other.mean()), (one, other)
    parts = [float(side.var(ddof=1)) / len(side) for side in sides]
    spread = sum(part**2 / (len(side) - 1) for part, side in zip(parts, sides, strict=True))
    freedom = sum(parts) ** 2 / spread if spread else 1
    reach = float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * sum(parts) ** 0.5
    return Estimate(gap, gap - reach, gap + reach)


def estimate_share_gap(one: NDArray[np.float64], other: NDArray[np.float64]) -> Estimate:
    """Newcombe's interval for the difference of two independent shares."""
    a, b = estimate_share(one), estimate_share(other)
    below, above = hypot(a.mean - a.low, b.high - b.mean), hypot(a.high - a.mean, b.mean - b.low)
    return Estimate(a.mean - b.mean, a.mean - b.mean - below, a.mean - b.mean + above)
