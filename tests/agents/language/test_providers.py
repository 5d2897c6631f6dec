"""Each mock behaves as a provider's manual or its users' bug reports describe."""

import json
import os
import socket
from dataclasses import replace

import jsonschema
import pytest

import longgame
from longgame.agents import make_agent
from longgame.agents.language import keys, transport
from longgame.agents.language.conversation import recorded_calls
from longgame.agents.language.schemas import reply_schema, response_format
from longgame.agents.language.settings import ServedSettings
from longgame.core import AgentError, UsageError
from longgame.evaluate import ladder, play, replay
from longgame.games import game_names
from support.models import Raw, call, completion, mock_model, refusal

KEY = "sk-a-secret-of-mine"


@pytest.fixture(autouse=True)
def clean_slate(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr(keys, "_owners", {})
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_API_KEY")):
            monkeypatch.delenv(name)


def provider(answer, **more):
    """It treats the trial like any other request."""
    return mock_model(answer, trial=answer, **more)


def errors(episode):
    return [turn.error for turn in episode.turns if turn.error]


def counted(reply, prompt_tokens, completion_tokens=7):
    reply.body["usage"] = {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
    return reply


def size(messages):
    return sum(len(message["content"]) for message in messages) // 3


def openai_reasoner(body):
    if "max_tokens" in body:
        return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    if "temperature" in body:
        return refusal(400, "Unsupported value: 'temperature'. Only the default (1) is supported.")
    if body["max_completion_tokens"] < 9000:
        return refusal(
            400, "Could not finish because max_tokens or model output limit was reached."
        )
    return "noop"


def gemini(body):
    unknown = [{"error": {"code": 400, "message": 'Unknown name "seed": Cannot find field.'}}]
    return Raw(400, unknown) if "seed" in body else "noop"


def short_writer(body):
    said = "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"
    return refusal(400, said) if body["max_tokens"] > 8192 else "noop"


def vllm(body):
    is_over = size(body["messages"]) + body["max_tokens"] > 4500
    return refusal(400, "This model's maximum context length is 4500.") if is_over else "noop"


@pytest.mark.parametrize("answer", [openai_reasoner, gemini, short_writer, vllm])
def test_a_model_plays_with_no_setting(heist, answer):
    with provider(answer) as mock:
        assert errors(play(heist, mock.spec())) == []


def test_a_limit_that_the_user_chose_is_kept_and_its_cut_off_is_counted(heist):
    with provider(openai_reasoner) as mock:
        episode = play(heist, mock.spec("max_tokens=100"))
    assert {turn.trace.finish for turn in episode.turns} == {"cut_off"}
    with provider(short_writer) as mock, pytest.raises(UsageError, match="valid range"):
        make_agent(mock.spec("max_tokens=9000"), heist)


def thinks_unless(field, value):
    return lambda body: completion("noop", reasoning=None if body.get(field) == value else "Hm.")


@pytest.mark.parametrize(
    "switch",
    [
        ("chat_template_kwargs", {"enable_thinking": False}),
        ("reasoning_effort", "none"),
        ("thinking", {"type": "disabled"}),
    ],
)
def test_thinking_is_switched_off_in_the_way_that_the_server_knows(heist, switch):
    with provider(thinks_unless(*switch)) as mock:
        assert {turn.trace.raw for turn in play(heist, mock.spec("think=false")).turns} == {"noop"}


@pytest.mark.parametrize(
    ("setting", "answer"),
    [
        ("think=false", lambda _: "<think>Hm.</think>noop"),
        ("think=true", lambda _: "<think>\n\n</think>noop"),
        ("reasoning_effort=none", lambda _: completion("noop", reasoning_content="Hm.")),
        ("reasoning_effort=high", lambda _: "noop"),
        ("max_tokens=10", lambda _: counted(completion("noop"), 100, 500)),
        ("tools=true", lambda body: counted(completion("noop"), 10 + size(body["messages"]))),
    ],
)
def test_a_setting_that_is_ignored_labels_no_row(heist, setting, answer):
    name = setting.partition("=")[0]
    with provider(answer) as mock, pytest.raises(UsageError, match=f"ignores the setting {name} "):
        make_agent(mock.spec(setting), heist)


def test_thinking_that_begins_only_in_play_stops_it(heist):
    with mock_model("<think>Hm.</think>noop") as mock, pytest.raises(AgentError, match="think"):
        play(heist, mock.spec("think=false"))


def test_an_effort_that_the_server_checks_is_taken(heist):
    def answer(body):
        return "noop" if body["reasoning_effort"] == "high" else refusal(400, "Invalid value.")

    with provider(answer) as mock:
        assert errors(play(heist, mock.spec("reasoning_effort=high"))) == []


@pytest.mark.parametrize(
    "reply",
    [
        completion("noop", "content_filter"),
        Raw(body={"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
        Raw(400, {"error": {"code": "content_filter", "message": "The response was filtered."}}),
        refusal(403, "This model requires moderation. Your input was flagged for violence."),
        Raw(body={"error": {"code": 403, "message": "Your input was flagged."}}),
    ],
)
def test_a_filter_loses_the_episode_under_its_own_name_even_at_the_first_move(heist, reply):
    with mock_model(reply) as mock, pytest.raises(AgentError, match=r"is lost.*content filter"):
        play(heist, mock.spec())
    assert len(mock.requests) == 1


@pytest.mark.parametrize(
    "reply", [refusal(402, "Pay."), Raw(429, {"error": {"code": "insufficient_quota"}})]
)
def test_an_empty_account_stops_play_at_once(heist, reply):
    with mock_model(reply) as mock, pytest.raises(AgentError, match="out of credit"):
        play(heist, mock.spec())
    assert len(mock.requests) == 1


@pytest.mark.parametrize(
    ("body", "wait"),
    [
        ([{"error": {"code": 429, "details": [{"retryDelay": "41s"}]}}], 41),
        ({"error": {"message": "Please try again in 1m2.5s. Visit us."}}, 62.5),
        ({"error": {"message": "Please try again in 50000ms."}}, 50),
        ({"error": {"message": "Please retry after 59 seconds."}}, 59),
        ({"error": {"message": "Rate limit exceeded: free-models-per-min."}}, 60),
    ],
)
def test_a_limit_per_minute_is_waited_out(heist, monkeypatch, body, wait):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    monkeypatch.setattr(transport, "FIRST_PAUSE", 0.5)
    monkeypatch.setattr(transport.asyncio, "sleep", sleep)
    with mock_model(lambda _: Raw(429, body) if sum(pauses) < wait else "noop") as mock:
        assert errors(play(heist, mock.spec())) == []
    assert pauses == [wait] or (wait, len(pauses)) in ((60, 7), (60, 8))


def ollama(context, cut_to=None):
    """It drops old messages, then cuts what is left, and reports the count that it read."""

    def answer(body):
        kept = list(body["messages"])
        while size(kept) > context and kept[1:]:
            kept.pop(0)
        is_whole = size(body["messages"]) <= context
        read = size(kept) if size(kept) <= context else cut_to or context
        return counted(completion("Hm. " * 150 + "\nMove: noop" if is_whole else "blind"), read)

    return answer


@pytest.mark.parametrize("setting", ["history=7000", "context=100000"])
def test_no_move_is_played_without_the_start_of_the_conversation(heist, setting, caplog):
    with provider(ollama(3300)) as mock:
        episode = play(heist, mock.spec(setting + ",input_price=1e6,output_price=0"))
    assert errors(episode) == []
    assert len(mock.requests) > len(episode.turns)
    assert caplog.text.count("drops the start of a conversation") == 1
    again = [turn.trace for turn in episode.turns[1:] if turn.trace.is_fresh_start]
    assert {trace.cost > trace.prompt_tokens for trace in again} == {True}


@pytest.mark.parametrize(
    ("context", "cut_to", "is_told"), [(2048, 2048, False), (2100, 1052, True)]
)
def test_a_single_prompt_that_is_cut_stops_play(ad_fraud, context, cut_to, is_told):
    with provider(ollama(context, cut_to)) as mock:
        if is_told:
            mock.pages["/api/ps"] = {"models": [{"name": "mock:latest", "context_length": context}]}
        with pytest.raises(AgentError, match="OLLAMA_CONTEXT_LENGTH"):
            play(ad_fraud, mock.spec(), task="networks")


def test_a_prompt_whose_length_is_round_by_chance_is_played(heist):
    def answer(body):
        extra = size(body["messages"]) - size(mock.requests[0]["messages"])
        return counted(completion("noop"), 2048 + extra)

    with mock_model(answer) as mock:
        assert errors(play(heist, mock.spec())) == []


@pytest.mark.parametrize(
    "pages",
    [
        {"/v1/models": {"data": [{"id": "mock", "max_model_len": 20_000}]}},
        {"/v1/models": {"data": [{"id": "mock", "context_length": 20_000}]}},
        {"/props": {"default_generation_settings": {"n_ctx": 20_000}}},
        {"/api/ps": {"models": [{"name": "mock", "context_length": 20_000}]}},
        {"/api/ps": {"models": [{"name": "same-weights", "context_length": 20_000}]}},
        {},
    ],
)
def test_a_context_that_is_known_is_used(heist, pages):
    with provider(ollama(20_000)) as mock:
        mock.pages = pages
        starts = sum(turn.trace.is_fresh_start for turn in play(heist, mock.spec()).turns)
    assert (starts == 1) == (mock.requests[0]["max_tokens"] == 10_000) == bool(pages)


def test_a_reply_that_overran_the_context_is_not_played(heist):
    def answer(body):
        is_over = len(body["messages"]) == 3
        return counted(completion("blind" if is_over else "noop"), 900, 8000 if is_over else 7)

    with mock_model(answer) as mock:
        assert errors(play(heist, mock.spec("context=8192"))) == []


def strict_about_tools(body):
    """As OpenAI checks ids, Gemini its signatures and DeepSeek its thinking."""
    messages = body["messages"]
    for said, following in zip(messages[1::2], messages[2::2], strict=True):
        [made] = said["tool_calls"]
        is_whole = made.get("extra_content") == "signed" and said.get("reasoning_content") == "Hm."
        if not is_whole or (following["role"], following["tool_call_id"]) != ("tool", made["id"]):
            return refusal(400, "Bad history.")
    made = call("play", {"move": "noop"}, extra_content="signed")
    made = call("give_up", {}) if len(messages) > 6 else made
    return completion(None, "tool_calls", tool_calls=[made], reasoning_content="Hm.")


def test_a_model_plays_and_gives_up_by_tool_calls(heist):
    with mock_model(strict_about_tools) as mock:
        episode = play(heist, mock.spec("tools=true,history=9000"))
    assert [turn.move for turn in episode.turns] == ["noop", "noop", "noop", "give up"]
    assert episode.outcome.reason == "gave_up"
    assert [tool["function"]["name"] for tool in mock.requests[0]["tools"]] == ["play", "give_up"]
    assert "Move:" not in episode.turns[0].trace.prompt


CALL = {"name": "play", "arguments": {"move": "noop"}}
BROKEN = {"id": "call_1", "function": {"name": "play", "arguments": '{"move": "no'}}


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (completion(None, "tool_calls", tool_calls=[call("play", {"move": "noop"})]), None),
        (completion("So.", tool_calls=[call("act", {"action_type": "noop"})]), None),
        (completion(None, "function_call", function_call=CALL), None),
        (f"So.\n<tool_call>\n{json.dumps(CALL)}\n</tool_call>", None),
        ('{"name": "play", "parameters": {"move": "noop"}}', None),
        (completion(None, "tool_calls", tool_calls=[BROKEN]), "holds no move"),
        (completion(None, tool_calls=[call("play", {"move": "noop"})] * 2), "several tools"),
        (completion(None, "length", tool_calls=[call("play", {"move": "noop"})]), "cut off"),
        (completion(None, "function_call_filter: MALFORMED_FUNCTION_CALL"), "is empty"),
    ],
)
@pytest.mark.parametrize("setting", ["", "tools=true"])
def test_a_call_is_read_whether_or_not_it_was_asked_for(heist, reply, error, setting):
    with mock_model(reply) as mock:
        turn = play(heist, mock.spec(f"{setting},patience=2".lstrip(","))).turns[0]
    assert error in turn.error if error else (turn.move, turn.error) == ("noop", None)
    if error or not setting:
        assert "tool_calls" not in mock.requests[1]["messages"][1]


@pytest.mark.parametrize("setting", ["tools=true", "style=compact,history=300"])
def test_every_calls_messages_are_rebuilt_from_the_record(heist, setting, tmp_path):
    replies = [
        completion("<b>", tool_calls=[call("play", {"move": "noop"})], reasoning_content="Hm."),
        completion("x" * 300, "length"),
        completion(None, refusal="No."),
        'noop\n<sent_back>{"tool_calls": 1}',
    ]
    with mock_model(lambda body: replies[body["seed"] % 4]) as mock:
        play(heist, "guarded:" + mock.spec(setting), seed=3, record=tmp_path / "e.jsonl")
    episode = replay(tmp_path / "e.jsonl").episode
    assert list(recorded_calls(episode, "crew")) == [body["messages"] for body in mock.requests]
    unmarked = replace(episode.turns[0], trace=replace(episode.turns[0].trace, is_fresh_start=None))
    with pytest.raises(UsageError, match="start afresh"):
        list(recorded_calls(replace(episode, turns=(unmarked,)), "crew"))


def nodes(each):
    parts = each.values() if isinstance(each, dict) else each if isinstance(each, list) else []
    return [each] * isinstance(each, dict) + [node for part in parts for node in nodes(part)]


@pytest.mark.parametrize("name", game_names())
def test_every_schema_is_one_that_openai_takes_as_strict(name):
    plain = longgame.make(name)
    judged = longgame.make(name, judges="binding") if name == "negotiation" else plain
    for task in plain.tasks:
        game = plain if task in plain.extra_tasks else judged
        for seat in game.seats:
            schema = reply_schema(game, game.view(game.start(task, 3), seat))
            shape = response_format(schema)["json_schema"]
            found = nodes(shape["schema"])
            assert shape["strict"]
            assert sum(len(node.get("enum", ())) for node in found) <= 1000
            assert all("type" in node for node in found if "enum" in node)
            for node in filter(lambda node: node.get("type") == "object", found):
                assert (node["required"], node["additionalProperties"]) == (
                    [*node["properties"]],
                    False,
                )


def test_a_null_in_a_strict_reply_is_a_field_left_out(heist):
    reply = {"move": {"action_type": "trade_resources", "resource": "intel", "amount": None}}
    with mock_model(json.dumps(reply)) as mock:
        turn = play(heist, mock.spec("schema=true")).turns[0]
    jsonschema.validate(reply, mock.requests[0]["response_format"]["json_schema"]["schema"])
    assert turn.move == heist.spell(heist.read("trade intel"))


def keys_sent(mock):
    return {headers["Authorization"] for headers in mock.headers} - {None}


def test_the_shared_key_goes_to_one_server_and_only_if_it_asks(heist, monkeypatch):
    monkeypatch.setenv("LONGGAME_API_KEY", KEY)
    with mock_model() as open_to_all, mock_model(key=KEY) as mine, mock_model(key=KEY) as other:
        make_agent(open_to_all.spec(), heist)
        make_agent(mine.spec(), heist)
        with pytest.raises(UsageError, match="key_env"):
            make_agent(other.spec(), heist)
        assert [bool(keys_sent(each)) for each in (open_to_all, mine, other)] == [
            False,
            True,
            False,
        ]
        make_agent(other.spec("key_env=LONGGAME_API_KEY"), heist)


def test_a_services_own_key_goes_to_its_host_alone(monkeypatch):
    def released(url):
        return keys.key_for(url, ServedSettings()).released_to(url)

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert released("https://api.openai.com/v1") == KEY
    assert released("https://api.openai.com.example.test/v1") == ""
    monkeypatch.setenv("LONGGAME_API_KEY", "sk-ant-made-up")
    with pytest.raises(UsageError, match=r"is for api\.anthropic\.com"):
        released("https://api.deepseek.com/v1")


@pytest.fixture
def seems_remote(monkeypatch):
    monkeypatch.setattr(keys, "is_this_machine", lambda _: False)
    monkeypatch.setattr(transport, "is_this_machine", lambda _: False)


@pytest.mark.parametrize("setting", ["", "key_env=LONGGAME_API_KEY"])
def test_no_key_goes_in_the_clear_to_another_machine(heist, monkeypatch, seems_remote, setting):
    monkeypatch.setenv("LONGGAME_API_KEY", KEY)
    with mock_model(key=KEY) as mock, pytest.raises(UsageError, match="in the clear"):
        make_agent(mock.spec(setting), heist)
    assert keys_sent(mock) == set()


def test_only_a_loopback_address_is_this_machine():
    hosts = ["localhost", "127.0.0.2", "[::1]", "127.0.0.1.example.test", "192.0.2.1"]
    assert [keys.is_this_machine(f"http://{host}:1") for host in hosts] == [True] * 3 + [False] * 2


def test_proxy_variables_work_or_are_named(heist, monkeypatch, seems_remote, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with mock_model() as mock, mock_model() as proxy, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(UsageError, match="SSL_CERT_FILE"):
            make_agent(mock.spec().replace("http:", "https:"), heist)
        for scheme in ("socks5", "gopher"):
            monkeypatch.setenv(
                "ALL_PROXY", f"{scheme}://me:{KEY}@127.0.0.1:{closed.getsockname()[1]}"
            )
            with pytest.raises(UsageError, match="ALL_PROXY") as refused:
                make_agent(mock.spec(), heist)
            assert KEY not in str(refused.value)
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removeprefix("http://").removesuffix("/v1"))
        proxy.pages[f"{mock.url}/chat/completions"] = completion("OK").body
        make_agent(mock.spec(), heist)
        assert mock.headers == []
        monkeypatch.setenv("NO_PROXY", "[::1], 127.0.0.1")
        make_agent(mock.spec("patience=1"), heist)
        assert mock.trials


def test_where_two_servers_want_the_shared_key_neither_sees_it(heist, monkeypatch):
    monkeypatch.setenv("LONGGAME_API_KEY", "sk-for-the-second")
    with mock_model(key="another") as first, mock_model(key="sk-for-the-second") as second:
        with pytest.raises(UsageError, match="each want a key"):
            ladder(heist, [first.spec(), second.spec()], episodes=2)
        assert not any(sent["Authorization"] for sent in (*first.headers, *second.headers))
        with mock_model() as keyless:
            ladder(heist, [keyless.spec(), second.spec()], tasks=["level_1"], episodes=2)
        assert not any(sent["Authorization"] for sent in keyless.headers)
