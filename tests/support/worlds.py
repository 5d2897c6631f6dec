"""Helpers for tests of the Loot Survivor engine, written from the rules and not from the engine."""

import numpy as np

ARRAYS = ("obs", "mask", "reward", "xp", "illegal", "terminated", "truncated")


def splitmix(counters):
    """Advance an array of counters in place, and return their outputs."""
    counters += np.uint64(0x9E3779B97F4A7C15)
    bits = (counters ^ (counters >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def bank(seed, worlds=16384):
    return np.uint64(seed) + np.uint64(1315423911) * np.arange(worlds, dtype=np.uint64)


def random_actions(mask, counters):
    """The allowed action at position `word mod their number`."""
    words = (splitmix(counters) >> np.uint64(32)).astype(np.int64)
    positions = words % np.maximum(1, mask.sum(axis=1))
    return (mask.cumsum(axis=1, dtype=np.int8) > positions[:, None]).argmax(axis=1)


def snapshot(batch, rows=slice(None)):
    return {name: getattr(batch, name)[rows].tobytes() for name in ARRAYS}
