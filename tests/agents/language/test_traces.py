import pytest

from longgame.agents import make_agent
from longgame.agents.language.completions import Usage
from longgame.agents.language.prices import cost_of, listed_context
from longgame.agents.language.settings import ServedSettings
from longgame.core import Decision, UsageError
from longgame.evaluate import play
from longgame.match import Match, play_matches
from support.models import completion, mock_model, refusal

COUNTS = {"prompt_tokens": 1000, "completion_tokens": 300}
USAGES = {
    "OpenAI": COUNTS
    | {
        "completion_tokens_details": {"reasoning_tokens": 200},
        "prompt_tokens_details": {"cached_tokens": 400},
    },
    "DeepSeek": COUNTS
    | {"completion_tokens_details": {"reasoning_tokens": 200}, "prompt_cache_hit_tokens": 400},
    "Gemini": COUNTS
    | {
        "completion_tokens": 100,
        "total_tokens": 1300,
        "completion_tokens_details": None,
        "prompt_tokens_details": {"cached_tokens": 400},
    },
}


@pytest.mark.parametrize("provider", USAGES)
def test_a_trace_has_the_tokens_the_cost_and_the_name(heist, provider):
    reply = completion("noop", model="mock-2")
    reply.body["usage"] = USAGES[provider]
    with mock_model(reply) as mock:
        spec = mock.spec("input_price=2,output_price=10,cached_price=0.5")
        trace = play(heist, spec).turns[0].trace
        assert play(heist, mock.spec()).turns[0].trace.cost is None
    assert (trace.completion_tokens, trace.reasoning_tokens, trace.cached_tokens) == (300, 200, 400)
    assert trace.cost == pytest.approx((600 * 2 + 400 * 0.5 + 300 * 10) / 1e6)
    assert (trace.model, trace.finish, trace.is_fresh_start) == ("mock-2", None, True)


def test_a_hosted_models_price_and_context_are_known_by_its_address():
    usage, settings, url = Usage(**COUNTS), ServedSettings(), "https://api.openai.com/v1"
    assert cost_of(usage, ["gpt-4o-mini"], url, settings) == pytest.approx(0.00033)
    assert cost_of(Usage(**COUNTS, cost=0.5), ["gpt-4o-mini"], url, settings) == 0.5
    assert cost_of(usage, ["gpt-4o-mini"], "http://127.0.0.1/v1", settings) is None
    assert listed_context(["my-deployment", "gpt-4o-mini"], url) == 128_000


def test_half_a_price_is_refused(heist):
    with pytest.raises(UsageError, match="both input_price and output_price"):
        make_agent("llm:m@http://127.0.0.1,input_price=1", heist)


@pytest.mark.parametrize(
    ("reply", "finish", "raw"),
    [
        (completion("noop", "length"), "cut_off", "noop"),
        (completion(None, refusal="I will not rob."), "refused", "I will not rob."),
        (completion("noop", "refusal"), "refused", "noop"),
    ],
)
def test_a_cut_off_or_a_refusal_is_the_models_and_is_recorded(heist, reply, finish, raw):
    with mock_model(reply) as mock:
        turn = play(heist, mock.spec()).turns[0]
    assert (turn.trace.finish, turn.trace.raw, turn.action) == (finish, raw, None)


def test_a_ladder_can_learn_who_answered_and_who_chose_the_budget(heist):
    with mock_model(trial=lambda _: completion("OK", model="mock-2")) as mock:
        usual = make_agent(f"guarded:{mock.spec()}", heist).costly
        chosen = make_agent(mock.spec("max_tokens=99"), heist).costly
    assert (usual.served_as, usual.has_default_budget) == ("mock-2", True)
    assert not chosen.has_default_budget


def varied(body):
    if len(body["messages"]) > 7:
        return refusal(400, "This model's maximum context length is 2048 tokens.")
    replies = ["<think>Hm.</think>noop", "scout docklands", completion("x" * 300, "length"), "<b>"]
    return replies[body["seed"] % len(replies)]


@pytest.mark.parametrize("guard", ["", "guarded:"])
def test_a_restored_player_makes_the_calls_that_it_would_have_made(heist, guard):
    with mock_model(varied) as mock:
        spec = guard + mock.spec("temperature=1")
        turns, calls = play(heist, spec, task="level_1", seed=3).turns, list(mock.requests)
        for done in (1, 4, 5, len(turns) - 1):
            mock.requests.clear()
            agent, match = make_agent(spec, heist), Match(heist, "level_1", 3)
            agent.begin(match.sittings["crew"])
            match.seated.add("crew")
            for turn in turns[:done]:
                agent.restore(match.request("crew"), turn)
                match.play("crew", Decision(turn.move))
                match.errors["crew"] = turn.error
            play_matches([match], {"crew": agent})
            assert len(turns) - done <= len(mock.requests) <= len(calls) - done
            assert mock.requests == calls[-len(mock.requests) :]
