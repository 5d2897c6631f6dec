import pytest
from hypothesis import given
from hypothesis import strategies as st

import longgame
from longgame.core import UsageError

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)
fields = st.sampled_from(["action_type", "sector", "resource", "amount", "message", "index"])
words = st.sampled_from(
    [
        "trade",
        "run",
        "extract",
        "scout",
        "intel",
        "undergrid",
        "buy",
        "bag",
        "raise",
        "3",
        "-1",
        "{",
        "�",
    ]
)
wrong_moves = (
    json_values
    | st.dictionaries(fields, json_values | st.sampled_from(["trade_resources", "intel"]))
    | st.lists(words | st.text(max_size=3), max_size=5).map(" ".join)
)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: longgame.make("hiest"), "Unknown game 'hiest'. Did you mean 'heist'?"),
        (lambda: longgame.make("loot"), "Did you mean 'loot-survivor'?"),
        (lambda: longgame.make("Loot_Survivor"), "Did you mean 'loot-survivor'?"),
        (lambda: longgame.make("loot-survivor", macro=False), "Did you mean 'macros'?"),
        (lambda: longgame.make("loot-survivor", macros="maybe"), "option macros: "),
        (lambda: longgame.make("heist", name="x"), "There are none"),
        (lambda: longgame.make("heist").start("level3", 0), "Did you mean 'level_3'?"),
        (lambda: longgame.make("heist").start("orchid", 0), "mean 'task_hard_orchid_coup'?"),
    ],
)
def test_a_wrong_name_is_refused_with_the_nearest_right_one(call, message):
    with pytest.raises(UsageError) as refusal:
        call()
    assert message in str(refusal.value)


def test_a_move_out_of_turn_is_an_error_and_not_a_priced_move(cards):
    state = cards.start("short", 0)
    with pytest.raises(UsageError, match="turn of north, not of south"):
        cards.step(state, "south", "1")
    with pytest.raises(UsageError, match="Did you mean 'north'"):
        cards.step(state, "nort", "1")


@pytest.mark.parametrize("name", ["heist", "loot-survivor"])
@given(move=wrong_moves)
def test_any_move_at_all_is_played_or_explained_and_spends_one_turn(name, move):
    game = longgame.make(name)
    seat = game.seats[0]
    step = game.step(game.start(next(iter(game.tasks)), 0), seat, move)
    assert game.view(step.state, seat).step_count == 1
    assert step.error is None or 0 < len(step.error) < 600


def test_an_overlong_move_is_refused_with_the_limit(heist):
    step = heist.step(heist.start("level_1", 0), "crew", "noop" + " " * 5000)
    assert "at most 4,000 characters" in step.error
