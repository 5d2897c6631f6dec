import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import transformers
from trl import GRPOConfig

import longgame
from longgame.core import UsageError, held_out_seeds
from longgame.core.errors import LostEpisodeError
from longgame.evaluate import play
from longgame.interop.trl import Rollouts
from support.networks import letter_model
from support.server import eventually, serving

EXAMPLE = Path(__file__).parents[2] / "examples" / "trl_grpo.py"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return letter_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as live:
        yield live


def trainer_of(model, **sampling):
    """As much of TRL's trainer as a `rollout_func` is given to read."""
    return SimpleNamespace(
        model=transformers.AutoModelForCausalLM.from_pretrained(model).train(),
        processing_class=transformers.AutoTokenizer.from_pretrained(model),
        accelerator=SimpleNamespace(process_index=0, unwrap_model=lambda network: network),
        state=SimpleNamespace(global_step=0),
        args=GRPOConfig(seed=0, use_cpu=True, bf16=False, **sampling),
        num_generations=2,
    )


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("heist", {}),
        ("negotiation", {"seat": "client", "opponents": {"vendor": "linear"}}),
        ("ad-fraud", {}),
    ],
)
def test_a_server_gives_the_same_rollouts_as_this_process(name, table, model, server):
    game, trainer = longgame.make(name), trainer_of(model)
    here, there = (Rollouts(game, url=url, max_tokens=3, **table) for url in (None, server.url))
    prompts = [here.dataset(1)["prompt"][0]] * 2
    output = here(prompts, trainer)
    served = there(prompts, trainer)
    assert served.pop("returns") == pytest.approx(output.pop("returns"))
    assert served == output
    assert output["prompt_ids"][0] == output["prompt_ids"][1]
    assert output["completion_ids"][0] != output["completion_ids"][1]
    assert 0 < sum(output["env_mask"][0]) < len(output["completion_ids"][0])
    assert trainer.model.training
    eventually(lambda: server.open_episodes() == 0)


def test_the_trainers_sampling_settings_are_honoured_or_refused(heist, model):
    rollouts = Rollouts(heist, max_tokens=3)
    prompts = [rollouts.dataset(1)["prompt"][0]] * 2

    def said(**sampling):
        return rollouts(prompts, trainer_of(model, **sampling))["completion_ids"]

    one, other = said(top_k=1)
    assert [one, other] == [one, one] == said(top_p=0.0001) != said()
    for ignored in ({"min_p": 0.1}, {"repetition_penalty": 1.2}):
        with pytest.raises(UsageError, match=f"cannot sample with {next(iter(ignored))}"):
            said(**ignored)


def test_a_refused_episode_is_an_error_and_a_held_out_seed_is_never_played(heist, model, server):
    trainer, rollouts = trainer_of(model), Rollouts(heist, url=f"{server.url}/nowhere")
    with pytest.raises(LostEpisodeError, match="not scored"):
        rollouts(rollouts.dataset(1)["prompt"], trainer)
    with pytest.raises(UsageError, match="belongs to the test split"):
        rollouts([f'{{"task": "level_1", "seed": {held_out_seeds(0, 1)[0]}}}'], trainer)
    with pytest.raises(UsageError, match="from `dataset`"):
        rollouts(["Play the heist."], trainer)


@pytest.mark.filterwarnings("ignore:You are using 'rollout_func'")
def test_the_example_trains_with_trls_own_trainer_against_a_server(
    model, server, heist, tmp_path, monkeypatch, capsys
):
    call = ["--model", model, "--url", server.url, "--steps=1", "--out", str(tmp_path)]
    monkeypatch.setattr(sys, "argv", ["", *call])
    monkeypatch.setenv("CI", "true")
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert play(heist, capsys.readouterr().out.split()[-1]).outcome is not None
