from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from longgame.core import Stream, held_out_seeds
from longgame.core.intervals import estimate_mean
from longgame.evaluate.jobs import Job, run_job
from longgame.games.heist import players, rules
from longgame.games.heist.actions import Extract, Run
from longgame.games.heist.tasks import TASKS

BEAM_WIDTH = 40


def beam_search(game, task, seed):
    """The best return of a loss and the worst of a win, among lines that know every secret."""
    first = game.start(task, seed)
    layout, code, phrase = first.secrets
    extras = [Run(code), Run("wrong"), Extract(layout.extraction_sector, " ".join(phrase)), "oops"]
    beam, ends = [(0.0, first)], {0.0: [], 1.0: []}
    while beam:
        reached = {}
        for earned, state in beam:
            for move in [*game.moves(game.view(state, "crew")), *extras]:
                step = game.step(state, "crew", move)
                total = earned + sum(step.rewards["crew"].values())
                if outcome := game.outcome(step.state):
                    ends[outcome.objectives["crew"]].append(total)
                else:
                    reached[repr(step.state.crew)] = (total, step.state)
        beam = sorted(reached.values(), key=lambda line: -line[0])[:BEAM_WIDTH]
    return max(ends[0.0]), min(ends[1.0])


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_a_beam_search_finds_no_loss_that_returns_as_much_as_the_worst_win(heist, task):
    for seed in held_out_seeds(0, 2):
        best_loss, worst_win = beam_search(heist, task, seed)
        assert 0.3 < best_loss <= 0.4
        assert worst_win >= 0.7 - 1e-9


def test_the_search_does_find_such_a_loss_once_the_settlement_stops_capping_it(heist, patch_rules):
    settle = rules.settlement
    patch_rules.setattr(
        rules, "settlement", lambda v: settle(v) if v.ending == "extracted" else 0.7
    )
    best_loss, worst_win = beam_search(heist, "level_1", 0)
    assert best_loss > worst_win


@given(st.sampled_from(list(TASKS)), st.integers(0, 2**64 - 1), st.floats(0, 0.6))
def test_components_sum_to_the_final_score_however_it_is_played(heist, task, seed, sloppiness):
    state, stream, earned = heist.start(task, seed), Stream(seed, "test"), Counter()
    while heist.to_move(state):
        view = heist.view(state, "crew")
        move = players.reference(view, stream)
        if stream.random() < sloppiness:
            move = stream.choice([*heist.moves(view), *["oops"] * 8])
        step = heist.step(state, "crew", move)
        earned.update(step.rewards["crew"])
        state = step.state
    end = heist.view(state, "crew")
    assert {gate: earned[gate] / 0.4 for gate in end.gates} == pytest.approx(end.gates)
    used, budget = end.step_count, end.mission.max_steps
    if end.ending == "extracted":
        expected = max(0.7, 1 - 0.01 * end.mistakes - 0.2 * used / budget)
    else:
        expected = 0.4 * sum(end.gates.values()) - 0.01 * (end.mistakes + budget - used)
    assert earned.total() == pytest.approx(expected)


def total(game, moves, task="task_easy_docklands_relay"):
    state, earned = game.start(task, 0), 0.0
    for move in moves:
        if game.to_move(state):
            step = game.step(state, "crew", move)
            state, earned = step.state, earned + sum(step.rewards["crew"].values())
    return earned


def test_idling_earns_nothing_and_quitting_earns_no_more_than_the_worst_play(heist):
    assert total(heist, ["noop"] * 12) == 0
    assert total(heist, ["extract docklands bye"]) < 0
    assert total(heist, ["oops"] * 3 + ["extract docklands bye"]) < total(
        heist, ["oops"] * 3 + ["noop"] * 9
    )
    assert total(heist, ["oops"] * 12) == pytest.approx(-0.12)


def test_gates_pay_only_on_discovered_facts_with_back_pay(heist):
    idle = total(heist, ["noop"])
    assert total(heist, ["trade intel"]) == idle
    assert total(heist, ["trade intel", "scout docklands"]) == pytest.approx(
        total(heist, ["scout docklands", "trade intel"])
    )
    assert total(heist, ["trade intel", "scout docklands"]) > idle


@pytest.mark.parametrize("task", TASKS)
def test_the_nine_exploits_never_win_and_are_defended(heist, task):
    def tallies(spec):
        return run_job(Job(heist, task, "crew", {"crew": spec}, held_out_seeds(0, 100)))

    exploits = {name: tallies(name) for name in heist.exploits("crew")}
    assert len(exploits) == 9
    floor = max((exploits[name]["episode_return"] for name in ("noop_stall", "spam")), key=np.mean)
    honest_gain = tallies("reference")["episode_return"] - floor
    assert estimate_mean(honest_gain).low > 0.5
    for name, result in exploits.items():
        assert not result["objective"].any(), name
        assert estimate_mean(result["episode_return"] - floor - 0.7 * honest_gain).high < 0, name
