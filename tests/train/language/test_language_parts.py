from dataclasses import replace

import pytest
import torch
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from trl import GRPOConfig, GRPOTrainer

import longgame
from longgame.agents import make_agent
from longgame.agents.language.rollouts import Demonstrator, TokenPlayer, play_rollouts
from longgame.agents.language.snapshots import snapshot
from longgame.agents.language.transcripts import Transcript
from longgame.games import game_names
from longgame.interop import trl
from longgame.match.loop import EpisodeSpec
from longgame.train.folder import RunFolder
from longgame.train.language import grpo
from longgame.train.language.plan import RL, Plan
from longgame.train.language.policy import Policy
from longgame.train.language.ppo import advantages_of
from longgame.train.language.run import Run
from longgame.train.language.scoring import score
from longgame.train.log import Log
from longgame.train.recipe import load_recipe
from support.networks import KINDS, tiny_model
from support.runs import recipe_names

LANGUAGE_RECIPES = [name for name in recipe_names() if not name.startswith("loot")]


def adapted(model, **changes):
    settings = load_recipe("heist-ppo", {"model": model, "dtype": "float32", **changes})
    policy = Policy(settings)
    torch.manual_seed(0)
    policy.take({name: torch.randn_like(w) / 20 for name, w in policy.adapter().items()})
    return settings, policy


def plain_logprobs(network, transcript):
    logits = network(input_ids=torch.tensor([transcript.ids])).logits[0].log_softmax(-1)
    return torch.stack([logits[at - 1, transcript.ids[at]] for at in transcript.written])


