"""What a model's ladder costs, when it stops, and how it goes on."""

import json
import os
import random
import time
from itertools import count

import pytest

import longgame
from longgame.agents.language import transport
from longgame.cli import tables, transcript
from longgame.core import AgentError, UsageError
from longgame.evaluate import BudgetError, ladder, play, replay
from longgame.games import game_names
from longgame.match import read_episode
from support import command
from support.models import BABBLE, completion, mock_model, refusal, turn_of

PRICES = "input_price=1000,output_price=0"
"""Ten cents for each of the mock's replies, which count 107 tokens."""
OUT = "extract docklands no"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_PAUSE", 0.001)


def rank(spec, episodes=4, **settings):
    return ladder("heist", [spec], tasks=["level_3"], episodes=episodes, **settings)


def three_moves(body):
    return "noop" if turn_of(body) < 3 else OUT


def shown(result, capsys):
    tables.show_ladder(result, longgame.make(result.game))
    return " ".join(capsys.readouterr().out.split())


def as_sent(mock):
    sent, mock.requests = sorted(json.dumps(body) for body in mock.requests), []
    return sent


def until_whole(call):
    for stops in range(200):
        try:
            return call(), stops
        except BudgetError:
            pass
    raise AssertionError("The ladder gets no further.")


def counted(body):
    reply = completion(three_moves(body))
    reply.body["usage"] |= {
        "prompt_tokens_details": {"cached_tokens": 60},
        "completion_tokens_details": {"reasoning_tokens": 5},
    }
    return reply


def test_a_ladder_and_a_transcript_show_tokens_and_cost(capsys):
    with mock_model(counted) as mock:
        result, episode = rank(mock.spec(PRICES)), play("heist", mock.spec(PRICES))
        unpriced = rank(mock.spec())
    use = result.to_json()["rows"][0]["models"]["crew"]
    assert (use["cached_tokens"], use["reasoning_tokens"]) == (720, 60)
    assert (use["cost"], result.spent.cost) == pytest.approx((1.2, 1.2))
    said = "it read 1,200 tokens (720 cached), and wrote 84 (60 reasoning)"
    assert f"{said}, for $1.20." in shown(result, capsys)
    assert f"{said}." in shown(unpriced, capsys)
    assert (unpriced.rows[0].models["crew"].cost, unpriced.spent.cost) == (None, None)
    assert "7 written, 5 of them reasoning, $0.1000" in transcript.turns(episode)
    assert "wrote 21 (15 reasoning), for $0.3000." in transcript.summary(episode)


@pytest.mark.parametrize("budget", [{"budget": 0.45}, {"token_budget": 500}])
def test_a_budget_stops_a_ladder_and_the_same_call_goes_on(budget):
    with mock_model(three_moves) as mock:
        spec = mock.spec(f"{PRICES},concurrency=1")
        with pytest.raises(BudgetError, match=r"after 535 tokens and \$0.5000. .* will go on"):
            rank(spec, **budget)
        assert len(mock.requests) == 5
        result, stops = until_whole(lambda: rank(spec, **budget))
        assert (len(mock.requests), stops, result.spent.tokens) == (12, 1, 214)
        assert result.rows == rank(spec).rows


def test_a_budget_that_lasts_to_the_last_reply_gives_a_ladder():
    with mock_model(three_moves) as mock:
        assert rank(mock.spec(), token_budget=12 * 107).spent.tokens == 12 * 107


def test_a_budget_stops_play_and_keeps_its_record(tmp_path, caplog):
    with mock_model("noop") as mock:
        episode = play("heist", mock.spec(), token_budget=200, record=tmp_path / "e.jsonl")
    assert (len(episode.turns), episode.outcome) == (2, None)
    assert replay(tmp_path / "e.jsonl").verified
    assert "budget of 200 tokens" in caplog.text


def test_a_budget_that_cannot_be_kept_is_refused():
    uncounted = completion("noop")
    del uncounted.body["usage"]
    with mock_model(uncounted) as mock:
        for budget, cause in ("budget", "price is not known"), ("token_budget", "counts no tokens"):
            with pytest.raises(UsageError, match=cause):
                rank(mock.spec("concurrency=1"), **{budget: 1000})
        assert len(mock.requests) == 2
    for wrong in (0, -1, float("nan"), float("inf"), "5", True):
        for budget in ("budget", "token_budget"):
            with pytest.raises(UsageError, match="A budget"):
                rank("reference", **{budget: wrong})


