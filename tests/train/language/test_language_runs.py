import json
import shutil
import time

import pytest
from safetensors.torch import load_file

import longgame
from longgame.agents import make_agent
from longgame.core import UsageError
from longgame.core.files import SaveError
from longgame.core.seeds import TRAINING_RANGE
from longgame.evaluate import ladder
from longgame.train import RunError, report, train
from longgame.train.folder import RunFolder
from support import command
from support.models import mock_model

COMPARED = {"comparison.episodes": 24, "comparison.transfer_episodes": 4}
COURSE = {"tasks": "short, again", "curriculum.promote": True, "curriculum.window": 16}
BRIEF = {"warm_start.episodes": 0, "steps": 2}


def lines(run, kind):
    return [line for line in RunFolder(run).lines() if line["kind"] == kind]


def untimed(run):
    return [line | {"seconds": 0, "cpu_seconds": 0} for line in RunFolder(run).lines()]


def weights(path):
    return (path / "adapter_model.safetensors").read_bytes()


@pytest.fixture(scope="module", params=["grpo", "ppo"])
def learned(request, recipes, tmp_path_factory):
    run, settings = (
        tmp_path_factory.mktemp("run"),
        COMPARED | COURSE | {"curriculum.threshold": 0.2},
    )
    return run, train(recipes[request.param], run, settings)


@pytest.fixture(scope="module")
def warm(recipes, tmp_path_factory):
    run = tmp_path_factory.mktemp("warm")
    train(recipes["sft"], run, {"seats": "north,south"})
    return run


def test_the_warm_start_teaches_legal_moves_and_rl_finds_what_the_teacher_never_did(learned):
    rows = {(row["stage"], row["decoding"]): row for row in learned[1].comparison}
    assert rows["untrained", "sampled"]["illegal_rate"] > 0.8
    assert rows["warm start", "sampled"]["illegal_rate"] < 0.2
    assert rows["warm start", "sampled"]["objective"]["mean"] < 0.35
    assert rows["RL", "sampled"]["gain"]["over"] == "warm start"
    assert rows["RL", "sampled"]["gain"]["return"]["low"] > 0.3
    assert rows["RL", "greedy"]["objective"]["mean"] > 0.9


def test_a_ladder_of_the_run_gives_the_comparisons_figure(learned):
    run, _ = learned
    own = next(r for r in RunFolder(run).comparison()["transfer"] if r["stage"] == "warm start")
    spec = f"hf:{run}/checkpoints/step_000030,dtype=float32"
    row = ladder(longgame.make("favourite"), spec, tasks=own["tasks"], episodes=4).rows[0]
    assert row.episode_return.mean == pytest.approx(own["return"]["mean"])


def test_the_summary_has_each_of_the_models_episodes_on_a_training_seed(learned):
    episodes = lines(learned[0], "episode")
    assert len(episodes) == 12 * 16
    assert {line["stage"] for line in episodes} == {"RL"}
    assert all(int(line["seed"]) in TRAINING_RANGE and line["length"] == 3 for line in episodes)
    assert len({line["objective"] for line in episodes}) > 2
    steps = lines(learned[0], "progress")[-12:]
    # PPO's first step has one update behind its second minibatch, so that is not quite 0.
    assert steps[-1]["kl"] > max(0.01, 10 * steps[0]["kl"])
    assert steps[0]["return"] == pytest.approx(
        sum(e["return"] for e in episodes[:16]) / 16, abs=1e-4
    )


def test_a_task_opens_only_once_the_last_has_reached_the_threshold(learned):
    (promotion,), episodes = lines(learned[0], "promotion"), lines(learned[0], "episode")
    before = [line for line in episodes if line["step"] <= promotion["step"]]
    assert {line["task"] for line in before} == {"short"}
    assert sum(line["return"] for line in before[-16:]) / 16 >= 0.2
    assert sum(line["return"] for line in before[-32:-16]) / 16 < 0.2
    assert "again" in {line["task"] for line in episodes}
    stages = {row["stage"] for row in RunFolder(learned[0]).comparison()["transfer"]}
    assert stages == {"untrained", "warm start", "promoted to again", "RL", "reference"}


def test_the_report_draws_every_plot(learned):
    run, _ = learned
    text = report(run, run / "all.svg").read_text()
    for title in ("Return", "Loss in RL", "KL divergence", "Transfer", "promoted to again"):
        assert title in text
    if "value_loss" in lines(run, "progress")[-1]:
        report(run)
        assert {"reward", "loss", "kl", "by-task", "transfer"} < {
            p.stem for p in run.glob("plots/*")
        }


