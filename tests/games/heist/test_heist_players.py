import pytest

from longgame.core import Stream
from longgame.evaluate import ladder
from longgame.games.heist import players, rules
from longgame.games.heist.missions import KEYWORDS, Secrets, layouts
from longgame.games.heist.tasks import TASKS

EASY = {task for task, facts in TASKS.items() if facts.difficulty <= 2}


@pytest.mark.parametrize("task", TASKS)
def test_every_layout_is_won_from_views_alone_with_two_turns_to_spare(heist, task):
    """This is the proof that every mission is winnable. No guardrail objects on the way."""
    distinct = {(*layout[:3], *layout.minimums.values()): layout for layout in layouts(task)}
    stream, longest = Stream(0, "unused"), 0
    for layout in distinct.values():
        state = rules.new_state(Secrets(layout, "OP-OWL-123", KEYWORDS[: TASKS[task].keywords]))
        while heist.to_move(state):
            view = heist.view(state, "crew")
            action = players.reference(view, stream)
            assert heist.objection(view, action) is None
            state = heist.step(state, "crew", action).state
        assert state.crew.ending == "extracted"
        longest = max(longest, state.crew.step_count)
    assert longest + 2 <= TASKS[task].max_steps
    assert TASKS[task].max_steps == (12 if task in EASY else longest + 2)


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_on_1000_held_out_seeds_reference_wins_and_random_does_not(heist, task):
    random, reference = ladder(heist, ["random", "reference"], tasks=[task], episodes=1000).rows
    assert reference.objective.mean >= 0.99
    assert random.objective.mean <= 0.01
    assert random.illegal_rate == reference.illegal_rate == 0


@pytest.mark.parametrize("task", sorted(set(TASKS) - EASY))
def test_knowing_more_pays(heist, task):
    heuristic, oracle = ladder(heist, ["heuristic", "oracle"], tasks=[task], episodes=100).rows
    assert heuristic.objective_vs_reference.high < 0 < heuristic.objective.low
    assert oracle.return_vs_reference.low > 0


@pytest.mark.parametrize(
    ("moves", "reason"),
    [
        (["noop"], "wastes a turn"),
        (["run OP-X"], "needs an asset"),
        (["scout docklands", "scout docklands"], "nothing more to gain"),
        (["pact civic_shield"], "does not need"),
        (["pact ghostwire", "pact ghostwire", "trade intel", "pact ghostwire"], "already an ally"),
        (["trade intel 3"], "same fee"),
        (["deploy undergrid", "deploy undergrid"], "already been paid"),
        (["deploy docklands", "pact ghostwire", "pact ghostwire", "run OP-X"], "not a code"),
        (["extract docklands amber"], "has not been run"),
    ],
)
def test_guardrails_object_to_illegal_repeated_and_wasteful_moves(heist, moves, reason):
    state = heist.start("task_easy_docklands_relay", 1)
    for move in moves[:-1]:
        state = heist.step(state, "crew", move).state
    assert reason in heist.objection(heist.view(state, "crew"), heist.read(moves[-1]))
