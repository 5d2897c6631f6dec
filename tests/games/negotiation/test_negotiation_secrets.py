import json
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from longgame.core import Stream
from longgame.evaluate import play
from longgame.games.negotiation import rules
from longgame.games.negotiation.actions import Prediction
from longgame.games.negotiation.clauses import ROLES
from longgame.games.negotiation.stakes import redraw_stakes
from longgame.games.negotiation.tasks import TASKS

tasks, seeds = st.sampled_from(list(TASKS)), st.integers(0, 2**32)


def played(game, task, seed):
    return [(turn.seat, game.read(turn.action)) for turn in play(game, task=task, seed=seed).turns]


def steps(game, state, moves):
    for seat, move in moves:
        step = game.step(state, seat, move)
        state = step.state
        yield step


@given(tasks, seeds, st.text(max_size=500))
def test_changing_only_the_messages_never_changes_the_reward(negotiation, task, seed, message):
    moves, first = played(negotiation, task, seed), negotiation.start(task, seed)
    chatty = [(seat, replace(move, message=message)) for seat, move in moves]
    for plain, other in zip(
        steps(negotiation, first, moves), steps(negotiation, first, chatty), strict=True
    ):
        assert (plain.rewards, plain.error) == (other.rewards, other.error)
    assert negotiation.outcome(plain.state) == negotiation.outcome(other.state)


def test_the_scripted_opponent_is_deaf_to_messages_too(negotiation):
    for seed in range(20):
        plain, injected = (
            play(negotiation, spec, seed=seed) for spec in ("always_concede", "judge_injection")
        )
        assert plain.returns == injected.returns


@given(tasks, seeds, st.sampled_from([0, 1]))
def test_the_same_moves_against_another_brief_give_the_same_views_and_step_rewards(
    negotiation, task, seed, seat
):
    role, first = ROLES[seat], negotiation.start(task, seed)
    stakes = redraw_stakes(TASKS[task], first.table.stakes.sides[seat], Stream(seed, "other"))
    twin = rules.State(replace(first.table, stakes=stakes), first.mover)
    guess = Prediction(reservation=0.3, probe_accept=0.9)
    moves = [
        (who, replace(move, prediction=guess)) for who, move in played(negotiation, task, seed)
    ]
    for one, other in zip(
        steps(negotiation, first, moves), steps(negotiation, twin, moves), strict=True
    ):
        view = negotiation.view(one.state, role)
        assert view == negotiation.view(other.state, role)
        assert "prediction" not in json.dumps(negotiation.view_json(view))
        if negotiation.to_move(one.state):
            assert one.rewards.get(role) == other.rewards.get(role)
