"""What a run leaves for people: samples, warnings, and a whole model."""

import json
import shutil

import pytest
import torch
import transformers

import longgame
from longgame.agents import make_agent
from longgame.agents.language.settings import LocalSettings
from longgame.agents.language.weights import load_weights
from longgame.bench import device
from longgame.core import UsageError
from longgame.evaluate import replay
from longgame.export import export
from longgame.train import train
from longgame.train.recipe import load_recipe

BRIEF = {"warm_start.episodes": 8, "warm_start.learning_rate": 0.05}


def test_an_evaluation_keeps_episodes_and_all_illegal_moves_are_told_once(
    recipes, tmp_path, caplog
):
    train(recipes["ppo"], tmp_path, {"warm_start.episodes": 0, "steps": 1, "max_tokens": 1})
    (warning,) = [record.getMessage() for record in caplog.records if "illegal" in record.msg]
    assert "at step 0" in warning
    assert "It wrote '" in warning
    assert "The reply was cut off" in warning
    samples = sorted(tmp_path.glob("samples/*/*.jsonl"))
    assert [path.parent.name for path in samples] == ["step_000000"] * 3 + ["step_000001"] * 3
    played = replay(samples[-1])
    assert played.verified
    assert [bool(turn.trace) for turn in played.episode.turns] == [True, False] * 3


@pytest.mark.parametrize("quantize", ["none", "nf4"])
def test_an_exported_model_is_its_adapter_with_no_peft(quantize, recipes, tmp_path):
    run, out = tmp_path / "run", tmp_path / "new/model"
    train(recipes["sft"], run, BRIEF | {"lora.quantize": quantize, "comparison.episodes": 2})
    assert export(run, format="model", out=out).count == 1
    ids = transformers.AutoTokenizer.from_pretrained(out)("You hold 3", return_tensors="pt")
    settings = LocalSettings(dtype="float32", quantize=quantize)
    adapted, base = (
        load_weights(name, settings).network(**ids).logits
        for name in (str(run / "adapter/north"), load_recipe(recipes["sft"]).model)
    )
    merged = transformers.AutoModelForCausalLM.from_pretrained(out)(**ids).logits
    torch.testing.assert_close(merged, adapted, atol=1e-3, rtol=1e-3)
    assert not torch.allclose(merged, base, atol=0.1)
    assert not (out / "adapter_config.json").exists()
    assert (out / "model.safetensors").stat().st_mode == (out / "config.json").stat().st_mode
    played = make_agent(f"hf:{out}", longgame.make("favourite")).settings
    assert (played.style, played.max_tokens, played.quantize) == ("compact", 3, "none")
    card = (out / "README.md").read_text()
    assert "`north` of `favourite`" in card
    assert "| warm start greedy |" in card
    assert str(tmp_path.parent) not in card


def test_what_cannot_be_exported_is_named_and_nothing_is_replaced(tmp_path):
    (tmp_path / "mine.txt").write_text("Mine.")
    for source, more, cause in [
        ("heist", {"out": tmp_path}, "not an empty folder"),
        ("heist", {"episodes": 3}, "leave out episodes"),
        ("ad-fraud", {}, "Choose one with --seat"),
        ("heist", {"seat": "boss"}, "trained as crew"),
        (tmp_path, {}, "holds no adapter"),
    ]:
        with pytest.raises(UsageError, match=cause):
            export(source, format="model", **({"out": tmp_path / "new"} | more))
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_a_run_keeps_to_its_base_models_revision_when_the_hubs_moves_on(
    recipes, tmp_path, monkeypatch
):
    cache, old, new = tmp_path / "cache", "a" * 40, "b" * 40
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repo = cache / "models--some--model"
    shutil.copytree(load_recipe(recipes["sft"]).model, repo / "snapshots" / old)
    (repo / "refs").mkdir()
    (repo / "refs/main").write_text(old)
    run, settings = tmp_path / "run", BRIEF | {"model": "some/model"}
    train(recipes["sft"], run, settings)
    # Nothing can be loaded from this one.
    (repo / "refs/main").write_text(new)
    assert train(recipes["sft"], run, settings | {"comparison.episodes": 2}).comparison
    train(recipes["sft"], tmp_path / "next", settings | {"start": run})
    export(run, format="model", out=tmp_path / "model")
    for folder in (run, tmp_path / "next"):
        assert json.loads((folder / "run.json").read_text())["model_revision"] == old
    assert old in (tmp_path / "model/README.md").read_text()


@pytest.mark.slow
def test_the_gpu_check_passes_on_a_cpu_and_goes_on_after_a_failure(monkeypatch):
    monkeypatch.setitem(device.TOLERANCES, "float16", 1e-9)
    results = list(device.check_device("cpu"))
    failed = {each.name: each.detail for each in results if not each.passed}
    assert [*failed] == ["hf: in float16"], failed
    assert len(results) == 10
    with pytest.raises(UsageError, match="no device cuda:99"):
        next(device.check_device("cuda:99"))
