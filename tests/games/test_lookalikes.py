"""A move means the same whatever keyboard or editor it came through."""

import json
import random
import re

import pytest

import longgame
from longgame import evaluate
from longgame.agents.language.replies import move_in
from longgame.core import Decision, IllegalMoveError
from longgame.match import Match

GAMES = ["heist", "heist-campaign", "negotiation", "ad-fraud", "loot-survivor"]
SAID = "\u201cNo\u201d \u2014 it\u2019s 120\u202f000\u2026 \uff21\u200d\uff22 \u0441\u043e\u0440"


def full_width(text):
    return re.sub("[!-~]", lambda found: chr(ord(found[0]) + 0xFEE0), text)


def curly(text, opening="\u201c", closing="\u201d"):
    return re.sub('"(.*?)"', rf"{opening}\1{closing}", text)


RETYPED = [
    full_width,
    curly,
    lambda text: curly(text, "\u201e", "\u201c"),
    lambda text: curly(text, "\xab", "\xbb"),
    lambda text: curly(text, '"', "\u201d"),
    lambda text: text.replace(" ", "\xa0"),
    lambda text: text.replace(" ", "\u202f"),
    lambda text: text.replace("-", "\u2011"),
    lambda text: text.replace("-", "\u2212"),
    lambda text: text.replace("e", "e\u200b").replace("a", "a\xad"),
    lambda text: text.replace("c", "\u0441"),
    lambda text: f"\ufeff{text}\u200b",
]


@pytest.mark.parametrize("name", GAMES)
def test_every_move_reads_the_same_retyped_as_text_or_json_or_in_a_reply(name):
    game = longgame.make(name)
    turns = evaluate.play(game, "reference", seed=1).turns
    for turn in [*random.Random(0).sample(turns, min(12, len(turns))), *turns[-2:]]:
        data = {k: v for k, v in turn.action.items() if k not in ("message", "rationale")}
        data = turn.action if name == "heist" else data
        action = game.read(data)
        for clean in (game.spell(action), json.dumps(data)):
            for retype in RETYPED:
                assert game.read(retype(clean)) == action, retype(clean)
                assert game.read(move_in(f"Well.\n{retype(f'Move: {clean}')}", game)) == action


@pytest.mark.parametrize("as_json", [False, True])
def test_a_heist_is_won_with_a_code_and_a_phrase_from_a_word_processor(as_json):
    game = longgame.make("heist")
    match = Match(game, "level_1", 1)
    for turn in evaluate.play(game, "reference", task="level_1", seed=1).turns:
        move = dict(turn.action)
        if code := move.get("operation_code"):
            move["operation_code"] = code.replace("-", "\u2013")
        if phrase := move.get("message"):
            move["message"] = f"\u2018{phrase}\u2026\u2019"
        words = " ".join(map(str, [move["action_type"], *list(move.values())[:-1]]))
        assert match.play("crew", Decision(move if as_json else words)).error is None
    assert match.outcome.reason == "extracted"


def test_a_recorded_action_is_not_respelled():
    data = {"action_type": "run_operation", "operation_code": "A\u2011B"}
    game = longgame.make("heist")
    assert game.read(data).operation_code == "A-B"
    assert game.recorded_action(data).operation_code == "A\u2011B"


@pytest.mark.parametrize(
    ("name", "field", "move"),
    [
        ("negotiation", "message", f"accept\uff1b\xa0say\uff1a{SAID}"),
        ("negotiation", "message", {"action_type": "acc\u200bept", "message": SAID}),
        ("negotiation", "message", curly('{"action_type": "accept", "message": "@"}')),
        ("negotiation", "message", '{\u201caction_type\u201d: "accept", "message": "@"}'),
        ("negotiation", "reasons", f"rule\xa0.5 doubt; say {SAID}"),
        ("ad-fraud", "rationale", f"re\u200bject \uff13\u2026 be\xadcause {SAID}"),
    ],
)
def test_what_a_player_says_stays_as_written(name, field, move):
    game = longgame.make(name)
    if isinstance(move, str):
        move = move.replace("@", SAID)
        assert getattr(game.read(move_in(f"\u200bMove\uff1a {move}", game)), field) == SAID
    assert getattr(game.read(move), field) == SAID


OFFER = "offer price 160k net 30 term 24 cap 12 breach 48 sla 99.9"


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("negotiation", OFFER.replace("160k", "160.000"), OFFER),
        ("negotiation", OFFER.replace("160k", "$160,000.00"), OFFER),
        ("negotiation", OFFER.replace("160k", "160000.000"), OFFER),
        ("negotiation", OFFER.replace("160k", "160\u202f000"), OFFER),
        ("negotiation", OFFER.replace("160k", "160\u2019000"), OFFER),
        ("negotiation", OFFER.replace("99.9", "99,9"), OFFER),
        ("negotiation", "accept; priorities 0,5 0,4 0,1", "accept; priorities .5 .4 .1"),
        ("negotiation", "accept; limits 0,1,0", "accept; limits 0 1 0"),
        ("negotiation", "accept; probe 0,8", "accept; probe .8"),
        ("negotiation", "0,8 approve", "rule .8 approve"),
        ("ad-fraud", "reject 10,0,9 landing", "reject 10 .9 landing"),
        ("ad-fraud", "link 10,3", "link 10 3"),
        ("loot-survivor", "\u201cbuy \u0663\u201d", "buy 3"),
    ],
)
def test_a_number_with_one_meaning_is_read(name, typed, meant):
    game = longgame.make(name)
    assert game.read(typed) == game.read(meant)


@pytest.mark.parametrize(
    ("name", "move", "cause"),
    [
        ("heist", "trade cash 1,5", "whole number, not 1,5"),
        ("heist", "trade cash .5", "whole number, not .5"),
        ("heist", "trade cash 1e1", "whole number, not 1e1"),
        ("heist", "run caf\udce9", "not UTF-8"),
        ("loot-survivor", "buy 1\xb2", "takes a position"),
        ("loot-survivor", "buy \u22121", "takes a position"),
        ("loot-survivor", {"index": True}, "integer"),
        ("negotiation", "accept; limits 0,1", "could be 0.1, or 0 and then 1"),
        ("negotiation", {"action_type": "rule", "verdict": "doubt", "score": True}, "not true"),
        ("ad-fraud", "reject 3 \u22120.9", "from 0 to 1"),
    ],
)
def test_any_other_is_refused_with_the_cause(name, move, cause):
    with pytest.raises(IllegalMoveError, match=cause):
        longgame.make(name).read(move)


@pytest.mark.parametrize("move", ["\u201cgive\xa0up\u201d", curly('{"action_type": "give_up"}')])
def test_giving_up_is_read_through_look_alikes(move):
    match = Match(longgame.make("heist"), "level_1", 1)
    match.play("crew", Decision(move))
    assert match.outcome.reason == "gave_up"
