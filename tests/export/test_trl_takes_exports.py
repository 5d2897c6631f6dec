import math

import datasets
import pytest
import trl

from longgame.export import export
from support.networks import tiny_model
from support.skills import Poor


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "trainer", "config", "asked"),
    [
        ("sft", "SFTTrainer", "SFTConfig", {}),
        ("dpo", "DPOTrainer", "DPOConfig", {"agent": Poor, "rollouts": 300}),
    ],
)
def test_trl_trains_on_the_file_as_it_is(kind, trainer, config, asked, tmp_path):
    file, model = tmp_path / "data.jsonl", tmp_path / "model"
    result = export(
        "heist", format=kind, out=file, tasks=["level_1"], episodes=3, style="compact", **asked
    )
    before = tiny_model("llama", model).lm_head.weight
    data = datasets.Dataset.from_json(str(file), cache_dir=str(tmp_path / "cache"))
    settings = getattr(trl, config)(
        str(tmp_path / "run"),
        max_length=None,
        max_steps=2,
        per_device_train_batch_size=1,
        learning_rate=0.01,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
        report_to="none",
    )
    run = getattr(trl, trainer)(str(model), args=settings, train_dataset=data)
    assert len(run.train_dataset) == result.count
    assert 0 < run.train().training_loss < math.inf
    assert not run.model.lm_head.weight.equal(before)
