"""The exact figures of uniform random play on the public banks, from death-gym's engine."""

import hashlib

import numpy as np
import pytest

from longgame.games.loot_survivor import Batch
from support.worlds import bank, random_actions, splitmix

MARKET_IDS = slice(221, 446, 9)


def play_randomly(seeds, macros):
    batch, counters = Batch(seeds, macros=macros), ~seeds
    steps = np.zeros(len(seeds), int)
    actions = np.zeros(len(seeds), int)
    while (live := np.flatnonzero(~batch.terminated)).size:
        own = counters[live]
        actions[live] = random_actions(batch.mask[live], own)
        counters[live] = own
        batch.step(actions)
        steps[live] += 1
        assert not batch.illegal.any()
        assert not batch.truncated.any()
    return batch.xp, steps


@pytest.mark.parametrize(
    ("macros", "totals", "total_steps", "highest", "first_games"),
    [
        (True, [442977, 446748, 447131], 783810, 329, [(4, 3), (12, 4), (39, 17)]),
        (False, [731189, 719653, 719945], 2823222, 392, [(5, 11), (16, 50), (43, 50)]),
    ],
)
def test_random_play_gives_the_exact_fingerprints(
    macros, totals, total_steps, highest, first_games
):
    xp, steps = play_randomly(np.concatenate([bank(3930), bank(7717), bank(20477)]), macros)
    assert xp.reshape(3, -1).sum(axis=1).tolist() == totals
    assert (steps.sum(), xp.max()) == (total_steps, highest)
    assert list(zip(xp[:3], steps[:3], strict=True)) == first_games


def test_two_known_worlds_begin_as_published():
    obs = Batch([3930, 14]).obs
    assert obs[:, 14].tolist() == [76, 76]
    assert np.rint(obs[:, 1] * 1023).tolist() == [120, 105]
    assert np.rint(obs[:, 7:13] * 31).tolist() == [[5, 1, 2, 1, 1, 3], [0, 5, 1, 2, 2, 3]]
    shelves = [97, 99, 4, 90, 71, 75, 44, 46, 14, 17, 81, 23, 56, 57, 26, 27, 28]
    assert obs[1, MARKET_IDS].tolist() == shelves + [0] * 8


def test_first_markets_agree_with_hashlib_and_a_python_set():
    seeds = np.random.default_rng(0).integers(0, 2**64, 50_003, np.uint64)
    counters = seeds.copy()
    splitmix(counters)
    keys = splitmix(counters)
    markets = Batch(seeds).obs[:, MARKET_IDS].astype(int).tolist()
    for seed, key, market in zip(seeds.tolist(), keys.tolist(), markets, strict=True):
        stock = set()
        for byte in hashlib.sha512(seed.to_bytes(8) + key.to_bytes(8)).digest()[:31]:
            if byte < 202 and len(stock) < 25:
                stock.add(1 + byte % 101)
        assert market == list(stock) + [0] * (25 - len(stock))