def test_the_command_takes_a_budget():
    with mock_model(three_moves) as mock:
        call = "ladder", "heist", "--task", "level_3", "--budget", "0,25", "--agent"
        run = command.longgame(*call, mock.spec(PRICES))
    assert run.returncode == 1
    assert "Error: Stopped at the budget of $0.2500" in run.stderr


def erratic(body):
    """It depends on all that it is sent, and is often illegal, cut off or refusing."""
    draw = random.Random(json.dumps(body))
    listed = body["messages"][0]["content"].partition("Some legal moves:\n")[2].split("\n\n")[0]
    if draw.random() < 0.1:
        return "give up"
    odd = [BABBLE, completion("noop", "length"), completion(None, refusal="No.")]
    return draw.choice(odd if draw.random() < 0.3 else listed.split("\n"))


@pytest.mark.parametrize("guard", ["", "guarded:"])
@pytest.mark.parametrize("name", game_names())
def test_a_ladder_that_keeps_stopping_sends_what_an_unbroken_one_does(name, guard):
    game = longgame.make(name)
    others = dict.fromkeys(game.seats[1:2], "random")
    settings = {"tasks": list(game.tasks)[:1], "episodes": 3, "opponents": others}
    with mock_model(erratic) as mock:
        spec = guard + mock.spec("temperature=1,max_tokens=99,history=3000")
        whole, sent = ladder(game, [spec], **settings), as_sent(mock)
        broken, stops = until_whole(lambda: ladder(game, [spec], token_budget=300, **settings))
    assert stops
    assert as_sent(mock) == sent
    assert broken.rows == whole.rows


def test_a_local_model_goes_on_from_where_its_batch_stopped(tmp_path):
    from support.networks import tiny_model

    tiny_model("llama", tmp_path)
    spec = f"hf:{tmp_path},dtype=float32,style=compact,temperature=1,max_tokens=4,patience=3"
    whole = rank(spec, episodes=2)
    broken, stops = until_whole(lambda: rank(spec, episodes=2, token_budget=1))
    assert (broken.rows, stops) == (whole.rows, 3)


def test_a_move_that_a_crash_left_half_written_is_played_again(tmp_path):
    with mock_model(three_moves) as mock:
        spec = mock.spec("concurrency=1")
        with pytest.raises(BudgetError):
            rank(spec, token_budget=200, out=tmp_path)
        [journal] = tmp_path.rglob("*.partial")
        journal.write_bytes(journal.read_bytes()[:-20])
        assert rank(spec, out=tmp_path).spent.tokens == 11 * 107
    assert [replay(path).verified for path in tmp_path.glob("*/*/*")] == [True] * 4


class Walk:
    def reset(self, seed=None):
        self.random, self.left = random.Random(seed), 3
        return f"Room {self.random.random()}"

    def step(self, action):
        self.left -= 1
        return f"Room {self.random.random()}", 1.0, not self.left


class Unseeded(Walk):
    def reset(self):
        return super().reset()


@pytest.mark.parametrize(("env", "calls"), [(Walk, 6), (Unseeded, 8)])
def test_an_outside_episode_goes_on_only_if_its_moves_give_the_same_again(env, calls):
    with mock_model("on") as mock:
        spec = mock.spec("concurrency=1")
        with pytest.raises(BudgetError):
            ladder(env, [spec], episodes=2, token_budget=200)
        [row] = ladder(env, [spec], episodes=2).rows
    assert (len(mock.requests), row.episode_return.mean, row.models["agent"].moves) == (calls, 3, 6)


def answering_as(name):
    return lambda body: completion(three_moves(body), model=name)


def test_a_ladder_stops_when_another_model_answers_and_keeps_nothing_of_it(tmp_path):
    calls = count()
    with mock_model(lambda body: answering_as("a" if next(calls) < 5 else "b")(body)) as mock:
        with pytest.raises(AgentError, match="changed from 'a' to 'b'"):
            rank(mock.spec("concurrency=1"), out=tmp_path)
        mock.answer = answering_as("a")
        result = rank(mock.spec(), out=tmp_path)
    assert (result.spent.tokens, result.rows[0].models["crew"].model) == (7 * 107, "a")


