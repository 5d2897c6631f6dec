import json
import shutil
import time
from pathlib import Path

import pytest
import torch

from longgame import entries
from longgame.core import UsageError, held_out_seeds
from longgame.games.loot_survivor import Batch
from longgame.loot_learning.formats.sources import open_source
from longgame.loot_learning.networks import load_network
from longgame.loot_learning.scoring import play_worlds
from longgame.train import RunError, report, train
from longgame.train.folder import CHOOSING_BANK, RunFolder
from longgame.train.recipe import load_recipe
from support.command import longgame, start_longgame

TINY = {
    "steps": 2048,
    "worlds": 32,
    "group_size": 16,
    "rollout_steps": 8,
    "minibatch": 128,
    "checkpoint_every": 768,
    "evaluation_worlds": 8,
}
SMALL = {"network.embed_dim": 128, "network.hidden_dim": 128, "network.num_trunk_blocks": 1}
OURS = {"architecture": "lg_features_v1", "embed_dim": 32}
DEEP = {"deep_starts": {"share": 0.9, "first_level": 3, "last_level": 4}}
KINDS = {
    "ours": ("loot-quick", TINY | DEEP | {"network.architecture": "lg_features_v2"}),
    "lstm": ("loot-public", TINY | SMALL | {"epochs": 2, "shuffle_market": True}),
    "student": ("loot-distil", TINY | SMALL | {"teacher": "entry:champion", "shuffle_bag": True}),
    "wired": ("loot-entry", TINY | {"first.recipe": False}),
}
RELEASED = Path(__file__).parents[1] / "formats" / "run-v1"
RELEASED_XP = 203.23


class KilledError(Exception):
    pass


def stop_at(step):
    def progress(status):
        if status.step >= step:
            raise KilledError

    return progress


def results(folder):
    """All that a run leaves, but for its timings."""
    lines = [
        {k: v for k, v in line.items() if "second" not in k} for line in RunFolder(folder).lines()
    ]
    return lines, {path.name: path.read_bytes() for path in folder.glob("**/*.safetensors")}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "first"
    train("loot-quick", folder, TINY)
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_a_resumed_run_on_other_threads_equals_an_unbroken_one(kind, tmp_path):
    recipe, settings = KINDS[kind]
    train(recipe, tmp_path / "whole", settings | {"threads": 1})
    for step in (256, 1280, 1536):
        with pytest.raises(KilledError):
            train(recipe, tmp_path / "broken", settings | {"threads": 2}, progress=stop_at(step))
    with (tmp_path / "broken" / "training_summary.jsonl").open("a") as summary:
        summary.write('{"kind": "progr')
    assert train(recipe, tmp_path / "broken", settings).resumed_from == 1536
    assert results(tmp_path / "broken") == results(tmp_path / "whole")


@pytest.mark.slow
def test_a_run_survives_kill_9_and_keeps_a_second_trainer_out(tmp_path):
    settings = TINY | {"steps": 8192, "checkpoint_every": 256}
    call = ["train", "loot-quick", "--out", tmp_path / "run", "--json", "--set"]
    call += [f"{key}={value}" for key, value in settings.items()]
    with start_longgame(*call) as run:
        while not (tmp_path / "run" / "resume.safetensors").exists():
            assert run.poll() is None
            time.sleep(0.01)
        with pytest.raises(RunError, match="Another process"):
            train("loot-quick", tmp_path / "run", settings)
        run.kill()
    assert 0 < json.loads(longgame(*call).stdout)["resumed_from"] < 8192
    train("loot-quick", tmp_path / "whole", settings)
    assert results(tmp_path / "run") == results(tmp_path / "whole")


def test_a_folder_holds_the_settings_versions_log_and_checkpoints(finished):
    folder = RunFolder(finished)
    assert load_recipe(finished / "recipe.toml") == load_recipe("loot-quick", TINY)
    assert "torch" in folder.description()["versions"]
    evaluations = [line for line in folder.lines() if line["kind"] == "evaluation"]
    assert [line["step"] for line in evaluations] == [768, 1536, 2048]
    best = max(evaluations, key=lambda line: line["objective"]["mean"])
    assert open_source(finished).sha256 == open_source(finished / best["checkpoint"]).sha256
    line = [line for line in folder.lines() if line.get("games")][-1]
    assert sum(line["deaths"].values()) == pytest.approx(1, abs=1e-4)
    assert line["greatness"]["best"] >= 1


