import socket
import threading
import time
from email.utils import formatdate

import pytest

from longgame.agents import make_agent
from longgame.agents.language import transport
from longgame.core import AgentError, UsageError
from longgame.evaluate import play, replay
from support.command import longgame
from support.models import Raw, completion, mock_model, refusal

KEY = "sk-a-secret-of-mine"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_PAUSE", 0.001)
    monkeypatch.delenv("LONGGAME_API_KEY", raising=False)


def at_first(*replies):
    left = iter(replies)
    return lambda _: next(left, "noop")


PASSING_FAULTS = {
    "429": refusal(429, "Slow down."),
    "500": refusal(500, "Oops."),
    "429 in a 200": Raw(body={"error": {"code": 429, "message": "Slow down."}}),
    "overload": refusal(529, "Overloaded"),
    "a named error in a 200": Raw(body={"error": {"code": "server_error", "message": "Oops."}}),
    "an error in a choice": Raw(body={"choices": [{"message": {}, "error": {"code": 502}}]}),
    "DeepSeek's overload": completion("no", "insufficient_system_resource"),
    "502": Raw(502, "<html>Bad gateway</html>"),
    "trickle": Raw(body=" " * 1000, pause=0.01),
    "dropped": Raw(body='{"choi', headers={"Content-Length": 99}),
}


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_passing_fault_is_retried_and_costs_the_model_nothing(heist, fault):
    with mock_model(at_first(*[PASSING_FAULTS[fault]] * 2)) as mock:
        episode = play(heist, mock.spec("timeout=1"))
    assert [turn.error for turn in episode.turns] == [None] * 12
    assert mock.requests[0] == mock.requests[1] == mock.requests[2] != mock.requests[3]


@pytest.mark.parametrize("is_date", [False, True])
def test_a_retry_waits_as_long_as_the_server_asks(heist, is_date):
    times = []

    def answer(_):
        times.append(time.time())
        when = formatdate(int(times[0]) + 2, usegmt=True) if is_date else "1"
        return "noop" if times[1:] else refusal(429, "Slow down.", Retry_After=when)

    with mock_model(answer) as mock:
        play(heist, mock.spec())
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("reply", "tries", "reason"),
    [
        (refusal(429, "Slow down."), 3, "HTTP 429: Slow down"),
        (refusal(429, "Tomorrow.", Retry_After=86_400), 1, "HTTP 429: Tomorrow"),
        (refusal(500, "Oops."), 3, "HTTP 500: Oops"),
        (refusal(400, "Filtered."), 1, "HTTP 400: Filtered"),
        (Raw(body="<html>Sign in</html>"), 1, "no completion"),
        (Raw(body=b'{"choices": [{"message": {"content": "n\xf6op"}}]}'), 3, "not UTF-8"),
        (Raw(400, b"Ung\xfcltig"), 1, r"Ung\\xfcltig"),
        (Raw(body={"choices": []}), 1, "no completion"),
        (completion("noo", "abort"), 3, "finish_reason abort"),
        (completion(None, "insufficient_system_resource"), 3, "insufficient_system_resource"),
        (completion("noop", "unheard_of"), 1, "finish_reason unheard_of"),
        (Raw(body={"error": {"code": "overloaded"}}), 3, r"HTTP 200 \(overloaded\)"),
        (completion("noop" + " " * 2**23), 3, "over 8 MB"),
    ],
)
@pytest.mark.parametrize("guard", ["", "guarded:"])
def test_a_lasting_fault_loses_the_episode(heist, reply, tries, reason, guard, tmp_path):
    record = tmp_path / "lost.jsonl"
    with mock_model(at_first("noop", *[reply] * 9)) as mock:
        with pytest.raises(AgentError, match=f"episode is lost.*{reason}"):
            play(heist, guard + mock.spec("retries=2"), record=record)
        assert len(mock.requests) == 1 + tries
    episode = replay(record).episode
    assert (len(episode.turns), episode.outcome) == (1, None)


def test_a_hang_times_out(heist):
    release = threading.Event()
    with mock_model(lambda _: str(release.wait())) as mock:
        with pytest.raises(AgentError, match="no reply came within 1 seconds"):
            play(heist, mock.spec("timeout=1,retries=1"))
        release.set()
    assert len(mock.requests) == 2


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion(""), "is empty"),
        (completion(None), "is empty"),
        (completion(None, reasoning_content="noop"), "thinking but no move"),
        (completion("trade intel 2", "length"), "cut off"),
        (completion("<think>noop", "length"), "cut off"),
    ],
)
def test_an_empty_or_cut_off_reply_is_an_illegal_move(heist, reply, reason, tmp_path):
    with mock_model(at_first(reply)) as mock:
        first, second, *_ = play(heist, mock.spec(), record=tmp_path / "e.jsonl").turns
    assert reason in first.error
    assert (first.action, second.move) == (None, "noop")
    assert replay(tmp_path / "e.jsonl").verified


def test_sampling_settings_reach_the_server_with_seeds_that_follow_the_episodes(heist):
    with mock_model("noop") as mock:
        spec = mock.spec("temperature=0.7, Top-P = .9,max_tokens=50,think=false,")
        for seed in (1, 1, 2):
            play(heist, spec, seed=seed)
        play(heist, mock.spec("temperature=server"))
    first, again, other, plain = mock.requests[::12]
    assert (first["temperature"], first["top_p"], first["max_tokens"]) == (0.7, 0.9, 50)
    assert first["chat_template_kwargs"] == {"enable_thinking": False}
    assert first["seed"] == again["seed"] != other["seed"]
    assert "temperature" not in plain


