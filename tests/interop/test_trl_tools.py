import copy
import json

import psutil
import pytest
import torch
import transformers
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template

import longgame
from longgame.core import AgentError, UsageError, held_out_seeds
from longgame.core.seeds import TRAINING_RANGE
from longgame.interop.trl import Environments
from longgame.match import SeatEnv
from support.mcp import GAMES
from support.networks import tiny_model, word_tokenizer
from support.served import blabber
from support.strangers import Faulty, Riddle


def begun(factory, row=None):
    environment = factory()
    return environment, environment.reset(**(row or factory.dataset(1)[0]))


@pytest.mark.parametrize("name", GAMES)
def test_an_episode_that_is_left_or_never_begun_is_settled_as_given_up(name):
    factory, env = Environments(name), SeatEnv(longgame.make(name))
    row, tools = factory.dataset(1)[0], factory()
    for moves in (0, 1):
        seen, earned = env.reset(row["task"], row["seed"]), 0
        assert tools.reset(**row).startswith(seen.prompt)
        for move in seen.moves[:moves]:
            seen = env.step(move)
            earned += seen.reward
            assert tools.play(move).startswith(seen.prompt)
        assert tools.get_reward() == pytest.approx(earned + env.give_up().reward)
        assert (tools.tally.gave_up, tools.tally.moves) == (True, moves + 1)
        with pytest.raises(UsageError, match="has ended"):
            tools.play("more")


def test_a_row_must_name_a_training_seed(heist):
    tools = Environments(heist)()
    with pytest.raises(UsageError, match="from `dataset`"):
        tools.reset(prompt=[])
    with pytest.raises(UsageError, match="belongs to the test split"):
        tools.reset(task="level_1", seed=held_out_seeds(0, 1)[0])


def test_a_lost_episode_has_no_reward_and_a_broken_opponent_stops_the_run(cards, caplog):
    with Environments(Faulty, options={"fault": "raise"}) as factory:
        tools, rewards = factory(), set()
        for row in factory.dataset(4):
            tools.reset(**row)
            rewards.add(("is lost" in tools.play("0"), tools.get_reward()))
    assert rewards == {(True, None), (False, 1)}
    assert "a bug" in caplog.text
    tools, _ = begun(Environments(cards, opponents={"south": blabber}))
    assert "SECRET" not in tools.play("1")
    with pytest.raises(AgentError, match="seat south failed"):
        tools.get_reward()


def test_sessions_are_held_to_their_limit_and_released():
    before = set(psutil.Process().children())
    with Environments(Riddle, sessions=1) as factory:
        tools, _ = begun(factory)
        assert tools.play("<|im_end|>") == "What? than < |im_end|>"
        with pytest.raises(UsageError, match="raise `sessions`"):
            begun(factory)
        assert tools.get_reward() == 0
        assert set(psutil.Process().children()) <= before
        begun(factory)
        assert set(psutil.Process().children()) - before
    assert set(psutil.Process().children()) <= before


def test_trls_trainer_takes_steps_on_sampled_tool_calls(cards, tmp_path, monkeypatch):
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    # An untrained model calls no tool. So each call is one token, and sampling favours those.
    named = [{"name": "play", "arguments": {"move": str(card)}} for card in range(5)]
    calls = [f"<tool_call>\n{json.dumps(call)}\n</tool_call>" for call in named]
    tokenizer = copy.deepcopy(word_tokenizer())
    tokenizer.chat_template = qwen2_5_chat_template
    tokenizer.add_tokens(calls)
    end, ids = tokenizer.eos_token_id, tokenizer.convert_tokens_to_ids(calls)
    biases = [[[each], 30.0] for each in (*ids, end)] + [[[each, end], 60.0] for each in ids]
    tiny_model("llama", tmp_path, vocab_size=len(tokenizer), initializer_range=0.02)
    model = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    before, rollouts = model.lm_head.weight.clone(), []

    def watch(environments, completions, seed, **_):
        rollouts.extend(zip(seed, completions, [e.tally for e in environments], strict=True))
        return [None] * len(seed)

    config = GRPOConfig(
        str(tmp_path),
        use_cpu=True,
        bf16=False,
        max_steps=2,
        num_generations=4,
        per_device_train_batch_size=4,
        max_completion_length=400,
        generation_kwargs={"sequence_bias": biases},
        learning_rate=1e-3,
        logging_steps=1,
        save_strategy="no",
        dataloader_pin_memory=False,
        report_to=[],
    )
    with Environments(cards) as factory:
        trainer = GRPOTrainer(
            model,
            reward_funcs=watch,
            args=config,
            processing_class=tokenizer,
            environment_factory=factory,
            train_dataset=factory.dataset(2),
        )
        trainer.train()
    assert sorted(tool.__name__ for tool in trainer.tools) == ["give_up", "play"]
    assert not torch.equal(before, model.lm_head.weight)
    assert {tally.gave_up for _, _, tally in rollouts} == {True, False}
    for step, group in enumerate((rollouts[:4], rollouts[4:])):
        [seed], returns = {int(seed) for seed, _, _ in group}, []
        assert seed in TRAINING_RANGE
        for _, messages, _ in group:
            env = SeatEnv(cards)
            seen = [env.reset(next(iter(cards.tasks)), seed)]
            for call in (call for each in messages for call in each.get("tool_calls", ())):
                if not seen[-1].done:
                    seen.append(env.step(call["function"]["arguments"]["move"]))
            seen += [] if seen[-1].done else [env.give_up()]
            returns.append(sum(each.reward for each in seen))
        logged = trainer.state.log_history[step]["rewards/Longgame/mean"]
        assert logged == pytest.approx(sum(returns) / 4)
