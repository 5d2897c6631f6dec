"""Games recorded from death-gym's engine."""

import zlib

import numpy as np
import pytest

from longgame.games.loot_survivor import Batch
from support.recordings import ABSENT, RECORDINGS

TRACES = RECORDINGS / "traces"
pytestmark = pytest.mark.skipif(not TRACES.is_dir(), reason=ABSENT)


def load(name):
    with np.load(TRACES / name, allow_pickle=False) as file:
        return dict(file)


def replayed(traces, threads=1):
    """Yield the batch, the games that are still going, and their rows, at each step."""
    batch = Batch(traces["world_seed"], threads=threads)
    for step in range(traces["length"].max() + 1):
        games = np.flatnonzero(traces["length"] >= step)
        rows = traces["start"][games] + step
        if step:
            actions = np.zeros(len(batch), np.uint8)
            actions[games] = traces["action"][rows]
            batch.step(actions)
            assert not batch.illegal.any()
        yield batch, games, rows
    assert batch.xp.tolist() == traces["final_xp"].tolist()


def test_full_recordings_match_bit_for_bit():
    traces = load("full.npz")
    for batch, games, rows in replayed(traces):
        assert batch.obs[games].tobytes() == traces["obs"][rows].tobytes()
        for name in ("mask", "terminated", "truncated"):
            assert np.array_equal(getattr(batch, name)[games], traces[name][rows])


@pytest.mark.parametrize("threads", [1, 2])
def test_every_digest_matches(threads):
    traces = load("digests.npz")
    for batch, games, rows in replayed(traces, threads):
        sums = [zlib.crc32(batch.mask[game], zlib.crc32(batch.obs[game])) for game in games]
        assert sums == traces["crc"][rows].tolist()
    assert np.array_equal(batch.truncated, traces["ended_truncated"])


def test_the_game_door_matches_too_and_its_views_agree_with_the_observation(loot):
    traces = load("full.npz")
    for seed, start, length in zip(
        traces["world_seed"], traces["start"], traces["length"], strict=True
    ):
        state, previous = loot.start("dungeon", seed), None
        for row in range(start, start + length + 1):
            if row > start:
                state = loot.step(state, "adventurer", {"index": int(traces["action"][row])}).state
            view, obs = loot.view(state, "adventurer"), traces["obs"][row]
            assert view.obs == obs.tobytes()
            assert list(view.legal) == np.flatnonzero(traces["mask"][row]).tolist()
            assert [view.health, view.max_health] == np.rint(obs[1:3] * 1023).tolist()
            assert all(obs[86 + 9 * item.position] == item.id for item in view.bag)
            assert f"XP {view.xp}" in loot.describe(view, previous)
            previous = view
        assert loot.outcome(state).truncated == traces["truncated"][start + length]
