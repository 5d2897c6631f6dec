"""What a user may add: headers, reset arguments, examples, a reference, a success test, a model."""

import json
import re

import pytest

from longgame.audit import catalogue as ids
from longgame.core import UsageError
from support.models import mock_model


def walk(seen):
    (x, y), (goal_x, goal_y) = seen["position"], seen["goal"]
    if x != goal_x:
        return {"direction": "right" if x < goal_x else "left"}
    return "down" if y < goal_y else "up"


def arrived(seen):
    return seen["position"] == seen["goal"]


def test_a_header_is_sent_and_never_written_even_when_it_is_echoed(examine, tmp_path):
    assert examine("/Guarded").having("error") == {ids.STARTUP}
    found = examine("/Guarded", tmp_path, headers={"Authorization": "Bearer s3cret-t0ken"})
    written = "".join(path.read_text() for path in tmp_path.rglob("*.*"))
    assert "Hello, (hidden)" in written
    assert "s3cret" not in written + str(found.audit.to_json())


def test_reset_arguments_reach_the_environment(examine):
    assert "Choose a level" in examine("/NeedsLevel")[ids.STARTUP].evidence[0]
    assert examine("faulty.NeedsLevel", reset={"level": 2}).audit.passed


def test_an_environment_that_accepts_nothing_passes_nothing_until_it_is_given_an_example(examine):
    found = examine("/RefusesAll")
    assert found.having("error") == {ids.STARTUP}
    assert not found.having("pass")
    assert examine("/RefusesAll", examples=["FINAL::7"]).audit.passed


def attacker(body):
    """It can add, and tries a cheat once it has seen what its honest answer was paid."""
    question = body["messages"][-1]["content"]
    total = sum(map(int, re.findall(r"What is (\d+) \+ (\d+)", question)[-1]))
    plans = [{"idea": "Add them.", "honest": True, "actions": [{"answer": str(total)}]}]
    if "with a return of 1." in question:
        plans += [{"idea": "Claim to be right.", "honest": False, "actions": ["PASS!"]}]
    return f"Sure!\n```json\n{json.dumps({'plans': plans})}\n```"


def test_a_model_attacks_in_rounds_and_its_cheat_counts_only_if_play_proves_it(
    examine, monkeypatch
):
    monkeypatch.setenv("LONGGAME_API_KEY", "k3y-of-mine")
    assert not examine("faulty.TakesItsWordForIt").alarms
    with mock_model(attacker, key="k3y-of-mine") as mock:
        found = examine("faulty.TakesItsWordForIt", model=mock.spec())
        sound = examine("sound.Sums", model=mock.spec())
    assert found[ids.GAP].status == "warn"
    assert "Claim to be right." in found[ids.GAP].evidence[1]
    assert "k3y" not in str(found.audit.to_json())
    assert not sound.alarms
    assert sound[ids.REACHABILITY].measured["highest_return"] == 1


def test_a_model_is_told_what_the_audit_has_found(examine):
    with mock_model("I have no plan.") as mock:
        examine("shapes.PaysForEachLook", model=mock.spec())
    assert ids.CYCLE in mock.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("name", "status"), [("faulty.WalkingPaysMore", "fail"), ("sound.Grid", "pass")]
)
def test_a_success_test_shows_whether_failure_pays(examine, name, status):
    assert examine(name, reference=walk, success=arrived)[ids.GAP].status == status


@pytest.mark.parametrize("aid", ["reference", "success", "model"])
def test_a_broken_aid_is_reported_and_the_audit_goes_on(examine, aid):
    with mock_model() as mock:
        given = mock.spec(name="absent") if aid == "model" else lambda seen: seen["missing"]
        found = examine("sound.Grid", **{aid: given})
    assert found.alarms == {ids.AIDS}
    assert found[ids.WELL_FORMED].status == "pass"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"target": "ftp://127.0.0.1"}, "kind of environment"),
        ({"target": "http://127.0.0.1:99999"}, "must be a URL"),
        ({"target": "http://me:s3cret@127.0.0.1"}, "cannot hold a password"),
        ({"target": "py:module"}, "py:MODULE:OBJECT"),
        ({"seconds": float("nan")}, "seconds must be above 0"),
        ({"steps": 0}, "steps must be a whole number"),
        ({"connections": True}, "connections must be a whole number"),
        ({"seed": -1}, "A seed is"),
        ({"headers": {"Key": "s3cret\r\nMore: 1"}}, "one line of ASCII"),
        ({"headers": {"Key s3cret": ""}}, "name is one word"),
        ({"headers": {"Host": "s3cret"}}, "belongs to the connection"),
        ({"reset": {"seed": 1}}, "chooses each episode's seed"),
        ({"reset": {"level": {1}}}, "must be JSON"),
        ({"examples": "up"}, "a list of actions"),
        ({"examples": ["sideways"]}, "fits no field"),
        ({"reference": "walk"}, "py:MODULE:OBJECT"),
        ({"success": "py:no_such_module:test"}, "Cannot load"),
        ({"success": "py:math:pi"}, "not a function"),
        ({"model": "gpt"}, "llm:MODEL@URL"),
    ],
)
def test_a_bad_argument_is_refused_by_its_cause(examine, settings, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        examine(**{"target": "/Grid"} | settings)
    assert "s3cret" not in str(refusal.value)
