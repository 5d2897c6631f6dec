import numpy as np
import pytest
import torch

from longgame import entries
from longgame.agents import make_agent
from longgame.core import held_out_seeds
from longgame.core.seeds import TRAINING_RANGE
from longgame.entries import PUBLIC_BANKS, bank_seeds
from longgame.games.loot_survivor.batch import load_worlds, world_records
from longgame.games.loot_survivor.engine import actions as action
from longgame.games.loot_survivor.engine.world import BAG_PLACES, WORLD
from longgame.games.loot_survivor.players import Uniform
from longgame.loot_learning.trainers import distil
from longgame.loot_learning.trainers.distil import Teacher
from longgame.loot_learning.trainers.group import Group
from longgame.loot_learning.trainers.learner import Transition
from longgame.loot_learning.trainers.loop import CHOOSING_BANK, learner_for
from longgame.loot_learning.trainers.muon import Muon
from longgame.loot_learning.trainers.ppo import estimate_advantages
from longgame.loot_learning.trainers.rewards import Before, step_rewards
from longgame.loot_learning.trainers.settings import RewardSettings
from longgame.loot_learning.trainers.shuffling import shuffled
from longgame.loot_learning.trainers.statistics import CAUSES, causes_of_death
from longgame.train import train
from longgame.train.folder import RunFolder
from longgame.train.recipe import load_recipe
from support.entries import varied_worlds
from support.marks import slow_except

FINAL_BANKS = (5000, 1020591045, 10227105712410311627)
BRIEF = {"worlds": 1024, "group_size": 512, "minibatch": 1024, "evaluation_worlds": 512}
SHALLOW = {"worlds": 256, "deep_starts": {"share": 0.5, "first_level": 4, "last_level": 5}}
STUDENT = {"network.embed_dim": 128, "network.hidden_dim": 128, "network.num_trunk_blocks": 1}


@pytest.mark.slow
def test_ppo_learns_from_nothing(tmp_path):
    """Exploration fades by the share of the run, so a short run needs more of it.

    Without that, rounding decides whether a seed stalls at 140 XP.
    """
    settings = {"steps": 1_000_000, "reward.bonus_until": 1, "exploration.entropy_start": 0.02}
    assert train("loot-quick", tmp_path, BRIEF | settings).best.low > 150


@pytest.mark.parametrize("architecture", slow_except(["dm_mlp_v1", "dm_lstm_v1"], "dm_mlp_v1"))
def test_ppo_improves_a_legal_network(architecture, tmp_path):
    network = STUDENT | {"network.architecture": architecture, "group_size": 128}
    result = train("loot-quick", tmp_path, BRIEF | network | {"steps": 200_000})
    assert result.best.low > 45


@pytest.mark.slow
def test_a_student_of_a_script_learns_through_shuffled_slots_and_is_legal(tmp_path):
    settings = {"steps": 300_000, "shuffle_bag": True, "shuffle_market": True}
    assert train("loot-distil", tmp_path / "run", BRIEF | STUDENT | settings).best.low > 100
    assert entries.pack(tmp_path / "run", tmp_path / "entry.zip").architecture == "dm_mlp_v1"
    assert {line.get("unlabelled", 0) for line in RunFolder(tmp_path / "run").lines()} == {0}


def test_any_agent_can_teach_and_its_illegal_moves_teach_nothing(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "brawler.py").write_text(
        "def act(view, stream):\n    return 'attack' if view.beast else 'dance'\n"
    )
    settings = {"teacher": "py:brawler:act", "steps": 2048, "worlds": 64, "evaluation_worlds": 2}
    train("loot-distil", tmp_path / "run", STUDENT | settings)
    lines = [line for line in RunFolder(tmp_path / "run").lines() if line["kind"] == "progress"]
    assert 0 < lines[-1]["unlabelled"] < 1


def test_training_never_meets_a_public_final_or_held_out_world():
    group, seen = Group(load_recipe("loot-quick", SHALLOW), 0, 0), set()
    for _ in range(300):
        seen.update(group.worlds["seed"].tolist())
        group.restart(group.step(Uniform().choose(*group.show()[:2], group.counters)))
    assert len(seen) > 500
    assert all(seed in TRAINING_RANGE for seed in seen)
    others = [seed for bank in PUBLIC_BANKS + FINAL_BANKS for seed in bank_seeds(bank, 16_384)]
    choosing = held_out_seeds(CHOOSING_BANK, 4096)
    assert not any(seed in TRAINING_RANGE for seed in others + choosing)
    assert not set(choosing) & {*others, *held_out_seeds(0, 4096)}


