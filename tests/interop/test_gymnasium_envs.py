import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import longgame
from longgame.core import UsageError
from longgame.core.seeds import TRAINING_RANGE
from longgame.evaluate import play
from longgame.games import game_names
from longgame.games.loot_survivor.engine.actions import NEVER_LEGAL
from longgame.interop.seeding import next_seed

PREFIX = "longgame.interop.gymnasium:longgame/"
ARRAYS = PREFIX + "loot-survivor-arrays"
SEATS = [(name, seat) for name in game_names() for seat in longgame.make(name).seats]


@pytest.mark.parametrize(("name", "seat"), SEATS)
def test_every_seat_passes_gymnasiums_checker_and_plays_the_same_episode(name, seat):
    check_env(gymnasium.make(PREFIX + name, seat=seat).unwrapped)
    env, game = gymnasium.make(PREFIX + name, seat=seat), longgame.make(name)
    task = list(game.tasks)[-1]
    expected = play(game, {seat: "reference"}, task=task, seed=2**64 - 1)
    env.reset(seed=2**64 - 1, options={"task": task})
    steps = [env.step(turn.move) for turn in expected.turns if turn.seat == seat]
    assert [ended or cut for _, _, ended, cut, _ in steps] == [False] * (len(steps) - 1) + [True]
    assert sum(step[1] for step in steps) == pytest.approx(expected.returns[seat])
    assert steps[-1][4]["outcome"] == expected.outcome


def test_an_episode_that_others_end_first_ends_on_the_first_step():
    opponents = {"vendor": "always_walk_away"}
    env = gymnasium.make(
        PREFIX + "negotiation", seat="neutral_arbiter", opponents=opponents, judges="binding"
    )
    assert env.reset(seed=0)[1]["moves"] == ()
    _, _, terminated, _, info = env.step("anything")
    assert (terminated, info["outcome"].reason) == (True, "walked_away")
    with pytest.raises(UsageError, match="has ended"):
        env.step("anything")


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_text_environments_run_in_gymnasiums_own_vectors(mode):
    more = {"shared_memory": False, "context": "spawn"} if mode == "async" else {}
    envs = gymnasium.make_vec(PREFIX + "heist", 2, mode, vector_kwargs=more)
    envs.reset(seed=0)
    assert envs.step(("noop", "extract docklands é"))[2].tolist() == [False, True]
    assert "Moves, one a turn" in envs.step(("dance", "noop"))[0][1]
    envs.close()


def test_unseeded_resets_never_meet_a_held_out_seed():
    seeds = [next_seed(2**64 - 1, None), next_seed(None, None)]
    for _ in range(100):
        seeds.append(next_seed(None, seeds[-2]))
    assert len(set(seeds)) == len(seeds)
    assert all(seed in TRAINING_RANGE for seed in seeds[1:])


def test_the_arrays_pass_the_checker_and_are_the_games_own_episode(loot):
    check_env(gymnasium.make(ARRAYS).unwrapped)
    env, expected = gymnasium.make(ARRAYS), play(loot, seed=4)
    _, info = env.reset(seed=4)
    for turn in expected.turns:
        assert np.flatnonzero(info["action_mask"]).tolist() == turn.saw.view["legal"]
        obs, _, terminated, _, info = env.step(turn.action["index"])
        assert obs in env.observation_space
    assert (terminated, info["xp"]) == (True, expected.outcome.objectives["adventurer"])
    with pytest.raises(UsageError, match="Call reset"):
        env.step(0)


def test_the_native_vector_equals_gymnasiums_own_through_deaths_and_truncation():
    native, plain = (
        gymnasium.make_vec(ARRAYS, 5),
        gymnasium.make_vec(ARRAYS, 5, "sync"),
    )
    assert type(native).__name__ == "ArrayVectorEnv"
    assert native.metadata["autoreset_mode"] == plain.metadata["autoreset_mode"]
    assert (native.observation_space, native.action_space) == (
        plain.observation_space,
        plain.action_space,
    )
    random, deaths, cuts = np.random.default_rng(0), 0, 0
    ours, theirs = native.reset(seed=7), plain.reset(seed=7)
    for _ in range(2060):
        assert all(map(np.array_equal, ours[:-1], theirs[:-1]))
        assert ours[-1].keys() == theirs[-1].keys()
        assert all(np.array_equal(ours[-1][key], theirs[-1][key]) for key in ours[-1])
        actions = (random.random((5, 57)) * native.action_masks()).argmax(1)
        actions[0] = NEVER_LEGAL
        ours, theirs = native.step(actions), plain.step(actions)
        deaths, cuts = deaths + ours[2].sum(), cuts + ours[3].sum()
    assert (deaths > 100, cuts) == (True, 1)
    assert data_equivalence(native.reset()[0], plain.reset()[0], exact=True)


def test_gymnasiums_wrappers_count_the_native_vectors_episodes():
    envs = RecordEpisodeStatistics(gymnasium.make_vec(ARRAYS, 8, threads=2))
    first, info = envs.reset(seed=list(range(8)))
    kept, start_xp = first.copy(), info["xp"][0]
    envs.action_space.seed(0)
    while "episode" not in info:
        info = envs.step(envs.action_space.sample(tuple(info["action_mask"])))[4]
    ended = info["_episode"]
    assert np.array_equal(info["episode"]["r"][ended], info["xp"][ended] - start_xp)
    assert np.array_equal(first, kept)


@pytest.mark.slow
def test_maskable_ppo_trains_on_the_single_environment():
    example = Path(__file__).parents[2] / "examples" / "maskable_ppo.py"
    run = subprocess.run([sys.executable, example, "2048", "5"], capture_output=True, text=True)
    assert "After 2,048 steps" in run.stdout, run.stderr