def test_a_finished_run_is_left_as_it_is(finished):
    before = results(finished)
    assert train(finished / "recipe.toml", finished).resumed_from == 2048
    assert results(finished) == before


def test_nothing_is_overwritten_by_another_run(finished, tmp_path):
    with pytest.raises(UsageError, match="seed is '0' there, and '1' here"):
        train("loot-quick", finished, TINY | {"seed": 1})
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(UsageError, match="not a run"):
        train("loot-quick", tmp_path, TINY)
    shutil.copytree(
        finished, tmp_path / "copy", ignore=shutil.ignore_patterns("resume.*", "checkpoints")
    )
    with pytest.raises(RunError, match=r"resume\.safetensors is missing"):
        train("loot-quick", tmp_path / "copy", TINY)


def test_a_damaged_run_is_refused_and_left_as_it_is(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "run")
    shutil.copy(folder / "best.safetensors", folder / "resume.safetensors")
    before = results(folder)
    with pytest.raises(RunError, match="damaged, or another run's"):
        train("loot-quick", folder, TINY)
    assert results(folder) == before
    (folder / "training_summary.jsonl").write_text('{"kind": "evaluation", "step": 5}\n')
    with pytest.raises(RunError, match="line 1"):
        report(folder)


def test_a_run_does_not_resume_under_another_teacher(finished, tmp_path):
    teacher = shutil.copy(finished / "best.safetensors", tmp_path / "teacher")
    settings = TINY | SMALL | {"teacher": f"entry:{teacher}", "steps": 256}
    train("loot-distil", tmp_path / "run", settings)
    shutil.copy(RELEASED / "best.safetensors", teacher)
    with pytest.raises(RunError, match="teacher_sha256"):
        train("loot-distil", tmp_path / "run", settings)


def test_a_recipe_trains_its_first_recipe_and_resumes_in_either(finished, tmp_path):
    settings = TINY | SMALL | {"first": {"recipe": "loot-quick", **TINY}, "steps": 1024}
    told = []

    def stop(status):
        told.append((status.doing, status.step))
        if told[-1] in {("first", 1024), ("", 1024)} and told.count(told[-1]) == 1:
            raise KilledError

    for _ in range(2):
        with pytest.raises(KilledError):
            train("loot-distil", tmp_path, settings, progress=stop)
    result = train(tmp_path / "recipe.toml", tmp_path, progress=stop)
    assert told.count(("first", 256)) == told.count(("", 256)) == 1
    assert results(tmp_path / "first") == results(finished)
    assert RunFolder(tmp_path).description()["teacher_sha256"] == open_source(finished).sha256
    assert result.cpu_seconds > RunFolder(tmp_path).lines()[-1]["cpu_seconds"]


def test_a_wrong_first_recipe_is_refused_before_any_work(tmp_path):
    (circular := tmp_path / "loop.toml").write_text(
        f"trainer='loot-ppo'\nfirst.recipe='{circular}'"
    )
    for settings, cause in (
        ({"first.steps": 5}, "needs a recipe"),
        ({"first.recipe": "loot-quick", "first.reward.xpp": 1}, "first recipe.*'reward.xp'"),
        ({"first.recipe": "loot-quick", "teacher": "random"}, "name no other"),
        ({"first.recipe": circular}, "its own first recipe"),
        ({"first.recipe": "loot-quick", "sharpness": 2, "network": OURS}, "can be sharpened"),
    ):
        with pytest.raises(UsageError, match=cause):
            train("loot-distil", tmp_path / "run", settings)
    with pytest.raises(UsageError, match="For lg_features_v1, set sharpness=1"):
        train("loot-tune", tmp_path / "run", {"start": "", "first.recipe": "loot-quick"})
    with pytest.raises(entries.EntryError, match="no such file"):
        train("loot-entry", tmp_path / "run", {"start": tmp_path / "gone.zip"})
    assert not (tmp_path / "run").exists()


