import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longgame.agents import make_agent
from longgame.agents.language.transcripts import Transcript
from longgame.core import AgentError, Decision, Stream, UsageError
from longgame.match import Match
from longgame.train import train
from longgame.train.folder import RunFolder
from longgame.train.language.imitation import opening, relabelled
from longgame.train.language.plan import Plan
from longgame.train.plots import plots
from longgame.train.recipe import load_recipe
from support.models import mock_model
from support.networks import tiny_model


@pytest.mark.slow
def test_dagger_teaches_what_follows_a_mistake_and_is_a_stage_of_its_own(recipes, tmp_path):
    settings = {"game": "apology", "warm_start.episodes": 80, "comparison.episodes": 24}
    settings |= {"dagger.episodes": 100, "dagger.learning_rate": 0.005, "steps": 1}
    trained = train(recipes["grpo"], tmp_path, settings)
    rows = {row["stage"]: row for row in trained.comparison if row["decoding"] == "greedy"}
    assert [*rows] == ["untrained", "warm start", "DAgger", "RL"]
    assert rows["warm start"]["illegal_rate"] < 0.1
    assert rows["warm start"]["objective"]["mean"] < 0.5
    assert rows["DAgger"]["objective"]["mean"] > 0.9
    assert [rows[stage]["gain"]["over"] for stage in ("DAgger", "RL")] == ["warm start", "DAgger"]
    lines = [line for line in RunFolder(tmp_path).lines() if line["stage"] == "DAgger"]
    episodes = [line["objective"] for line in lines if line["kind"] == "episode"]
    # They are the model's own: the teacher would have won them all.
    assert len(episodes) == 100
    assert sum(episodes[:12]) < 8


@pytest.mark.slow
def test_as_many_more_demonstrations_do_not_teach_it(recipes, tmp_path):
    settings = {"game": "apology", "warm_start.episodes": 180, "comparison.episodes": 24}
    rows = train(recipes["sft"], tmp_path, settings).comparison
    (row,) = (r for r in rows if (r["stage"], r["decoding"]) == ("warm start", "greedy"))
    assert row["illegal_rate"] < 0.1
    assert row["objective"]["mean"] < 0.5


REPLIES = st.lists(st.integers(1, 2), min_size=1, max_size=2)


@given(st.lists(st.tuples(REPLIES, REPLIES), min_size=1, max_size=6))
def test_each_label_is_learned_once_in_the_context_that_the_model_made(turns):
    transcript, expected, ends = Transcript(), [], 0
    for at, (reply, label) in enumerate(turns):
        ignored = [said != asked == label for said, asked in turns[: at + 1]]
        if ignored[-3:] != [True] * 3:
            expected.append(([*transcript.ids, 0], label))
            ends += reply != label or at == len(turns) - 1
        transcript.add([*transcript.ids, 0], reply)
        transcript.labels.append(label)
    rows = relabelled(transcript)
    found = [(row.ids[: r.start], row.ids[r.start : r.stop]) for row in rows for r in row.replies]
    assert found == expected
    assert len(rows) == ends


@given(
    st.lists(st.lists(REPLIES, min_size=1, max_size=4), min_size=1, max_size=3), st.integers(0, 13)
)
def test_an_opening_is_the_first_moves_of_an_episode_across_its_parts(parts, moves):
    def lessons(rows):
        return [
            (row.ids[: r.start], row.ids[r.start : r.stop]) for row in rows for r in row.replies
        ]

    transcripts = [Transcript() for _ in parts]
    for transcript, replies in zip(transcripts, parts, strict=True):
        for reply in replies:
            transcript.add([*transcript.ids, 0], reply)
    rows = opening(transcripts, moves)
    assert lessons(rows) == lessons(transcripts)[: moves or None]
    assert all(len(row.ids) == row.replies[-1].stop for row in rows)


def test_the_warm_start_takes_its_numbers_of_moves_in_turn(recipes, tmp_path):
    def losses(moves):
        settings = {"game": "tally", "warm_start.episodes": 2, "warm_start.batch": 1}
        train(recipes["sft"], tmp_path / moves, settings | {"warm_start.moves": moves})
        lines = RunFolder(tmp_path / moves).lines()
        return [line["loss"] for line in lines if line["kind"] == "progress"]

    whole, second_cut, both_cut = losses("0"), losses("0, 1"), losses("1")
    assert whole[0] == second_cut[0] != both_cut[0]
    assert whole[1] != second_cut[1]


