import copy
import gc
import pickle
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longgame.core import UsageError
from longgame.core.seeds import TRAINING_RANGE
from longgame.games.loot_survivor import Batch
from longgame.games.loot_survivor.players import Reference, Uniform
from support.worlds import ARRAYS, bank, snapshot


def play(batch, steps, counters=None, agent=None):
    counters = np.arange(len(batch), dtype=np.uint64) if counters is None else counters
    for _ in range(steps):
        batch.step((agent or Uniform()).choose(batch.obs, batch.mask, counters))
    return batch


def seeds_of(batch):
    return batch._arrays["worlds"]["seed"].copy()


def test_arrays_have_their_shapes_and_are_updated_in_place():
    batch = Batch(bank(1, 5))
    arrays, first = [getattr(batch, name) for name in ARRAYS], batch.obs.copy()
    assert [array.shape for array in arrays] == [(5, 463), (5, 57), *[(5,)] * 5]
    assert batch.obs.dtype == np.float32
    assert batch.obs.flags.c_contiguous
    play(batch, 3)
    assert all(getattr(batch, name) is array for name, array in zip(ARRAYS, arrays, strict=True))
    assert not np.array_equal(batch.obs, first)
    with pytest.raises(ValueError, match="read-only"):
        batch.obs[0, 0] = 1


def test_rewards_sum_to_the_xp_gained():
    batch, total = Batch(bank(2, 500)), np.zeros(500)
    for _ in range(200):
        total += play(batch, 1, agent=Reference()).reward
    assert np.array_equal(total, batch.xp - 4)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(0, 60))
def test_an_illegal_action_is_flagged_and_changes_nothing_else(seed, steps):
    batch = play(Batch(bank(seed, 64), autoreset=True), steps)
    twin = batch.copy()
    scores = np.random.default_rng(seed).random(batch.mask.shape)
    for wrong in (
        np.where(batch.mask, -1, scores).argmax(axis=1),
        *np.full((64, 6), [9, -1, 57, 64, 256, 2**40]).T,
    ):
        batch.step(wrong)
        assert batch.illegal.all()
        assert not batch.reward.any()
        assert np.array_equal(batch.obs, twin.obs)
    assert snapshot(play(batch, 30)) == snapshot(play(twin, 30))


def test_illegal_actions_spend_steps_until_truncation_and_then_are_ignored():
    batch = Batch([5])
    for _ in range(2047):
        batch.step([9])
    assert not batch.truncated[0]
    batch.step([9])
    assert (batch.truncated[0], batch.terminated[0], batch.mask[0].sum()) == (True, False, 6)
    before = batch.obs.copy()
    batch.step([51])
    assert (batch.truncated[0], batch.illegal[0], batch.reward[0]) == (True, False, 0)
    assert np.array_equal(batch.obs, before)


def test_a_restart_shows_the_new_game_with_the_old_games_score_and_flags():
    restarting, plain = Batch(bank(3, 300), autoreset=True), Batch(bank(3, 300))
    counters, restarts = np.arange(300, dtype=np.uint64), 0
    for step in range(700):
        agent = Reference() if step < 600 else Uniform()
        actions = agent.choose(plain.obs, plain.mask, counters)
        restarting.step(actions)
        plain.step(actions)
        for name in ("reward", "xp", "terminated", "truncated"):
            assert np.array_equal(getattr(restarting, name), getattr(plain, name))
        ended = np.flatnonzero(plain.terminated)
        plain.reset(ended, seeds_of(restarting)[ended])
        if ended.size:
            fresh = Batch(seeds_of(restarting)[ended])
            assert snapshot(plain, ended) == snapshot(fresh)
        assert restarting.obs.tobytes() == plain.obs.tobytes()
        assert np.array_equal(restarting.mask, plain.mask)
        restarts += ended.size
    assert restarts > 1000


def test_restart_seeds_depend_on_the_lane_alone_and_are_training_seeds():
    seeds = bank(4, 200)
    wide, narrow = (play(Batch(s, autoreset=True), 300, ~s) for s in (seeds, seeds[150:140:-1]))
    assert snapshot(wide, slice(150, 140, -1)) == snapshot(narrow)
    assert all(seed in TRAINING_RANGE for seed in seeds_of(wide).tolist())
    assert len(set(seeds_of(wide))) == 200


@pytest.mark.slow
@pytest.mark.parametrize(("worlds", "threads"), [(1, 2), (65, 2), (1000, 3), (5000, 2), (300, 16)])
def test_threads_change_nothing_even_after_the_helpers_have_slept(worlds, threads):
    seeds = bank(5, worlds)
    alone, team = Batch(seeds, autoreset=True), Batch(seeds, autoreset=True, threads=threads)
    for _ in range(4):
        assert snapshot(play(alone, 50)) == snapshot(play(team, 50))
        time.sleep(0.02)