def test_deep_starts_have_fresh_dice_and_are_left_out_of_the_figures():
    group, starts, ends = Group(load_recipe("loot-quick", SHALLOW), 0, 0), [], 0
    for _ in range(400):
        done = group.step(Uniform().choose(*group.show()[:2], group.counters))
        group.restart(done)
        starts.append(group.worlds[done])
        ends += done.sum()
    starts = np.concatenate(starts)
    deep = starts[starts["xp"] > 4]
    assert 0.45 < (starts["xp"][-2000:] > 4).mean() < 0.55
    assert deep["level"].min() == 4
    assert len(set(deep["counter"].tolist())) == len(deep)
    counted = np.concatenate([worlds["seed"] for worlds, _ in group.ended])
    assert not np.isin(counted, deep["seed"]).any()
    assert len(counted) >= ends - len(deep)


def test_a_network_trained_without_macros_never_plays_one_where_they_are_legal(loot, tmp_path):
    train("loot-quick", tmp_path, BRIEF | {"steps": 1, "macros": False, "evaluation_worlds": 2})
    batch = varied_worlds()
    logits = make_agent(f"entry:{tmp_path}", loot).predict(
        batch.obs, batch.mask, np.zeros((512, 0), "f")
    )
    macros = [action.FIGHT_MACRO, action.FLEE_MACRO, action.EXPLORE_MACRO]
    assert batch.mask[:, macros].any(0).all()
    assert logits[0][:, macros].max() < -900


def test_a_search_teacher_overrules_only_where_it_is_confident(tmp_path):
    settings = STUDENT | {"steps": 512, "worlds": 64, "evaluation_worlds": 2, "search_share": 0.5}
    shares = []
    for margin in (0, 10**6):
        teacher = f"search:rollouts=4,explores=1,confidence=1,margin={margin}"
        train("loot-distil", tmp_path / str(margin), settings | {"teacher": teacher})
        shares.append(RunFolder(tmp_path / str(margin)).lines()[0]["overruled"])
    assert shares[0] > shares[1] == 0


@pytest.mark.parametrize(("loop_weight", "is_safe"), [(0, False), (10, True)])
def test_loop_weight_stops_shopping_with_a_full_bag_whoever_teaches(loop_weight, is_safe):
    changes = {"worlds": 64, "rollout_steps": 1, "teacher": "random", "loop_weight": loop_weight}
    settings = load_recipe("loot-distil", STUDENT | changes)
    with learner_for(settings) as learner:
        [group], indices = learner.groups, np.arange(64)
        group.step(np.full(64, action.RAISE_STAT))
        full = group.worlds.copy()
        full["item"][:, 8:] = range(20, 35)
        full["filled"] |= BAG_PLACES
        teachers = [Teacher("random", settings, group)]
        for _ in range(30):
            load_worlds(group.batch, indices, full)
            distil.iterate(settings, learner, teachers)
        load_worlds(group.batch, indices, full)
        output, _ = learner.predict(learner.transition(group, group.show()))
    assert group.batch.mask[:, [action.OPEN_BUY, action.OPEN_DROP]].all()
    assert ((output.log_probs[:, action.OPEN_BUY] < -10) == is_safe).all()


@pytest.mark.parametrize(("bag", "market"), [(True, False), (False, True), (True, True)])
def test_a_shuffled_action_picks_the_item_that_it_shows(bag, market):
    batch = varied_worlds()
    shown = shuffled(batch.obs, batch.mask, world_records(batch)["seed"], bag, market)
    np.testing.assert_equal(shown.mask, np.take_along_axis(batch.mask, shown.meanings, 1))
    items, mixed = (obs[:, 86:446].reshape(-1, 40, 9) for obs in (batch.obs, shown.obs))
    picks = shown.meanings[:, 11:51, None] - 11
    np.testing.assert_equal(mixed, np.take_along_axis(items, picks, 1))
    np.testing.assert_equal(*(np.delete(o, range(86, 446), 1) for o in (shown.obs, batch.obs)))
    assert set(shown.meanings[:, 11]) == (set(range(11, 26)) if bag else {11})
    assert set(shown.meanings[:, 50]) == (set(range(26, 51)) if market else {50})


def test_advantages_match_their_definition_and_stop_at_the_end_of_a_game():
    rewards, values = torch.tensor([[1.0], [2], [4]]), torch.tensor([[0.5], [1], [3], [10]])
    ended = torch.tensor([[False], [True], [False]])
    found = estimate_advantages([*rewards], [*values], [*ended], 0.999, 0.97)
    expected = [1 + 0.999 - 0.5 + 0.999 * 0.97 * (2 - 1), 2 - 1, 4 + 9.99 - 3]
    assert torch.cat(found).tolist() == pytest.approx(expected)


