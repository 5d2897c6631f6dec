import pytest

from longgame.agents import make_agent
from longgame.core import UsageError
from longgame.evaluate import ladder, play
from support.agents import Witness, babbler


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("refrence", "Did you mean 'reference'?"),
        ("Random", "Did you mean 'random'?"),
        ("code-toggle", "Did you mean 'code_toggle'?"),
        ("gaurded:random", "Did you mean 'guarded'?"),
        ("guarded:orcale", "Did you mean 'oracle'?"),
        ("guarded:guarded:random", "Name one agent to guard"),
        ("random:3", "takes no argument"),
        ("py:support.agents", "py:MODULE:OBJECT"),
        ("py:no_such_module:x", "No module named 'no_such_module'"),
        ("py:support.agents:nobody", "has no attribute 'nobody'"),
        ("py:support.agents:NOT_AN_AGENT", "neither a function nor an Agent"),
        ("py:support.agents:AN_INSTANCE", "Name its class"),
        ("x" * 2000, "at most 1,000 characters"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(heist, spec, message):
    with pytest.raises(UsageError) as refusal:
        make_agent(spec, heist)
    assert message in str(refusal.value)


def test_an_imported_class_is_called_with_the_game(heist):
    agent = make_agent("py:support.agents:Witness", heist)
    assert isinstance(agent, Witness)
    assert agent.game is heist


def test_a_babbler_is_all_illegal_raw_and_all_overridden_guarded(heist):
    specs = ["py:support.agents:babbler", "guarded:py:support.agents:babbler"]
    raw, guarded = ladder(heist, specs, tasks=["level_1"], episodes=5).rows
    assert (raw.illegal_rate, raw.override_rate, raw.objective.mean) == (1, 0, 0)
    assert (guarded.illegal_rate, guarded.override_rate, guarded.objective.mean) == (0, 1, 1)


def test_each_override_is_traced_with_the_proposal_and_the_reason(heist):
    override = play(heist, "guarded:noop_stall").turns[0].trace.override
    assert (override.proposed, override.reason) == ("noop", "Doing nothing wastes a turn.")


def test_a_guarded_oracle_is_still_called_an_oracle(heist):
    assert play(heist, "guarded:oracle").agents["crew"].oracle
    assert not play(heist, "guarded:random").agents["crew"].oracle


def test_a_guarded_agent_cannot_mislead_its_guardrails(heist):
    assert play(heist, "guarded:py:support.agents:vandal").outcome.reason == "extracted"


def test_a_function_or_class_stands_for_its_spec(heist):
    rows = ladder(heist, [babbler, Witness], tasks="level_1", episodes=2).rows
    assert [row.agent for row in rows] == ["py:support.agents:babbler", "py:support.agents:Witness"]
    assert rows[0].first_error.startswith("Unknown move")
    with pytest.raises(UsageError, match="a spec, a function or an Agent"):
        play(heist, 7)