def test_a_run_that_has_only_its_first_stage_is_not_taken_for_an_empty_folder(finished, tmp_path):
    shutil.copytree(finished, tmp_path / "first")
    with pytest.raises(UsageError, match="give the recipe and settings that it began with"):
        train("loot-entry", tmp_path)
    with pytest.raises(UsageError, match="the first stage of another recipe"):
        train(tmp_path / "first/recipe.toml", tmp_path)
    with pytest.raises(RunError, match=r"only its first stage so far: name .*first"):
        report([tmp_path])
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["first"]


def test_a_run_starts_from_the_champion_and_never_calls_a_worse_network_best(tmp_path):
    ruinous = {"optimiser.learning_rate": 0.5, "steps": 768, "evaluation_worlds": 64}
    assert train("loot-tune", tmp_path / "run", TINY | ruinous).best_step == 0
    assert RunFolder(tmp_path / "run").description()["network"].startswith("dm_mlp_v1")
    entries.pack(tmp_path / "run", tmp_path / "entry.zip")
    packed, champion = open_source(tmp_path / "entry.zip").model, open_source("champion").model
    assert all((packed.tensors[name] == champion.tensors[name]).all() for name in champion.tensors)
    assert packed.training["params"]["gae_lambda"] == 0.85


def test_a_report_draws_runs_side_by_side_and_names_stay_text(finished, tmp_path):
    other = finished.with_name("<b>&second")
    shutil.copytree(finished, other)
    picture = report([finished, other], tmp_path / "both.svg").read_text()
    for words in ("first", "&lt;b&gt;&amp;second", "held-out XP", "deaths: flight", "greatness"):
        assert words in picture
    assert report(other).read_bytes().startswith(b"\x89PNG")
    with pytest.raises(RunError, match="not a run folder"):
        report(tmp_path)


def test_a_released_run_folder_plays_as_it_did_and_resumes(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "run")
    logged = [line for line in RunFolder(folder).lines() if line["kind"] == "evaluation"][-1]
    result = train(folder / "recipe.toml", folder)
    assert result.resumed_from == logged["step"] < result.steps
    # The features are part of the format: this network was trained on them.
    assert entries.score(RELEASED, [1], 1000).mean_xp == pytest.approx(RELEASED_XP, abs=2)
    assert report(folder).exists()


@pytest.mark.parametrize("kind", ["student", "lstm"])
def test_sharpness_scales_the_logits_that_play_and_leaves_learning_alone(kind, tmp_path):
    recipe, settings = KINDS[kind]
    settings = settings | {"steps": 256}
    train(recipe, tmp_path / "soft", settings)
    result = train(recipe, tmp_path / "sharp", settings | {"sharpness": 64})
    soft, sharp = (load_network(open_source(tmp_path / name).model) for name in ("soft", "sharp"))
    seeds = held_out_seeds(CHOOSING_BANK, TINY["evaluation_worlds"])
    batch, memory = Batch(seeds), torch.zeros(len(seeds), soft.memory_size)
    before, after = (each(each.prepare(batch.obs, batch.mask), memory) for each in (soft, sharp))
    assert torch.equal(after.logits, 64 * before.logits)
    assert torch.equal(after.value, before.value)
    played = [play_worlds(each, seeds)[0].mean() for each in (soft, sharp)]
    assert played[0] != played[1]
    assert result.best.mean == pytest.approx(played[1], abs=1e-3)


@pytest.mark.parametrize("has_a_start", [False, True])
def test_sharpness_is_refused_for_our_own_networks(has_a_start, finished, tmp_path):
    settings = TINY | {"sharpness": 2, "start": str(finished) if has_a_start else ""}
    with pytest.raises(UsageError, match="For lg_features_v1, set sharpness=1"):
        train("loot-quick", tmp_path / "run", settings)
    assert not (tmp_path / "run").exists()
