"""Ranking on strangers' servers, and on their OpenEnv classes."""

import re
import socket

import pytest

from longgame import ladder, play
from longgame.core import UsageError
from support.models import mock_model
from support.stranger_servers import (
    doors_app,
    plain_app,
    serving,
    stateless_until_reset_app,
    unread_body_app,
)

KEY = "a-secret-key"


def follow_the_sign(view, stream):
    return view["sign"]


def reading(body):
    return '{"door": "%s"}' % re.search(r"sign: (\w+)", body["messages"][-1]["content"])[1]  # noqa: UP031


def ranked(target, **settings):
    with mock_model(reading) as mock:
        agents = ["random", follow_the_sign, mock.spec("concurrency=4")]
        return ladder(target, agents, episodes=12, **settings), mock


@pytest.mark.parametrize("sessions", [None, 3])
def test_a_live_openenv_server_that_allows_one_session_loses_no_episode(sessions):
    with serving(doors_app) as url:
        result, mock = ranked(f"{url}/ws", reset={"rooms": 4}, sessions=sessions)
    random, *readers = result.rows
    assert [(row.episode_return.low, row.lost) for row in readers] == [(4, 0)] * 2
    assert 1 < random.episode_return.mean < 3
    assert (result.paired, random.illegal_rate) == (True, 0)
    assert '"enum": ["left", "right"]' in mock.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize("name", ["Doors", "doors_app"])
def test_an_openenv_class_or_app_is_served_for_its_episodes(name):
    moves = iter(["up", "LEFT", {"door": "right"}, '{"door": "left"}'])
    episode = play(f"py:support.stranger_servers:{name}", lambda *_: next(moves))
    assert [turn.move for turn in episode.turns] == ["up", "left", "right", "left"]
    assert "is not one of ['left', 'right']" in episode.turns[0].error
    assert episode.outcome.reason == "done"


def test_a_plain_server_with_one_episode_is_played_in_turn_and_its_key_is_kept_nowhere(tmp_path):
    with serving(plain_app(KEY)) as url:
        result, _ = ranked(url, headers={"X-Key": KEY}, out=tmp_path)
        with pytest.raises(UsageError, match="limit of sessions"):
            ladder(url, headers={"X-Key": KEY}, workers=2)
        with pytest.raises(Exception, match="answered 401") as refused:
            play(url, headers={"X-Key": "a-wrong-key"})
    assert [row.episode_return.low for row in result.rows[1:]] == [3, 3]
    assert not result.paired
    assert "a-wrong-key" not in str(refused.value)
    assert not any(KEY in path.read_text() for path in tmp_path.rglob("*.json*"))


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_server_that_declares_no_body_can_be_sent_its_action_in_either_shape(is_wrapped):
    move = {"action": {"door": "left"}} if is_wrapped else {"door": "left"}
    with serving(unread_body_app(is_wrapped)) as url:
        [row] = ladder(url, [lambda view, stream: move], episodes=2).rows
    assert row.episode_return.mean == 1


def test_a_server_that_has_no_state_before_its_first_reset_is_played():
    with serving(stateless_until_reset_app()) as url:
        [row] = ladder(url, [lambda view, stream: {}], episodes=2).rows
    assert row.episode_return.mean == 1


@pytest.mark.slow
@pytest.mark.parametrize("is_mounted", [False, True])
def test_an_app_is_found_under_a_prefix_and_a_missing_item_is_only_a_refusal(is_mounted):
    doors = iter(["right", "left"])
    name, options = "py:support.stranger_servers:prefixed_app", {"is_mounted": is_mounted}
    episode = play(name, lambda view, stream: next(doors), options=options)
    assert ["no door" in (turn.error or "") for turn in episode.turns] == [True, False]


def test_an_address_at_which_nothing_listens_is_refused_at_once():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UsageError, match="The connection failed"):
            ladder(f"http://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize("name", ["in_a_header_app", "in_the_body_app"])
def test_a_session_is_named_in_a_header_and_a_bare_error_refuses_the_move(name):
    moves = iter([{"move": move} for move in ("sing", "port", "port")])
    episode = play(f"py:support.zoo.undeclared:{name}", lambda *_: next(moves))
    assert [turn.error for turn in episode.turns] == ["No singing.", None, None]
    assert episode.returns == {"agent": 3}