@pytest.mark.parametrize("kind", KINDS)
def test_sharing_the_start_of_rows_changes_no_probability_and_no_gradient(kind, tmp_path):
    tiny_model(kind, tmp_path, **KINDS[kind], initializer_range=0.1)
    _, policy = adapted(tmp_path)
    long = list(range(10, 200))
    rows = [
        long,
        long,
        long[:50],
        [*long[:140], 7, 8, 9, 10],
        [5, 6, 7, 8, 9],
        [*long[:3], 5, 6, 7],
    ]
    transcripts = [Transcript(ids, [range(2, 4), range(len(ids) - 1, len(ids))]) for ids in rows]
    own = score(policy.network, transcripts).logprobs
    plain = torch.cat([plain_logprobs(policy.network, each) for each in transcripts])
    torch.testing.assert_close(own, plain, atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad(each.sum(), policy.parameters) for each in (own, plain)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("quantize", ["none", "nf4"])
@pytest.mark.parametrize("merge", ["1", "0"])
def test_a_snapshot_is_the_adapter_as_it_was(quantize, merge, tmp_path, monkeypatch):
    monkeypatch.setenv("LONGGAME_CPU_RUNTIME", merge)
    tiny_model("llama", tmp_path, hidden_size=64, intermediate_size=64, initializer_range=0.1)
    _, policy = adapted(tmp_path, **{"lora.quantize": quantize})
    ids = torch.tensor([[5, 6, 7]])
    before, frozen = policy.network(input_ids=ids).logits, snapshot(policy.network)
    policy.take({name: 2 * weight for name, weight in policy.adapter().items()})
    torch.testing.assert_close(frozen(input_ids=ids).logits, before, atol=1e-3, rtol=1e-3)
    assert not torch.allclose(policy.network(input_ids=ids).logits, before, atol=1e-2)


@pytest.mark.parametrize("kind", ["llama", "lfm2"])
def test_a_rollout_holds_the_very_tokens_that_were_sampled_in_their_true_context(
    kind, heist, tmp_path
):
    """A random model writes tokens that no tokenizer would give back for their text."""
    tiny_model(kind, tmp_path, **KINDS[kind], initializer_range=0.1)
    settings, policy = adapted(tmp_path, max_tokens=5, patience=3)
    player = TokenPlayer(heist, policy.frozen(), settings.player(temperature=1))
    rollouts = play_rollouts(
        player, "crew", {}, [EpisodeSpec("level_1", 7, draw) for draw in (0, 1)]
    )
    (one,), (other,) = (rollout.transcripts for rollout in rollouts)
    assert one.ids[: one.replies[0].start] == other.ids[: other.replies[0].start]
    assert one.ids != other.ids
    assert [len(reply) for reply in one.replies] == [5, 5, 5]
    assert plain_logprobs(policy.network, one).tolist() == pytest.approx(one.logprobs, abs=1e-3)
    assert len(rollouts[0].rewards) == 3 < rollouts[0].tally.moves
    assert sum(rollouts[0].rewards) == pytest.approx(rollouts[0].tally.episode_return)


@pytest.mark.parametrize("has_template", [True, False])
@pytest.mark.parametrize("name", game_names())
def test_a_demonstration_marks_the_teachers_moves_and_nothing_else(name, has_template, tmp_path):
    tiny_model("llama", tmp_path, max_position_embeddings=10**5)
    if not has_template:
        (tmp_path / "chat_template.jinja").unlink()
    (settings, policy), game = adapted(tmp_path), longgame.make(name)
    seat, *others = game.seats
    player = Demonstrator(game, policy.base, settings.player(), make_agent("reference", game))
    opponents = {other: make_agent("reference", game, other) for other in others}
    (rollout,) = play_rollouts(player, seat, opponents, [EpisodeSpec(next(iter(game.tasks)), 1, 1)])
    replies = [t.ids[r.start : r.stop] for t in rollout.transcripts for r in t.replies]
    assert len(replies) == rollout.tally.moves == len(rollout.rewards)
    assert rollout.tally.illegal == 0
    for reply in replies:
        assert reply[-1] in player.model.format.ends
        game.parse(player.model.format.text_of(reply))


@pytest.mark.filterwarnings("ignore:You are using 'rollout_func'")
@pytest.mark.parametrize(("scale", "kl"), [("none", 0), ("group", 0), ("batch", 0), ("none", 2)])
def test_grpos_gradient_is_trls(scale, kl, recipes, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("CI", "true")
    changes = {"scale_rewards": scale, "temperature": 0.8, "group_size": 3, "micro_batch": 4}
    settings = load_recipe(recipes["grpo"], changes | {"kl": kl})
    run = Run(settings, Plan.of(settings), None)
    run.log = Log(RunFolder(tmp_path), None)
    run.begin(run.plan.phases[-1])
    start, noise = run.policy.adapter(), torch.Generator().manual_seed(0)
    moved = {k: w + 0.02 * torch.randn(w.shape, generator=noise) for k, w in start.items()}
    run.policy.take(moved)
    played = [
        replace(each, tally=replace(each.tally, episode_return=earned))
        for each, earned in zip(run.sample(2, 3), [0.1, 0.5, 0.3, 2, -1, 0], strict=True)
    ]
    monkeypatch.setattr(run, "sample", lambda *_: played)
    monkeypatch.setattr(run, "optimiser_step", lambda: 0.0)
    grpo.step(run)
    ours = [each.grad.clone() for each in run.policy.parameters]
    before = [each.detach().clone() for each in run.policy.parameters]
    run.optimiser.zero_grad()
    config = GRPOConfig(
        output_dir=tmp_path,
        max_steps=1,
        num_generations=3,
        per_device_train_batch_size=6,
        scale_rewards=scale,
        temperature=0.8,
        beta=kl,
        optim="sgd",
        learning_rate=1,
        max_grad_norm=0,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
        report_to="none",
    )
    # TRL's reference is the adapter as it is when the trainer is made.
    run.policy.take(start)
    trainer = GRPOTrainer(
        model=run.policy.network,
        processing_class=run.policy.base.tokenizer,
        args=config,
        train_dataset=Dataset.from_dict({"prompt": ["", ""]}),
        reward_funcs=trl.episode_return,
        rollout_func=lambda *_: trl._output(played, [each.transcripts[0] for each in played]),
    )
    run.policy.take(moved)
    trainer.train()
    theirs = [old - new for old, new in zip(before, run.policy.parameters, strict=True)]
    assert max(each.abs().max() for each in ours) > 0.01
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)


@given(st.lists(st.tuples(st.floats(-1, 1), st.floats(-1, 1)), min_size=1, max_size=8))
def test_advantages_run_from_one_step_errors_to_whole_returns(moves):
    rewards, values = zip(*moves, strict=True)
    whole = [sum(rewards[at:]) - value for at, value in enumerate(values)]
    single = [
        r + 0.5 * after - v for r, v, after in zip(rewards, values, [*values[1:], 0], strict=True)
    ]
    assert advantages_of(rewards, values, 1, 1) == pytest.approx(whole, abs=1e-9)
    assert advantages_of(rewards, values, 0.5, 0) == pytest.approx(single, abs=1e-9)


@pytest.mark.parametrize("name", LANGUAGE_RECIPES)
def test_a_shipped_recipe_names_real_tasks_and_seats_and_takes_all_its_steps(name):
    settings = load_recipe(name)
    plan = Plan.of(settings)
    assert (
        sum(phase.end - phase.start for phase in plan.phases if phase.stage == RL) == settings.steps
    )
    assert all(
        0 < plan.rate(phase, s) <= 1 for phase in plan.phases for s in range(phase.start, phase.end)
    )
