import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import longgame
from longgame.agents.language.replies import move_in
from longgame.core import IllegalMoveError
from longgame.evaluate import play
from longgame.games import game_names

WRAPPINGS = [
    "{}",
    "  {} \r\n",
    "Is it time?\r\nYes.\r\n{}",
    "<think>\nMove: pass\n```\nwalk\n```\n</think>\n\n{}",
    "the template opened this\n</think>{}",
    "I have thought.\nMove: {}",
    "Move: pass\nOn second thoughts:\n**Move:** `{}`\nThat should do.",
    "### Final move:\n\n{}\n",
    "- **MOVE**: {}",
    "[THINK]\nMove: pass\n[/THINK]Next move: {}",
    "<thinking>\nMove: pass\n</thinking>\nMove 3: {}",
    "```\n{}\n```",
    "```{}```",
    "Like this:\n```text\n{}\n```\nGood luck!",
    "```\npass\n```\nor rather\n```json\r\n{}\r\n```",
    "Move:\n```\n{}\n```",
    "```\nMove: {}\n```",
    "**{}**",
]


@pytest.mark.parametrize("name", game_names())
def test_every_move_is_read_back_from_every_usual_wrapping(name):
    game = longgame.make(name)
    for turn in play(game, seed=3).turns[:20]:
        action = game.read(turn.action)
        forms = turn.move, json.dumps(turn.action), json.dumps({"why": "So.", "move": turn.move})
        for wrapping in WRAPPINGS:
            for form in forms:
                assert game.read(move_in(wrapping.format(form), game)) == action, wrapping
        for wrapping in ("{}", "Here:\n{}", "```json\n{}\n```", "Move: {}"):
            spread = json.dumps({"move": turn.action}, indent=2)
            assert game.read(move_in(wrapping.format(spread), game)) == action, wrapping


@pytest.mark.parametrize(
    "reply",
    [
        "",
        " \n",
        "<think>noop",
        "<think>noop</think>",
        "I think that I will noop now.",
        "noop\nThat is my choice.",
        "```\nnoop\nscout docklands\n```",
        "Move:",
        '{"move": null}',
        '{"move": ["noop"]}',
        '{"action_type": "noop"',
        "{" * 5000,
    ],
)
def test_no_move_is_guessed(heist, reply):
    with pytest.raises(IllegalMoveError):
        heist.read(move_in(reply, heist))


PIECES = ["```", "\n", "{", "}", "Move:", "<think>", "</think>", '"move"', ":", "1", "noop", "*"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_reply_is_played_or_explained(heist, reply):
    step = heist.step(heist.start("level_1", 0), "crew", move_in(reply, heist))
    assert step.error or "noop" in reply
