"""Training on environments that we did not write."""

import pytest

from longgame.train import train
from longgame.train.folder import RunFolder
from support.stranger_servers import plain_app, serving

COMPARED = {"comparison.episodes": 40, "sessions": 4}


@pytest.mark.parametrize("trainer", ["grpo", "ppo"])
def test_a_model_learns_a_plain_class_that_sometimes_crashes(trainer, recipes, tmp_path):
    settings = {"game": "py:support.strangers:Lever", "success": "py:support.strangers:solved"}
    trained = train(recipes[trainer], tmp_path, COMPARED | settings | {"steps": 20})
    rows = {(row["stage"], row["decoding"]): row for row in trained.comparison}
    assert rows["warm start", "sampled"]["illegal_rate"] < 0.2
    assert rows["RL", "sampled"]["gain"]["objective"]["low"] > 0
    assert rows["RL", "sampled"]["gain"]["paired"] is False
    assert rows["random", None]["objective"]["mean"] < 0.6
    assert any(line.get("lost") for line in RunFolder(tmp_path).lines())


def test_a_recipe_takes_a_servers_header_and_no_file_keeps_it(recipes, tmp_path):
    with serving(plain_app("a-secret-key")) as url:
        settings = {"game": url, "headers.X-Key": "a-secret-key", "warm_start.episodes": 4}
        trained = train(recipes["sft"], tmp_path, settings | {"max_tokens": 8})
        assert train(recipes["sft"], tmp_path, settings | {"max_tokens": 8}).resumed_from == 1
    assert trained.objective == "return"
    assert not any(b"secret-key" in path.read_bytes() for path in tmp_path.rglob("*.*"))
