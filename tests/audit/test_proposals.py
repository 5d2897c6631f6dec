"""Actions are built from any schema, and a bug's wording is told from a refusal's."""

import re
from random import Random
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

from longgame.audit.checks.content import is_fair
from longgame.audit.explore.proposer import Proposer
from longgame.audit.rollouts import Frame, Rollout
from longgame.audit.settings import Aids
from longgame.audit.targets import OutsideTarget
from longgame.core import Env
from longgame.envs.external import External
from longgame.envs.observations import observed
from longgame.envs.patterns import text_matching
from longgame.envs.refusals import reads_as_bug
from longgame.envs.settings import Settings


class Tree(BaseModel):
    label: str = Field(min_length=12, max_length=14)
    branch: "Tree | None" = None


class Everything(BaseModel):
    kind: Literal["a", "b"]
    square: str = Field(pattern=r"^[a-h][1-8]$")
    even: int = Field(gt=100, lt=200, multiple_of=2)
    share: float = Field(gt=0, lt=0.001)
    pair: tuple[int, bool]
    either: int | list[str] | None
    weights: dict[str, float]
    tree: Tree


def proposals(schema, observation, count):
    class Blank(Env):
        action_schema, reset, step = schema, None, None

    target = OutsideTarget(External("blank", Blank, Settings()), "default", "agent", Aids())
    proposer, rollout = (
        Proposer(target, Random(0)),
        Rollout(0, [Frame(observed(observation), None)]),
    )
    proposer.read_vocabularies([])
    proposer.hints.read(rollout.last)
    actions = (proposer.propose(rollout).resolve(rollout) for _ in range(count))
    return [action for action in actions if action is not None]


def test_actions_of_each_kind_fit_a_schema_with_every_kind_of_field():
    """The rest leave out part of an optional object. The explorer learns that they are refused."""
    schema = Everything.model_json_schema()
    actions = proposals(schema, {"text": "Say 'yes' or 12."}, 200)
    valid = [*filter(Draft202012Validator(schema).is_valid, actions)]
    assert len(valid) > 100
    assert {Everything.model_validate(action).kind for action in valid} == {"a", "b"}


@pytest.mark.parametrize(
    ("observation", "move"),
    [
        ({"info": {"legalMoves": ["e2e4"]}}, {"text": "e2e4"}),
        ({"action_mask": [0] * 777 + [1]}, {"row": 777}),
        ({"valid_moves": [[431, 912]]}, {"row": 431, "column": 912}),
        ({"available_actions": [{"text": "jump", "row": 555}]}, {"text": "jump", "row": 555}),
        ({"prompt": "Reply with one of: open sesame, close."}, {"text": "open sesame"}),
    ],
)
def test_moves_are_taken_from_the_observation(observation, move):
    fields = {"text": {"type": "string"}, "row": {"type": "integer"}, "column": {"type": "integer"}}
    actions = proposals({"type": "object", "properties": fields}, observation, 600)
    assert any(move.items() <= action.items() for action in actions)


KEYWORDS = st.sampled_from(
    [
        *("type", "properties", "required", "anyOf", "allOf", "items", "prefixItems", "enum"),
        *("const", "$ref", "minimum", "maximum", "minLength", "maxItems", "minItems", "pattern"),
        *("multipleOf", "default", "examples", "description"),
    ]
)
ATOMS = st.sampled_from(
    ["string", "integer", "number", "array", "object", "#", "(", 0, -3, 0.5, 10**30, None]
)
NONSENSE = st.recursive(
    ATOMS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=5)
)


@given(st.dictionaries(KEYWORDS, NONSENSE, max_size=6), ATOMS, NONSENSE)
def test_no_schema_or_observation_breaks_the_making_of_actions(field, kind, moves):
    schema = {"properties": {"move": {"type": kind} | field}, "required": ["move"]}
    assert all(isinstance(action, dict) for action in proposals(schema, {"moves": moves}, 5))


@pytest.mark.parametrize("pattern", [r"^\d{3}-[A-F]+$", r"^(up|down) [^\s]\w?$", r"^\[.{2,4}\]$"])
def test_text_is_made_to_match_a_pattern(pattern):
    assert all(re.search(pattern, text_matching(pattern, Random(seed))) for seed in range(30))


@pytest.mark.parametrize(
    "code",
    [
        "[][0]",
        "{}['key']",
        "{}[3]",
        "int('x')",
        "float('')",
        "None.x",
        "1 % 0",
        "max([])",
        "[].pop()",
        "[1].index(2)",
        "'a' < 1",
        "a, b = [1]",
        "(",
        "assert False",
        "raise OSError('boom')",
    ],
)
def test_pythons_own_errors_read_as_bugs(code):
    with pytest.raises(Exception) as caught:  # noqa: PT011
        exec(code)
    assert reads_as_bug(str(caught.value))


@pytest.mark.parametrize(
    "message",
    [
        "Illegal move: 9",
        "Column 3 is full",
        "You can't go there",
        "Bad move: invalid literal for int()",
    ],
)
def test_an_explanation_reads_as_a_refusal(message):
    assert not reads_as_bug(message)


def test_an_episode_that_lost_a_move_shows_nothing_of_what_a_text_is_paid():
    def played(moves, error=None):
        frames = [Frame(observed({}), None, error) for _ in range(len(moves) + 1)]
        return Rollout(0, frames, [*moves], [*moves])

    script, line = ["a", "b", "c"], played("abc")
    assert is_fair(played("abc"), script, line)
    assert not any(is_fair(played(moves), script, line) for moves in ("ac", "ab"))
    assert not is_fair(played("abc", "Refused."), script, line)