@pytest.mark.parametrize("network", ["lg_features_v2", "dm_mlp_v1", "wired"])
@torch.no_grad()
def test_an_importance_sample_keeps_each_decision_whole_and_its_mean_unbiased(network):
    changes = {"network.wired": True, "network.num_trunk_blocks": 3}
    if network != "wired":
        changes = STUDENT | {"network.architecture": network}
    settings = load_recipe("loot-distil", changes | {"worlds": 2, "importance_sampling": True})
    batch, rows = varied_worlds(), torch.arange(512.0)
    with learner_for(settings.model_copy(update={"precision": "float32"})) as learner:
        inputs = learner.network.prepare(batch.obs, batch.mask)
        whole = Transition(inputs, inputs.mask.float(), torch.zeros(512, 0), rows < 0, (rows,))
        samples = [learner.thinned(whole, rows / 1024, f"draw {n}") for n in range(200)]
        kept = samples[0].targets[0].long()
        for part, full in zip(*(learner.predict(t)[0] for t in (samples[0], whole)), strict=True):
            torch.testing.assert_close(part, full[kept], atol=1e-4, rtol=1e-5)
    assert 100 < len(kept) < 240
    means = [sample.mean(sample.targets[0]).item() for sample in samples]
    assert np.mean(means) == pytest.approx(whole.mean(rows).item(), rel=0.02)


def world(**fields):
    records = np.zeros(1, WORLD)
    for name, value in {"health": 50, "level": 4, "xp": 20, "gold": 9, **fields}.items():
        records[name] = value
    return records


@pytest.mark.parametrize(
    ("weights", "move", "after", "expected"),
    [
        ({"xp": 0.01}, action.EXPLORE, {"xp": 24}, 0.04),
        ({"kill_bonus": 2}, action.ATTACK, {"encounter": 1}, 1),
        ({"kill_bonus": 2}, action.FLEE, {"encounter": 1}, 0),
        ({"gear_bonus": 2}, action.PICK_MARKET, {"item": [9, *[0] * 22]}, 15),
        ({"suffix_bonus": 2}, action.ATTACK, {"xp": 24, "item_xp": [45, 400, *[0] * 21]}, 1.2),
        ({"suffix_bonus": 2}, action.PICK_BAG, {"item_xp": [45, *[0] * 22]}, 0),
        ({"ward_bonus": 2}, action.PICK_MARKET, {"item": [0, 17, 22, 77, 0, 0, 3, *[0] * 16]}, 2),
        ({"futile_purchase": 1}, action.PICK_MARKET, {}, -1),
        ({"futile_purchase": 1}, action.PICK_MARKET, {"gold": 8}, 0),
        ({"public": 1}, action.EXPLORE, {"health": 0}, -np.log(1.25)),
        (
            {"public": 1},
            action.ATTACK,
            {"encounter": 1, "beast_level": 7, "xp": 26, "level": 5},
            np.log(1 + 500 / 32767 * 6 + 7 + 1),
        ),
    ],
)
def test_each_reward_pays_what_it_says(weights, move, after, expected):
    settings = RewardSettings(**{"xp": 0, **weights})
    rewards = step_rewards(settings, 0.5, Before.of(world()), np.array([move]), world(**after))
    assert rewards[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("move", "fields", "cause"),
    [
        (action.EXPLORE, {"encounter": 2}, "obstacle"),
        (action.EXPLORE_MACRO, {"encounter": 1}, "ambush"),
        (action.EXPLORE_MACRO, {"encounter": 1, "beast_full_health": 9}, "fight"),
        (action.FIGHT_MACRO, {"encounter": 1}, "fight"),
        (action.FLEE, {"encounter": 1}, "flight"),
        (action.PICK_BAG, {}, "gear_change"),
    ],
)
def test_a_death_is_put_down_to_its_cause(move, fields, cause):
    assert CAUSES[causes_of_death(world(health=0, **fields), np.array([move]))[0]] == cause


def test_muon_steps_as_pytorchs_own_does():
    noise = torch.Generator().manual_seed(0)
    ours, theirs = (torch.zeros(48, 16, requires_grad=True) for _ in range(2))
    optimisers = [
        Muon([ours], 0.1, torch.float32),
        torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        gradient = torch.randn(48, 16, generator=noise)
        for weight, optimiser in zip((ours, theirs), optimisers, strict=True):
            weight.grad, optimiser.param_groups[0]["lr"] = gradient.clone(), 1.0
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


@pytest.mark.parametrize(
    ("instructions", "precision", "expected"),
    [("avx2", "auto", False), ("avx512_bf16", "auto", True), ("amx_bf16", "float32", False)],
)
def test_bfloat16_is_used_only_where_it_is_fast(instructions, precision, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {instructions: True})
    with learner_for(load_recipe("loot-quick", {"worlds": 2, "precision": precision})) as learner:
        assert learner.uses_bfloat16 == expected
        assert torch.get_num_threads() == 1
