import numpy as np
import pytest

from longgame.core import AgentError, UsageError, held_out_seeds
from longgame.evaluate import ladder, play


def test_a_row_is_the_mean_of_the_episodes_that_play_gives_on_held_out_seeds(heist):
    (row,) = ladder(heist, ["heuristic"], tasks=["level_3"], episodes=30, seed=4).rows
    own, reference = (
        np.array(
            [
                play(heist, spec, task="level_3", seed=s).returns["crew"]
                for s in held_out_seeds(4, 30)
            ]
        )
        for spec in ("heuristic", "reference")
    )
    assert row.episode_return.mean == pytest.approx(own.mean())
    gap = row.return_vs_reference
    assert gap.mean == pytest.approx((own - reference).mean())
    assert gap.high - gap.mean == pytest.approx(
        2.0452 * (own - reference).std(ddof=1) / 30**0.5, rel=1e-4
    )


def test_pairing_narrows_the_interval_of_a_difference(heist):
    oracle, reference = ladder(heist, ["oracle", "reference"], tasks=["level_1"]).rows
    widths = [e.high - e.low for e in (oracle.episode_return, reference.episode_return)]
    assert oracle.return_vs_reference.low > 0
    assert oracle.return_vs_reference.high - oracle.return_vs_reference.low < np.hypot(*widths)
    assert (oracle.oracle, reference.oracle) == (True, False)


def test_any_agent_can_be_the_one_that_the_others_are_paired_with(heist):
    settings = {"tasks": ["level_3"], "episodes": 50}
    usual = ladder(heist, ["heuristic"], **settings).rows[0].return_vs_reference
    result = ladder(heist, ["reference"], reference="heuristic", **settings)
    better, base = result.rows
    assert result.to_json()["reference"] == base.agent == "heuristic"
    gap = better.return_vs_reference
    assert (gap.low, gap.high) == pytest.approx((-usual.high, -usual.low))
    assert gap.low > 0 == base.objective_vs_reference.low == base.objective_vs_reference.high


def test_the_result_does_not_depend_on_the_number_of_workers(heist, loot):
    settings = {"tasks": ["level_1", "level_4"], "episodes": 300}
    specs = ["random", "py:support.agents:Drifter"]
    assert ladder(heist, specs, **settings) == ladder(heist, specs, workers=3, **settings)
    assert ladder(loot, episodes=600) == ladder(loot, episodes=600, workers=2)


def test_by_default_it_ranks_every_baseline_on_every_task_and_reports_progress(heist):
    reports = []
    result = ladder(heist, episodes=2, progress=lambda *report: reports.append(report))
    assert [row.agent for row in result.rows[:4]] == ["random", "heuristic", "reference", "oracle"]
    assert [row.task for row in result.rows[::4]] == list(heist.tasks)
    assert reports[-1] == (88, 88)


def test_any_seat_can_be_ranked_against_any_opponent(cards):
    result = ladder(cards, ["reference"], seat="south", opponents={"north": "random"}, episodes=400)
    assert (result.rows[0].seat, result.opponents) == ("south", {"north": "random"})
    assert result.rows[0].objective.low < 3 / 5 < result.rows[0].objective.high


def test_stalling_shows_as_illegal_moves_and_truncation(loot):
    (row,) = ladder(loot, ["py:support.agents:staller"], episodes=2).rows
    assert (row.illegal_rate, row.truncation_rate) == (1, 1)
    assert (row.episode_return.mean, row.objective.mean) == (0, 4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"episodes": 1}, "episodes must be a whole number from 2 to 1,000,000"),
        ({"episodes": 10**9}, "episodes must be"),
        ({"reference": "oracel"}, "Did you mean 'oracle'"),
        ({"workers": 0}, "workers must be"),
        ({"seed": -1}, "A seed is"),
        ({"seat": "crow"}, "Did you mean 'crew'"),
        ({"tasks": ["level_6"]}, "Unknown heist task"),
        ({"agents": ["human"]}, "Use `play`"),
        ({"opponents": {"crew": "random"}}, "the one being ranked"),
    ],
)
def test_a_wrong_call_is_refused_before_any_play(heist, settings, message):
    with pytest.raises(UsageError, match=message):
        ladder(heist, progress=lambda *_: pytest.fail("It played."), **settings)


@pytest.mark.parametrize(("name", "message"), [("crasher", "ZeroDivision"), ("fatal", "died")])
def test_a_fault_in_a_worker_is_reported_and_not_scored(heist, name, message):
    with pytest.raises(AgentError, match=message):
        ladder(heist, [f"py:support.agents:{name}"], tasks=["level_1"], workers=2)