def test_a_server_that_wants_the_newer_name_for_max_tokens_gets_it(heist):
    def trial(body):
        return refusal(400, "Use 'max_completion_tokens'.") if "max_tokens" in body else "OK"

    with mock_model("noop", trial=trial) as mock:
        play(heist, mock.spec())
    assert mock.requests[0]["max_completion_tokens"] == 32_768


def test_the_key_is_sent_and_never_kept_or_shown(heist, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", f" {KEY}\n")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-another-server")
    with mock_model(f"My key is {KEY}", key=KEY) as mock:
        play(heist, mock.spec("key_env=MY_KEY"), record=tmp_path / "e.jsonl")
        with pytest.raises(UsageError, match=r"wants a key\. Put it in LONGGAME_API_KEY"):
            make_agent(mock.spec(), heist)
        assert mock.headers[-1]["Authorization"] is None
        monkeypatch.setenv("LONGGAME_API_KEY", "sk-a-wrong-secret")
        with pytest.raises(UsageError, match="refused the key in LONGGAME_API_KEY") as refused:
            make_agent(mock.spec(), heist)
    assert "wrong-secret" not in str(refused.value)
    assert "My key is [key]" in (tmp_path / "e.jsonl").read_text()
    assert KEY not in (tmp_path / "e.jsonl").read_text()


def test_a_wrong_url_or_name_fails_before_any_play_and_says_which(heist):
    with mock_model() as mock, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        faults = {
            f"llm:mock@http://127.0.0.1:{closed.getsockname()[1]}": "No model server answers at",
            mock.spec().replace("/v1", "/api"): "not that of an OpenAI-compatible server",
            mock.spec(name="mokc"): "Unknown model 'mokc'. Did you mean 'mock'",
        }
        for spec, reason in faults.items():
            with pytest.raises(UsageError, match=reason):
                make_agent(spec, heist)
        for ending in ("", "/", "/v1/", "/v1/chat/completions"):
            make_agent(mock.spec().replace("/v1", ending), heist)
    assert mock.requests == []


def test_a_server_that_answers_to_any_name_cannot_lend_its_model_another(heist):
    with mock_model(
        names=["tiny:latest"], trial=lambda _: completion("", model="tiny:latest")
    ) as m:
        make_agent(m.spec(name="tiny"), heist)
        with pytest.raises(UsageError, match="Choose from: tiny:latest"):
            make_agent(m.spec(name="tin"), heist)


def test_a_setting_that_only_a_real_turn_shows_to_be_wrong_stops_the_first(heist):
    with (
        mock_model(refusal(400, "max_tokens is too large.")) as mock,
        pytest.raises(AgentError, match=r"refused the model's name or settings.*too large"),
    ):
        play(heist, mock.spec("max_tokens=32000"))


def test_a_server_that_ignores_schemas_is_refused_one(heist):
    with mock_model(trial=lambda _: "OK") as mock, pytest.raises(UsageError, match="ignores"):
        make_agent(mock.spec("schema=true"), heist)


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ("llm", "llm:MODEL@URL"),
        ("llm:m@localhost:8000", "llm:MODEL@URL"),
        ("llm:m@http://127.0.0.1:port", "llm:MODEL@URL"),
        (f"llm:m@http://me:{KEY}@127.0.0.1/v1", "cannot hold a password"),
        (f"llm:m@http://127.0.0.1/v1?key={KEY}", "cannot hold a password"),
        (f"llm:m@http://127.0.0.1,api_key={KEY}", "LONGGAME_API_KEY"),
        (f"llm:m@http://127.0.0.1,key_env={KEY}", "key_env"),
        ("llm:m@http://127.0.0.1,key_env=NOT_SET_HERE", "is not set"),
        ("llm:m@http://127.0.0.1,temprature=1", "Did you mean 'temperature'"),
        ("llm:m@http://127.0.0.1,temperature=nan", "temperature"),
        ("llm:m@http://127.0.0.1,style=full,style=compact", "given twice"),
        (f"llm:m@http://127.0.0.1/v1,{KEY}", "KEY=VALUE"),
        ("hf:", "Name a model"),
        ("hf:m,schema=true", "Unknown model setting"),
    ],
)
def test_a_bad_spec_is_explained_without_showing_a_key(heist, spec, reason):
    with pytest.raises(UsageError, match=reason) as refused:
        make_agent(spec, heist)
    assert KEY not in str(refused.value)


def test_a_replay_shows_each_turns_prompt_reply_action_latency_and_override(tmp_path):
    with mock_model("<think>\x1b[2J\n1. crew: win</think>\nMove: noop") as mock:
        longgame("play", "heist", "--agent", f"guarded:{mock.spec()}", "--record", tmp_path / "e")
    shown = longgame("replay", tmp_path / "e")
    assert shown.returncode == 0
    for part in (
        "| You run a crew",
        "> <think>\\x1b[2J\n> 1. crew: win</think>\n> Move: noop\n1. crew: scout",
        " ms, 100 tokens read, 7 written",
        '"action_type": "scout_sector"',
        "in place of 'noop': Doing nothing wastes a turn.",
    ):
        assert part in shown.stdout
