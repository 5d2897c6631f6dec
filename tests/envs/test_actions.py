"""An outside environment's actions, for any schema."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from longgame.core import IllegalMoveError, Stream
from longgame.core.errors import EnvError
from longgame.envs.actions import Action, Actions
from longgame.envs.observations import observed_in

leaves = st.sampled_from(
    [
        {"type": "integer", "minimum": -3, "maximum": 900},
        {"type": "integer", "maximum": -50},
        {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
        {"type": "boolean"},
        {"enum": ["a", "b", 3]},
        {"type": "string", "minLength": 4, "maxLength": 6},
        {"type": "string", "pattern": "^[a-z]{5}$"},
    ]
)


def record(fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


schemas = st.recursive(
    leaves,
    lambda inner: (
        st.builds(lambda item: {"type": "array", "items": item, "minItems": 2}, inner)
        | st.dictionaries(st.sampled_from(["x", "title", "move"]), inner, min_size=1).map(record)
    ),
    max_leaves=4,
)


@given(schemas, st.integers(0, 2**32))
def test_a_drawn_action_fits_its_schema_and_comes_back_from_its_spelling_and_its_json(schema, seed):
    actions = Actions(schema)
    action = actions.sample(Stream(seed, "test"), "some words to choose from")
    Draft202012Validator(schema).validate(action.value)
    assert actions.read(actions.spell(action)) == action == actions.read(action.value)


@pytest.mark.parametrize(
    ("schema", "move", "value"),
    [
        (None, '{"a": 1}', '{"a": 1}'),
        (record({"text": {"type": "string"}}), "42", {"text": "42"}),
        (record({"text": {"type": "string"}}), '{"text": "42"}', {"text": "42"}),
        (record({"column": {"type": "integer"}}), " 2 ", {"column": 2}),
        ({"type": "integer"}, {"action": 1}, 1),
        (
            record({"a": {"enum": ["x"]}, "b": {"type": "integer"}}),
            "{“a”: “x”, “b”: 1}",
            {"a": "x", "b": 1},
        ),
    ],
)
def test_a_move_is_read_as_meant(schema, move, value):
    assert Actions(schema).read(move) == Action(value)


@pytest.mark.parametrize(
    "move", ["two", "2.5", "true", "NaN", "[" * 5000, None, "x" * 100_001], ids=range(7)
)
def test_a_move_that_does_not_fit_is_illegal(move):
    with pytest.raises(IllegalMoveError):
        Actions({"type": "integer", "minimum": 0, "maximum": 3}).read(move)


def test_a_field_called_move_is_not_taken_for_the_whole_action():
    fields = {"move": "e4", "offer_draw": True}
    assert Actions(record(dict.fromkeys(fields, True))).unwrap(fields) == fields
    assert Actions(None).unwrap({"a": 1}) == json.dumps({"a": 1})


@pytest.mark.parametrize(
    "reply",
    [
        ("here", 2, True, False, {}),
        ("here", 2, True, {}),
        ["here", 2.0, 1],
        {"observation": "here", "reward": 2, "done": True, "info": {}},
        {"obs": "here", "reward": 2, "terminated": True, "truncated": False},
    ],
)
def test_the_usual_shapes_of_a_step_mean_the_same(reply):
    seen = observed_in(reply, is_step=True)
    assert (seen.view, seen.reward, seen.done, seen.truncated) == ("here", 2, True, False)


def test_a_step_with_no_reward_is_refused_and_a_reset_as_json_keeps_its_info_apart():
    with pytest.raises(EnvError, match="Return an observation, a reward"):
        observed_in({"obs": "here", "rewards": 1, "done": True}, is_step=True)
    assert observed_in(["here", {"answer": 3}], is_step=False).view == "here"
    nested = observed_in({"observation": {"at": 1}, "legal_actions": [0, 1]}, is_step=False)
    assert (nested.view, nested.moves) == ({"at": 1}, (0, 1))


def test_a_listed_number_is_sent_as_a_number_where_any_value_fits():
    actions = Actions(record({"action": {}}))
    assert actions.as_listed(actions.read("1"), [0, 1]) == Action({"action": 1})
