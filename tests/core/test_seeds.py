from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from longgame.core import Sitting, Stream, UsageError, held_out_seeds, training_seeds
from longgame.core.seeds import HELD_OUT_RANGE, MAX_SEED, TRAINING_RANGE, read_seed, seed_in_split
from support.worlds import bank, splitmix

seeds = st.integers(0, MAX_SEED)


@given(seeds)
def test_a_seed_is_read_from_a_number_or_its_digits(seed):
    assert read_seed(seed) == read_seed(f" {seed} ") == read_seed(np.uint64(seed)) == seed


@pytest.mark.parametrize("seed", [-1, 2**64, "-1", "1.5", "", "1e3", "9" * 5000, 1.0, True, None])
def test_anything_else_is_no_seed(seed):
    with pytest.raises(UsageError, match="whole number from 0"):
        read_seed(seed)


@given(seeds)
def test_training_and_held_out_seeds_lie_in_separate_ranges(bank_seed):
    assert all(seed in TRAINING_RANGE for seed in training_seeds(bank_seed, 20))
    assert all(seed in HELD_OUT_RANGE for seed in held_out_seeds(bank_seed, 20))
    assert TRAINING_RANGE.stop <= HELD_OUT_RANGE.start


def test_no_competition_world_is_a_training_seed():
    for bank_seed in (3930, 7717, 20477, 5000, 1020591045, 10227105712410311627):
        assert not any(seed in TRAINING_RANGE for seed in bank(bank_seed).tolist())


def test_a_longer_bank_starts_with_the_shorter_one_and_banks_do_not_overlap():
    assert held_out_seeds(3, 500)[:100] == held_out_seeds(3, 100)
    assert len({*held_out_seeds(3, 500), *held_out_seeds(4, 500)}) == 1000


def test_a_stream_is_splitmix64():
    stream = Stream(5, "deal")
    counters = np.array([stream.counter], np.uint64)
    expected = [(int(splitmix(counters)[0]) >> 32) % 1000 for _ in range(20)]
    assert [stream.below(1000) for _ in range(20)] == expected


def test_streams_differ_by_seed_and_by_purpose():
    streams = [Stream(1, "a"), Stream(1, "b"), Stream(2, "a"), Sitting.of("task", 1, "a").stream]
    assert len({stream.random() for stream in streams}) == 4


def test_samples_are_even():
    stream = Stream(0, "even")
    counts = Counter(tuple(stream.sample("abc", 2)) for _ in range(6000))
    assert len(counts) == 6
    assert all(900 < count < 1100 for count in counts.values())


def test_a_split_gives_only_its_own_seeds():
    assert [seed_in_split("test", n) for n in range(3)] == held_out_seeds(0, 3)
    assert [seed_in_split("train", n) for n in range(3)] == training_seeds(0, 3)
    held_out = held_out_seeds(5, 1)[0]
    assert seed_in_split("test", held_out) == held_out
    with pytest.raises(UsageError, match="belongs to the test split"):
        seed_in_split("train", held_out)