def test_helper_threads_end_with_their_batch():
    gc.collect()
    before = threading.active_count()
    batch = play(Batch(bank(6, 500), threads=4), 3)
    assert threading.active_count() == before + 3
    del batch
    assert threading.active_count() == before


@pytest.mark.parametrize(
    "duplicate", [Batch.copy, copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))]
)
def test_a_copy_has_the_same_future_and_its_own_memory(duplicate):
    original = play(Batch(bank(7, 100), autoreset=True, macros=False), 40)
    twin, before = duplicate(original), snapshot(original)
    future = snapshot(play(twin, 100))
    assert snapshot(original) == before
    assert snapshot(play(original, 100)) == future


def test_reseeded_copies_look_the_same_and_then_follow_their_new_seeds_alone():
    original = play(Batch(bank(8, 4)), 5, agent=Reference())
    copies = original.copy([2] * 40)
    copies.reseed(range(40), list(range(20)) * 2)
    assert all(snapshot(copies, row) == snapshot(original, 2) for row in range(40))
    assert seeds_of(copies).tolist() == list(range(20)) * 2
    play(copies, 300, agent=Reference())
    assert snapshot(copies, slice(20)) == snapshot(copies, slice(20, 40))
    assert len(set(copies.xp)) > 10


def test_options_change_only_their_part_of_the_mask():
    seeds = bank(9, 500)
    usual, plain, ungated = Batch(seeds), Batch(seeds, macros=False), Batch(seeds, flee_gate=False)
    gate_was_shut = False
    for _ in range(40):
        actions = Reference().choose(usual.obs, usual.mask, ~seeds)
        for batch in (usual, plain, ungated):
            batch.step(actions)
        assert not plain.mask[:, 7:11].any()
        assert np.array_equal(
            np.delete(plain.mask, [7, 8, 10], 1), np.delete(usual.mask, [7, 8, 10], 1)
        )
        assert np.array_equal(ungated.mask[:, 2], ungated.mask[:, 1])
        gate_was_shut |= (usual.mask[:, 2] != ungated.mask[:, 2]).any()
    assert gate_was_shut


def test_a_world_takes_under_3000_bytes_and_a_million_run():
    batch = play(Batch(bank(3930, 1_000_000), threads=2), 3)
    assert sum(array.nbytes for array in batch._arrays.values()) < 3000 * len(batch)
    last = play(Batch(bank(3930, 1_000_000)[-9:]), 3, np.arange(999_991, 10**6, dtype=np.uint64))
    assert snapshot(batch, slice(-9, None)) == snapshot(last)


@pytest.mark.parametrize(
    "actions", [[51, 52], np.array([51, 52], ">u2"), np.array([51, 0, 52], np.int32)[::2]]
)
def test_actions_may_be_any_kind_of_integers(actions):
    batch = Batch([1, 2**64 - 1])
    batch.step(actions)
    assert batch.obs[:, 0].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: Batch(np.ones(3)), "integers, not float64"),
        (lambda b: Batch(np.ones((3, 1), np.uint64)), "one dimension"),
        (lambda b: Batch(7), "one dimension"),
        (lambda b: Batch(np.array([-1])), "not be negative"),
        (lambda b: Batch([1.5]), "A seed is"),
        (lambda b: Batch([1], "false"), "autoreset must be True or False"),
        (lambda b: Batch([]), "at least one world"),
        (lambda b: Batch([1], threads=0), "threads must be"),
        (lambda b: b.step(np.zeros(2, int)), r"shape \(3,\), not shape \(2,\)"),
        (lambda b: b.step(np.zeros((3, 1), int)), r"shape \(3,\)"),
        (lambda b: b.step(np.zeros(3)), "integers, not float64"),
        (lambda b: b.step(np.zeros(3, bool)), "integers, not bool"),
        (lambda b: b.step([[1], 2, 3]), "array of integers"),
        (lambda b: b.step(None), "shape"),
        (lambda b: b.reset([3], [1]), "from 0 to 2, and 3 is not"),
        (lambda b: b.reset([-1], [1]), "from 0 to 2"),
        (lambda b: b.reset([0, 0], [1, 2]), "twice"),
        (lambda b: b.reset([0, 1], [1]), r"seeds must have shape \(2,\)"),
        (lambda b: b.reset(b.terminated, [1, 2, 3]), "integers, not bool"),
        (lambda b: b.reseed([5], [1]), "from 0 to 2"),
        (lambda b: b.copy([0.0]), "integers"),
    ],
)
def test_wrong_arrays_are_refused_and_leave_the_batch_as_it_was(call, message):
    batch = Batch([1, 2, 3])
    before = snapshot(batch)
    with pytest.raises(UsageError, match=message):
        call(batch)
    assert snapshot(batch) == before