def test_saved_episodes_are_not_credited_to_another_model(tmp_path, caplog):
    with mock_model(answering_as("a"), trial=answering_as("a")) as mock:
        rank(mock.spec(), out=tmp_path)
        with pytest.raises(BudgetError):
            rank(mock.spec("concurrency=1"), token_budget=500)
        mock.answer = mock.trial = answering_as("b")
        with pytest.raises(AgentError, match=r"'a' played the episodes in .* answers as 'b'"):
            rank(mock.spec("timeout=9"), out=tmp_path)
        result = rank(mock.spec("timeout=9"))
    assert (result.resumed, result.spent.tokens) == (0, 12 * 107)
    assert "Another model played 2 saved episodes" in caplog.text


@pytest.mark.parametrize(("hours", "calls", "said"), [(20, 7, "Reusing 2"), (30, 12, "24 hours")])
def test_episodes_in_no_named_folder_wait_for_a_day(unfinished_ladders, caplog, hours, calls, said):
    with mock_model(three_moves) as mock:
        with pytest.raises(BudgetError):
            rank(mock.spec("concurrency=1"), token_budget=500)
        for path in unfinished_ladders.glob("*/*/*"):
            os.utime(path, (time.time() - hours * 3600,) * 2)
        assert rank(mock.spec()).spent.tokens == calls * 107
    assert said in caplog.text
    assert not list(unfinished_ladders.iterdir())


CUT_OFF = completion("Let me see", "length")


def cut_off_once(body):
    return CUT_OFF if turn_of(body) == 1 else three_moves(body)


@pytest.mark.parametrize(("answer", "most_calls"), [(CUT_OFF, 8), (cut_off_once, 3 * 11)])
def test_our_own_limit_on_tokens_never_decides_a_score(answer, most_calls):
    with mock_model(answer) as mock:
        for _ in range(2):
            with pytest.raises(AgentError, match=r"cut off at the default limit.*max_tokens=N"):
                rank(mock.spec("concurrency=1"), episodes=100)
    assert len(mock.requests) <= most_calls


def test_a_limit_that_the_user_chose_is_scored_and_its_cut_offs_are_counted_apart(capsys):
    with mock_model(cut_off_once) as mock:
        result = rank(mock.spec("max_tokens=50"))
    [row] = result.rows
    assert (row.cut_off_rate, row.models["crew"].unreadable) == (1 / 3, 0)
    assert "4 of its 12 replies were cut off" in shown(result, capsys)


def test_a_cut_off_in_a_record_of_the_first_format_is_known_as_one(tmp_path):
    path = tmp_path / "old.jsonl"
    with mock_model(cut_off_once) as mock:
        play("heist", mock.spec(), record=path)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    lines[0]["version"] = 1
    del lines[1]["trace"]["finish"]
    path.write_text("\n".join(map(json.dumps, lines)))
    assert [turn.trace.finish for turn in read_episode(path).turns] == ["cut_off", None, None]


def test_a_rare_cut_off_stops_nothing():
    replies = iter([CUT_OFF])
    with mock_model(lambda body: next(replies, three_moves(body))) as mock:
        assert rank(mock.spec()).rows[0].models["crew"].cut_off == 1


def test_unreadable_replies_and_refusals_are_scored_and_shown(capsys):
    declined = completion(None, refusal="I will not plan a theft.")
    with mock_model(lambda body: declined if turn_of(body) == 1 else BABBLE) as mock:
        result = rank(mock.spec(f"patience=4,{PRICES}"), budget=10)
    [row], text = result.rows, shown(result, capsys)
    assert (row.illegal_rate, row.refusal_rate, row.give_up_rate) == (0.8, 0.2, 1)
    assert (row.models["crew"].cost, result.spent.cost) == pytest.approx((1.6, 1.6))
    assert "4 of its 16 replies were refusals. The first: 'I will not plan a theft.'" in text
    assert f"12 of its 16 replies held no move. The first ends: '{BABBLE}'" in text


def test_a_server_that_fails_loses_no_move_that_was_paid_for():
    with mock_model(lambda body: refusal(500, "Down.") if turn_of(body) == 3 else "noop") as mock:
        with pytest.raises(AgentError, match="Too many episodes were lost"):
            rank(mock.spec("retries=0"))
        mock.answer = three_moves
        assert rank(mock.spec()).spent.tokens == 4 * 107