def test_a_label_that_is_ignored_all_episode_is_learned_only_twice():
    transcript = Transcript()
    for reply, label in [(1, 1), *[(2, 9)] * 40, (3, 8), (9, 9)]:
        transcript.add([*transcript.ids, 0], [reply])
        transcript.labels.append([label])
    learned = [row.ids[reply.start] for row in relabelled(transcript) for reply in row.replies]
    assert learned == [1, 9, 9, 8, 9]


def test_a_teacher_with_a_memory_is_told_what_was_played_instead(recipes, tmp_path):
    with mock_model("Move: 3") as model:
        settings = {"warm_start.teacher": model.spec(), "warm_start.episodes": 0}
        train(recipes["sft"], tmp_path, settings | {"dagger.episodes": 1, "dagger.batch": 1})
    assert model.requests[-1]["messages"][-1]["content"].startswith("Your move was replaced by")


def test_a_mix_is_taken_in_turn_and_the_plots_name_what_was_kept_out(recipes, tmp_path):
    settings = {"warm_start.episodes": 0, "dagger.episodes": 6, "dagger.batch": 2}
    settings |= {"comparison.episodes": 2, "comparison.tasks": "again"}
    train(recipes["sft"], out := tmp_path / "out", settings)
    assert plots(RunFolder(out))["stages"].title.subtitle.endswith("of this run: again.")
    train(
        recipes["sft"],
        mixed := tmp_path / "mixed",
        settings | {"dagger.tasks": "short,short,again"},
    )
    tasks = [line["task"] for line in RunFolder(mixed).lines() if line["kind"] == "episode"]
    assert tasks == ["short", "short", "again"] * 2
    assert "Kept out" not in plots(RunFolder(mixed))["stages"].title.subtitle


def test_a_teacher_that_writes_no_move_is_named(recipes, tmp_path):
    with mock_model("Move: pass the salt") as model, pytest.raises(AgentError, match="teacher"):
        train(recipes["sft"], tmp_path, {"warm_start.teacher": model.spec()})


def test_dagger_cannot_be_added_to_a_run_from_before_it_existed(recipes, tmp_path):
    stored = load_recipe(recipes["sft"]).to_json()
    del stored["dagger"]
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 1, "settings": stored}))
    with pytest.raises(UsageError, match=r"dagger\.episodes is \[0\] there"):
        train(recipes["sft"], tmp_path, {"dagger.episodes": 4})
    with RunFolder(tmp_path).claimed(load_recipe(recipes["sft"])):
        pass


@pytest.mark.parametrize("recipe", ["heist-dagger", "negotiation-dagger", "ad-fraud-dagger"])
def test_a_recipes_teacher_has_a_legal_move_after_any_mistakes(recipe):
    plan = Plan.of(load_recipe(recipe))
    game, seat, stream = plan.game, plan.seats[0], Stream(0, "blunders")
    table = plan.table(game) | {seat: plan.teacher}
    agents = {each: make_agent(spec, game, each) for each, spec in table.items()}
    labels = 0
    for seed, task in enumerate([*plan.tasks] * 3):
        match = Match(game, task, seed)
        while match.to_move:
            request = match.request(mover := match.to_move[0])
            (decision,) = agents[mover].decide([request])
            if mover == seat:
                label, labels = game.abbreviate(decision.move), labels + 1
                assert game.step(match.state, seat, label).error is None, (task, seed, label)
                blunder = stream.choice(game.moves(request.view))
                decision = Decision(stream.choice([label] * 4 + [blunder, "nonsense"]))
            match.play(mover, decision)
    assert labels > 50


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["heist-dagger", "negotiation-dagger", "ad-fraud-dagger"])
def test_a_recipe_resumes_in_dagger_and_reaches_its_comparison(recipe, tmp_path):
    def stop(status):
        if status.doing.startswith("DAgger") and status.step == dagger.end:
            raise KeyboardInterrupt

    tiny_model("llama", model := tmp_path / "model")
    settings = {"model": str(model), "patience": 1, "steps": 1, "checkpoint_every": 1}
    settings |= {"warm_start.episodes": 1, "dagger.batch": 1, "evaluation_episodes": 2}
    settings |= {"max_tokens": 128, "comparison.episodes": 2, "comparison.transfer_episodes": 0}
    settings |= {"dagger.episodes": [2 * bool(n) for n in load_recipe(recipe).dagger.episodes]}
    *_, dagger, _ = Plan.of(load_recipe(recipe, settings)).phases
    with pytest.raises(KeyboardInterrupt):
        train(recipe, tmp_path / "run", settings, progress=stop)
    trained = train(recipe, tmp_path / "run", settings)
    assert trained.resumed_from == dagger.start + 1
    stages = [row["stage"] for row in trained.comparison if row["decoding"] == "greedy"]
    assert stages == ["untrained", "warm start", "DAgger", "RL"]
