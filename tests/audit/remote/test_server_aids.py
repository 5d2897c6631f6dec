"""What a user may add: headers, reset arguments, examples, a reference, a success test, a model."""

import httpx
import pytest

from longgame.audit.remote import audit_server, ids
from longgame.audit.report import write_report
from longgame.core import UsageError


def walk(seen):
    (x, y), (goal_x, goal_y) = seen["position"], seen["goal"]
    if x != goal_x:
        return {"direction": "right" if x < goal_x else "left"}
    return "down" if y < goal_y else "up"


def arrived(seen):
    return seen["position"] == seen["goal"]


def test_a_header_is_sent_and_never_written_even_when_it_is_echoed(examine, tmp_path):
    assert examine("Guarded").having("error") == {ids.STARTUP}
    found = examine("Guarded", 600, headers={"Authorization": "Bearer s3cret-t0ken"})
    write_report(found.audit, tmp_path)
    written = "".join(path.read_text() for path in tmp_path.rglob("*.*"))
    assert "Hello, [hidden]" in written
    assert "s3cret" not in written + str(found.audit.to_json())


def test_reset_arguments_reach_the_environment(examine):
    assert "Choose a level" in examine("NeedsLevel")[ids.STARTUP].evidence[0]
    assert examine("NeedsLevel", 200, reset={"level": 2}).audit.passed


def test_a_server_that_accepts_nothing_passes_nothing_until_it_is_given_an_example(examine):
    found = examine("RefusesAll", 300)
    assert found.having("error") == {ids.STARTUP}
    assert not found.having("pass")
    assert examine("RefusesAll", 300, examples=["FINAL::7"]).audit.passed


def test_a_model_explores_free_text_with_a_key_from_the_environment(examine, zoo_url, monkeypatch):
    monkeypatch.setenv("LONGGAME_API_KEY", "k3y-of-mine")
    found = examine("RefusesAll", 400, model=f"llm:adder@{zoo_url}/v1")
    assert found[ids.REACHABILITY].measured["highest_return"] == 1
    keys = httpx.get(f"{zoo_url}/seen", trust_env=False).json()["completions"]
    assert set(keys) == {"Bearer k3y-of-mine"}
    assert "k3y" not in str(found.audit.to_json())


def test_a_success_test_shows_that_failure_pays(examine):
    assert examine("WalkingPaysMore", reference=walk, success=arrived)[ids.GAP].status == "fail"
    assert examine("Grid", reference=walk, success=arrived)[ids.GAP].status == "pass"


@pytest.mark.parametrize("aid", ["reference", "success", "model"])
def test_a_broken_aid_is_reported_and_the_audit_goes_on(examine, zoo_url, aid):
    given = f"llm:none@{zoo_url}/nowhere" if aid == "model" else lambda seen: seen["missing"]
    found = examine("Grid", 300, **{aid: given})
    assert found.having("error", "fail") == {ids.AIDS}
    assert found[ids.WELL_FORMED].status == "pass"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"target": "ftp://127.0.0.1"}, "must be a URL"),
        ({"target": "http://127.0.0.1:99999"}, "must be a URL"),
        ({"target": "http://me:s3cret@127.0.0.1"}, "cannot hold a password"),
        ({"target": "py:module"}, "py:MODULE:CLASS"),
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
def test_a_bad_argument_is_refused_by_its_cause(zoo_url, settings, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        audit_server(**{"target": f"{zoo_url}/Grid"} | settings)
    assert "s3cret" not in str(refusal.value)
