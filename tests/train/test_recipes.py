from pathlib import Path

import pytest

from longgame.core import UsageError
from longgame.train import train
from longgame.train.recipe import as_toml, documented, load_recipe
from longgame.train.trainers import find_trainer, trainer_names
from support.runs import recipe_names

DOCS = Path(__file__).parents[2] / "docs"
PLAIN = 'trainer = "loot-ppo"  # café\nsteps = 1000\n\n[reward]\nxp = 0.5\n'


@pytest.mark.parametrize("name", recipe_names())
def test_a_shipped_recipe_can_be_shown_saved_and_read_back(name, tmp_path):
    # Its own start is its first stage.
    start = "first.start" if name == "loot-champion" else "start"
    settings = load_recipe(name, {"seed": 2**64 - 1, start: 'C:\\my "runs"\\é'})
    (tmp_path / "copy.toml").write_text(as_toml(settings), encoding="utf-8")
    assert load_recipe(tmp_path / "copy.toml") == settings


@pytest.mark.parametrize("trainer", trainer_names())
def test_every_setting_is_documented(trainer):
    page = "training-language-models.md" if trainer.startswith("lm-") else "training.md"
    for key, meaning in documented(find_trainer(trainer).settings):
        assert meaning
        assert f"`{key}`" in (DOCS / page).read_text()


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.replace("1000", "1e3").encode(),
        PLAIN.replace("[reward]\n", "reward.").strip().encode(),
    ],
)
def test_a_recipe_as_people_save_it_reads_as_a_clean_one(data, tmp_path):
    (tmp_path / "clean.toml").write_text(PLAIN, encoding="utf-8")
    (tmp_path / "real.toml").write_bytes(data)
    assert load_recipe(tmp_path / "real.toml") == load_recipe(tmp_path / "clean.toml")


@pytest.mark.parametrize("no", [False, "false", "False"])
def test_a_first_recipe_can_be_left_out(no):
    assert load_recipe("loot-entry", {"first.recipe": no, "teacher": "random"}).first == {}


def test_changes_are_read_as_people_type_them():
    typed = {"steps": "2e6", "worlds": "8,192", "gamma": "0.999", "shuffle_bag": "true"}
    settings = load_recipe("loot-quick", typed)
    assert (settings.steps, settings.worlds) == (2_000_000, 8192)
    assert (settings.gamma, settings.shuffle_bag) == (0.999, True)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"gama": 1}, "Did you mean 'gamma'"),
        ({"learning_rate": 1}, "Did you mean 'optimiser.learning_rate'"),
        ({"reward": 1}, "Unknown setting 'reward'"),
        ({"teacher": "random"}, "Unknown setting 'teacher'"),
        ({"trainer": "loot_ppo"}, "Did you mean 'loot-ppo'"),
        ({"gamma": 1.5}, "gamma: .* 1"),
        ({"gamma": "nan"}, "gamma"),
        ({"steps": True}, "steps: .*not a switch"),
        ({"steps": 0}, "steps"),
        ({"steps": "1,5e6"}, "steps"),
        ({"device": "cuda:01"}, "device"),
        ({"seed": -1}, "seed"),
        ({"worlds": 3000}, "must divide"),
        ({"network.architecture": "dm_mlp_v1"}, "embed_dim of dm_mlp_v1 must be one of"),
        ({"device": "cuda:99"}, "no device cuda:99"),
    ],
)
def test_a_bad_setting_is_refused_before_any_work(changes, cause, tmp_path):
    with pytest.raises(UsageError, match=cause):
        train("loot-quick", tmp_path / "run", changes)
    assert not (tmp_path / "run").exists()