@pytest.mark.parametrize("trainer", ["grpo", "ppo"])
def test_seats_take_turns_against_each_others_frozen_adapters(trainer, recipes, warm, tmp_path):
    settings = BRIEF | {"start": warm, "seats": "north,south", "self_play.steps": "2,1", "steps": 4}
    train(recipes[trainer], tmp_path, settings)
    assert [line["seat"] for line in lines(tmp_path, "progress")] == ["north"] * 2 + [
        "south",
        "north",
    ]
    assert [(line["step"], line["to"]) for line in lines(tmp_path, "handover")] == [
        (2, "south"),
        (3, "north"),
    ]

    def moved(seat, start, end):
        return (
            len({weights(tmp_path / f"checkpoints/step_{n:06}" / seat) for n in (start, end)}) > 1
        )

    assert [moved("north", *steps) for steps in ((0, 2), (2, 3), (3, 4))] == [True, False, True]
    assert [moved("south", *steps) for steps in ((0, 2), (2, 3), (3, 4))] == [False, True, False]


@pytest.mark.parametrize(("share", "actions"), [(0, 25), (1, 41)])
def test_seats_meet_under_their_own_options_and_the_first_is_judged_under_the_runs(
    share, actions, recipes, tmp_path
):
    """A model that makes no legal move spends every action: 25 alone, and 41 in a match."""
    settings = {"game": "ad-fraud", "options.solo": True, "self_play_options.solo": False}
    settings |= {"seats": "investigator,fraudster", "self_play.steps": 1, "self_play.share": share}
    settings |= {"steps": 2, "episodes": 2, "warm_start.episodes": 0, "comparison.episodes": 2}
    train(recipes["ppo"], tmp_path, settings | {"patience": 1, "opponents.auditor": "random"})
    first, _, second, _ = lines(tmp_path, "episode")
    assert (first["length"], second["seat"]) == (actions, "fraudster")
    compared = map(json.loads, (tmp_path / "comparison_episodes.jsonl").read_text().splitlines())
    assert {line["length"] for line in compared if line["stage"] == "RL"} == {25}


def test_an_opponent_may_be_an_earlier_checkpoint_or_a_served_model(recipes, warm, tmp_path):
    settings = BRIEF | {"start": warm, "steps": 1}
    train(recipes["ppo"], tmp_path / "a", settings | {"opponents.south": f"hf:{warm}"})
    with mock_model(lambda request: "Move: 3") as model:
        train(recipes["ppo"], tmp_path / "b", settings | {"opponents.south": model.spec()})
        assert len(model.requests) > 3 * 16
    with pytest.raises(UsageError, match=r"opponents\.south"):
        train(recipes["ppo"], tmp_path / "a", settings)


@pytest.mark.parametrize("trainer", ["sft", "grpo", "ppo"])
def test_a_stopped_run_resumes_to_the_same_weights_and_log(trainer, recipes, warm, tmp_path):
    settings = {"start": warm, "seats": "north,south", "checkpoint_every": 2}
    settings |= {"warm_start.episodes": "8,0"}
    settings |= {"dagger.episodes": "12,12" if trainer == "sft" else 0}
    if trainer != "sft":
        settings |= COURSE | {
            "steps": 6,
            "self_play.steps": 3,
            "curriculum.threshold": -9,
            "kl": 0.1,
        }

    stops = [3, 5, 8]

    def interrupt(status):
        if status.step == stops[0]:
            raise KeyboardInterrupt

    while stops:
        with pytest.raises(KeyboardInterrupt):
            train(recipes[trainer], tmp_path / "broken", settings, progress=interrupt)
        stops.pop(0)
    assert train(recipes[trainer], tmp_path / "broken", settings).resumed_from in (6, 7)
    train(recipes[trainer], tmp_path / "whole", settings)
    assert untimed(tmp_path / "broken") == untimed(tmp_path / "whole")
    for seat in ("north", "south"):
        assert weights(tmp_path / "broken/adapter" / seat) == weights(
            tmp_path / "whole/adapter" / seat
        )


def test_ties_are_warned_of_and_logged(recipes, tmp_path, caplog):
    train(recipes["grpo"], tmp_path, BRIEF | {"max_tokens": 1})
    assert "2 of 2 groups have tied" in caplog.text
    assert [line["tied_groups"] for line in lines(tmp_path, "progress")] == [1, 1]


