"""Which episode comes next, for libraries whose `reset` may be given no seed."""

import numpy as np
from numpy.typing import NDArray

from longgame.core.seeds import TRAINING_RANGE, draw_seed, read_seed


def seeds_after(seeds: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A training seed to follow each seed, by SplitMix64's hash. Whole arrays go at once."""
    bits: NDArray[np.uint64] = seeds + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    bits %= np.uint64(len(TRAINING_RANGE))
    bits += np.uint64(TRAINING_RANGE.start)
    return bits


def next_seed(given: int | None, last: int | None) -> int:
    """A seed that is given names the episode itself, and so fixes all that follow it."""
    if given is not None:
        return read_seed(given)
    return draw_seed() if last is None else int(seeds_after(np.array([last], np.uint64))[0])
