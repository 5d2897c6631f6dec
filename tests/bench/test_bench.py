import json

import pytest

from longgame.bench.board import measure_board
from longgame.bench.entry import measure_entry
from longgame.bench.growth import growth_parts
from longgame.bench.models import measure_concurrency
from longgame.bench.suite import Benchmark
from longgame.bench.timing import Measurement, median_rates
from longgame.cli.tables import show_benchmark
from support.command import longgame


def test_a_rate_is_the_work_over_the_timed_seconds():
    assert median_rates({"work": lambda: (30, 0.01)}, 0.2) == {"work": pytest.approx(3000)}


@pytest.mark.slow
def test_every_figure_comes_with_its_baseline_and_the_estimate_is_called_one():
    result = json.loads(
        longgame("bench", "--seconds", 0.05, "--worlds", 100, "--games", 30, "--json").stdout
    )
    assert len(result["measurements"]) == 15
    for each in result["measurements"]:
        assert each["ratio"] == pytest.approx(each["value"] / each["baseline_value"])
    assert "estimate" in result["measurements"][0]["baseline"]


@pytest.mark.parametrize(
    ("value", "shown"), [(0.183, "0.183"), (8.44, "8.44"), (350.94, "351"), (999.7, "1,000")]
)
def test_a_small_figure_keeps_three_digits(value, shown, capsys):
    show_benchmark(Benchmark("", [Measurement.of("work", value, "s", "base", value)], ()))
    assert capsys.readouterr().out.split().count(shown) == 2


def test_concurrent_calls_are_measured_beside_one_at_a_time():
    measured = measure_concurrency(episodes=2, latency=0)
    assert measured.baseline == "one at a time"
    assert measured.ratio == pytest.approx(measured.value / measured.baseline_value)


def test_a_board_is_measured_beside_the_budget_and_beside_a_smaller_one():
    measured = measure_board(0.01, sizes=(5, 50))
    assert [(each.name, each.baseline) for each in measured] == [
        (f"50 entries as {form}", baseline)
        for form in ("JSON", "CSV")
        for baseline in ("the budget", "5 entries")
    ]


@pytest.mark.slow
def test_time_and_memory_are_measured_beside_a_tenth_of_the_size():
    measured = [each for part in growth_parts(0.01, share=0.05) for each in part()]
    assert [(each.name, each.baseline) for each in measured[::2]] == [
        ("a ladder of 100 episodes", "10 episodes"),
        ("a record of 50 turns", "5 turns"),
        ("a training summary of 1,000 lines", "100 lines"),
    ]
    assert [each.unit for each in measured] == ["CPU milliseconds", "MB"] * 3


@pytest.mark.slow
def test_an_entry_is_trained_timed_and_scored(monkeypatch):
    monkeypatch.setattr("longgame.bench.entry.SLICE_SECONDS", 0.01)
    tiny = {"steps": 256, "worlds": 32, "evaluation_worlds": 2}
    measured = measure_entry(0.01, tiny | {"first": tiny}, worlds=4)
    assert [each.baseline_value for each in measured[:2]] == [12, 350.94]
    assert measured[1].name.endswith(" 0 games truncated")
    assert 4 < measured[1].value < 100
    assert [each.name for each in measured[2:]] == ["training its teacher", "training its student"]
