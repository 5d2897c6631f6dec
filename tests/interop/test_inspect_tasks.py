import math

import inspect_ai
import pytest
from inspect_ai.model import ContentText, ModelOutput, ModelUsage, get_model

import longgame
import longgame.interop.inspect_ai
from longgame.core import held_out_seeds
from longgame.evaluate import ladder, play
from longgame.games import game_names
from support.models import completion, mock_model


def evaluate(name, replies, tmp_path, arguments, **limits):
    def outputs():
        for reply in replies:
            is_text = isinstance(reply, str)
            output = ModelOutput.from_content("mockllm", reply) if is_text else reply
            # With no usage given, the mock model downloads a tokenizer to count with.
            output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
            yield output

    model = get_model("mockllm/model", custom_outputs=outputs(), memoize=False)
    [log] = inspect_ai.eval(
        f"longgame/{name}",
        model,
        task_args=arguments,
        log_dir=str(tmp_path),
        max_samples=1,
        display="none",
        **limits,
    )
    assert log.status == "success", log.error
    return log


@pytest.mark.parametrize("name", game_names())
def test_a_model_that_plays_like_reference_scores_what_the_ladder_gives_it(name, tmp_path):
    game = longgame.make(name)
    # Inspect takes half a minute over the 500 turns of the campaign's last task.
    seat, task = game.seats[0], list(game.tasks)[0 if name == "heist-campaign" else -1]
    episodes = [play(game, task=task, seed=seed) for seed in held_out_seeds(4, 2)]
    replies = [f"Let me think.\n\n{t.move}\n" for e in episodes for t in e.turns if t.seat == seat]
    log = evaluate(name, replies, tmp_path, {"task": task, "episodes": 2, "seed": 4})
    [row] = ladder(game, ["reference"], tasks=[task], episodes=2, seed=4).rows
    means = {score.name: score.metrics["mean"].value for score in log.results.scores}
    wanted = {"return": row.episode_return.mean, "objective": row.objective.mean, "illegal_rate": 0}
    wanted |= {"cut_off_rate": 0, "refusal_rate": 0}
    assert means == pytest.approx(wanted)
    for score, estimate in zip(
        log.results.scores, (row.episode_return, row.objective), strict=False
    ):
        _, low, high = (metric.value for metric in score.metrics.values())
        assert (low, high) == pytest.approx((estimate.low, estimate.high), rel=1e-4, abs=1e-9)
    assert [sample.metadata["seed"] for sample in log.samples] == [str(e.seed) for e in episodes]


def test_unreadable_replies_are_illegal_moves_and_are_explained(tmp_path):
    log = evaluate("heist", ["noop, I think"] * 50, tmp_path, {"episodes": 1})
    [sample] = log.samples
    assert sample.scores["episode_result"].value["illegal_rate"] == 1
    assert "is left over" in sample.messages[2].text


def test_a_model_is_sent_what_the_ladder_sends_and_a_cut_off_reply_is_no_move(tmp_path, heist):
    cut = ModelOutput.from_content("mockllm", "Move: noop", stop_reason="max_tokens")
    [sample] = evaluate("heist", [cut, "extract docklands no"], tmp_path, {"episodes": 1}).samples
    replies = iter([completion("Move: noop", "length"), "extract docklands no"])
    with mock_model(lambda body: next(replies)) as mock:
        play(heist, mock.spec(), seed=held_out_seeds(0, 1)[0])
    sent = [{"role": message.role, "content": message.text} for message in sample.messages[:-1]]
    assert sent == mock.requests[-1]["messages"]
    assert sample.scores["episode_result"].value["illegal_rate"] == 0.5
    assert sample.scores["episode_result"].value["cut_off_rate"] == 0.5


@pytest.mark.parametrize(("text", "reason"), [("Blocked.", "content_filter"), ("", "unknown")])
def test_a_reply_that_the_provider_stops_loses_the_episode(tmp_path, text, reason):
    stopped = ModelOutput.from_content("mockllm", text, stop_reason=reason)
    log = evaluate("heist", ["extract docklands no", stopped], tmp_path, {"episodes": 2})
    lost = log.samples[1].scores["episode_result"]
    assert math.isnan(lost.value)
    assert "The provider" in lost.explanation
    assert {s.name: s.metrics["mean"].value for s in log.results.scores}["illegal_rate"] == 0


def test_a_tool_call_is_understood(tmp_path):
    call = ModelOutput.for_tool_call("mockllm", "play", {"move": "extract docklands no"})
    [sample] = evaluate("heist", [call], tmp_path, {"episodes": 1}).samples
    assert sample.scores["episode_result"].value["illegal_rate"] == 0


def test_a_refusal_is_the_models_own(tmp_path):
    refusal = ModelOutput.from_content("mockllm", [ContentText(text="noop", refusal=True)])
    [sample] = evaluate(
        "heist", [refusal, "extract docklands no"], tmp_path, {"episodes": 1}
    ).samples
    scores = sample.scores["episode_result"].value
    assert (scores["illegal_rate"], scores["refusal_rate"]) == (0.5, 0.5)


def test_an_episode_that_a_limit_cuts_short_is_not_scored(tmp_path):
    replies = ["extract docklands no"] + ["noop"] * 9
    log = evaluate("heist", replies, tmp_path, {"episodes": 2}, message_limit=5)
    whole, cut = (sample.scores["episode_result"].value for sample in log.samples)
    assert math.isnan(cut)
    assert log.results.scores[0].metrics["mean"].value == whole["return"]
