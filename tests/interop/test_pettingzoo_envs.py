import pytest
from pettingzoo.test import api_test, seed_test

import longgame
from longgame.evaluate import play
from longgame.games import game_names
from longgame.interop.pettingzoo import env as make_env

TABLES = [(name, {}) for name in game_names() if len(longgame.make(name).seats) > 1]
TABLES.append(("negotiation", {"judges": "binding"}))


# The checker would prefer numbers for moves, and names like player_0 for seats.
@pytest.mark.filterwarnings("ignore:.* space for each agent probably should be")
@pytest.mark.filterwarnings("ignore:We recommend agents to be named")
@pytest.mark.parametrize(("name", "options"), TABLES)
def test_pettingzoos_own_checks_pass(name, options):
    api_test(make_env(name, render_mode="ansi", **options), num_cycles=200)
    seed_test(lambda: make_env(name, **options), num_cycles=50)


@pytest.mark.parametrize(("name", "options"), TABLES)
def test_each_seat_sees_and_earns_what_it_does_in_a_match(name, options):
    expected, env = play(longgame.make(name, **options), seed=3), make_env(name, **options)
    env.reset(seed=3)
    turns, returns = list(expected.turns), dict.fromkeys(env.agents, 0.0)
    for seat in env.agent_iter():
        prompt, reward, terminated, truncated, info = env.last()
        returns[seat] += reward
        if terminated or truncated:
            assert info["outcome"] == expected.outcome
            env.step(None)
            continue
        turn = turns.pop(0)
        assert (seat, prompt.endswith(turn.saw.text), bool(info["moves"])) == (
            turn.seat,
            True,
            True,
        )
        env.step(turn.move)
    assert (turns, returns) == ([], pytest.approx(expected.returns))