@pytest.mark.parametrize("trainer", ["grpo", "ppo"])
def test_a_talk_that_starts_afresh_is_still_learned_from(trainer, recipes, warm, tmp_path):
    train(recipes[trainer], tmp_path, BRIEF | {"start": warm, "history": 1})
    assert all(line["grad_norm"] > 0 for line in lines(tmp_path, "progress"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"game": "favorite"}, "Did you mean 'favourite'"),
        ({"tasks": "shrt"}, "Did you mean 'short'"),
        ({"seats": "north,north"}, "only once"),
        ({"seats": "east"}, "seat 'east'"),
        ({"options.solo": True}, "option 'solo'"),
        ({"self_play_options.solo": True}, "option 'solo'"),
        ({"options": "solo=true"}, "options is a table"),
        ({"opponents.north": "random"}, "takes no opponent"),
        ({"opponents.south": "human"}, "A person"),
        ({"opponents.south": "nobody"}, "agent 'nobody'"),
        ({"warm_start.teacher": "nobody"}, "agent 'nobody'"),
        ({"warm_start.episodes": "4,4"}, "one for each seat"),
        ({"dagger.episodes": 4, "warm_start.teacher": "random"}, "needs a teacher"),
        ({"dagger.tasks": "shrt"}, "Did you mean 'short'"),
        ({"comparison.episodes": 1}, "at least 2"),
        ({"model": "./nowhere"}, "Cannot load"),
        ({"start": "./nowhere"}, "no whole adapter"),
        ({"max_tokens": 1}, "Raise max_tokens"),
        ({"groups": 100}, "at most 256"),
    ],
)
def test_a_bad_setting_is_refused_and_leaves_no_folder(changes, cause, recipes, tmp_path):
    with pytest.raises(UsageError, match=cause):
        train(recipes["grpo"], tmp_path / "run", changes)
    assert not (tmp_path / "run").exists()


def test_what_does_not_fit_or_is_damaged_is_named(recipes, warm, tmp_path):
    with pytest.raises(UsageError, match=r"lora\.rank=16"):
        train(recipes["sft"], tmp_path / "a", {"start": warm, "lora.rank": 8})
    copy, game = shutil.copytree(warm, tmp_path / "copy"), longgame.make("favourite")
    (copy / "resume.safetensors").write_bytes(b"cut")
    with pytest.raises(RunError, match=r"resume\.safetensors is damaged"):
        train(copy / "recipe.toml", copy)
    shutil.rmtree(copy / "adapter/south")
    with pytest.raises(UsageError, match="trained as north, not as south"):
        make_agent(f"hf:{copy}", game, "south")
    (copy / "adapter/north/longgame.json").write_text('{"format_version": 2}')
    with pytest.raises(UsageError, match="later Longgame"):
        make_agent(f"hf:{copy}", game)


REAL = {
    "game": "tally",
    "dtype": "auto",
    "patience": 1,
    "evaluation_episodes": 2,
    "checkpoint_every": 2,
}
REAL |= {"warm_start.episodes": 6, "warm_start.batch": 1, "warm_start.learning_rate": 0.002}
REAL_RL = {"steps": 2, "learning_rate": 0.001, "temperature": 1}


@pytest.mark.parametrize(
    ("trainer", "more"),
    [
        ("grpo", {"lora.quantize": "nf4", "groups": 1, "group_size": 6}),
        ("ppo", {"episodes": 4}),
    ],
)
def test_on_a_real_model_a_run_survives_kill_9_and_each_stage_moves_every_weight(
    trainer, more, recipes, small_model, site, tmp_path
):
    settings = REAL | REAL_RL | more | {"model": small_model}
    call = ["train", recipes[trainer], "--out", tmp_path, "--json", "--set"]
    call += [f"{key}={value}" for key, value in settings.items()]
    with command.start_longgame(*call, path=[site]) as run:
        while not (tmp_path / "resume.safetensors").exists():
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.02)
        run.kill()
    first = load_file(tmp_path / "resume.safetensors")
    assert 0 < train(recipes[trainer], tmp_path, settings).resumed_from < 6
    last = load_file(tmp_path / "resume.safetensors")
    names = [name.partition("/")[2] for name in last if name.startswith("adapter")]
    assert len(names) == 2 * 210
    for name in names:
        warmed = last[f"reference north/{name}"]
        assert not first[f"adapter north/{name}"].equal(warmed), name
        assert not last[f"adapter north/{name}"].equal(warmed), name
    stored = json.loads((tmp_path / "adapter/north/longgame.json").read_text())["settings"]
    assert stored.get("quantize") == more.get("lora.quantize")


def test_a_comparison_that_cannot_be_saved_is_still_given(recipes, tmp_path):
    settings, file = BRIEF | {"comparison.episodes": 4}, tmp_path / "comparison.json"

    def intrude(status):
        if status.doing.startswith("comparing"):
            file.write_text("Mine.")

    with pytest.raises(SaveError, match="is not a run's comparison") as caught:
        train(recipes["ppo"], tmp_path, settings, progress=intrude)
    assert file.read_text() == "Mine."
    file.unlink()
    assert caught.value.result.comparison == train(recipes["ppo"], tmp_path, settings).comparison
