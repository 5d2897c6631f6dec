import csv
import json

import pytest
from markdown_it import MarkdownIt

import longgame
from longgame.core import RecordError, UsageError
from longgame.core.errors import LostEpisodeError
from longgame.evaluate import BudgetError, play, replay
from longgame.games.heist import Heist
from longgame.suite import read_suite, reports, suite
from longgame.suite.results import SHIPPED
from longgame.suite.sizes import Size
from support import command
from support.models import mock_model, refusal
from support.skills import Good, Perfect, Poor

TINY = """
options.ad-fraud.solo = true
sizes.quick = [
    { game = "heist", task = "level_1", episodes = 3 },
    { game = "heist", task = "level_2", episodes = 10 },
    { game = "ad-fraud", task = "sophisticated", episodes = 3, floor = "escalate_all" },
]
"""
EPISODES = 16
QUITS = "Move: give up"
PLOT = reports._plot


@pytest.fixture
def tiny(tmp_path_factory, monkeypatch):
    sizes = tmp_path_factory.mktemp("sizes") / "sizes.toml"
    sizes.write_text(TINY)
    monkeypatch.setattr("longgame.suite.sizes.SIZES", sizes)
    monkeypatch.setattr(reports, "_plot", lambda result: None)
    return sizes


@pytest.mark.slow
def test_quick_puts_mocks_in_order_between_the_floor_at_0_and_reference_at_100():
    result = suite(["floor", "reference", Perfect, Good, Poor])
    floor, reference, perfect, good, poor = result.agents
    for row, score in (floor, 0), (reference, 100), (perfect, 100):
        parts = [row.score, row.score_raw, *row.games.values(), *row.tasks.values()]
        assert {part.mean for part in parts} == {score}
    assert list(floor.games) == ["heist", "negotiation", "ad-fraud", "loot-survivor"]
    assert poor.score.high < good.score.low < good.score.mean < perfect.score.low
    assert perfect.score.low < 100 < perfect.score.high
    [gap] = [d for d in result.differences if (d.agent, d.other) == (good.agent, poor.agent)]
    assert gap.difference.low > 0
    assert gap.difference.mean == pytest.approx(good.score.mean - poor.score.mean, abs=0.01)
    assert 800 < sum(each.moves for each in reference.episodes.values()) < 1500


def test_games_count_alike_and_any_figure_leads_down_to_its_episodes(tiny):
    result = suite([Good], adjust=False)
    [row], (floor, reference) = result.agents, result.anchors
    assert (list(row.tasks), row.score) == (["heist/level_2"], row.score_raw)
    shares = {}
    for key, task in result.tasks.items():
        game = longgame.make(task.game, **task.options)
        played = [play(game, row.agent, task=task.task, seed=seed) for seed in task.seeds]
        own = [episode.outcome.objectives[task.seat] for episode in played]
        assert row.episodes[key].objectives == pytest.approx(own, abs=1e-5)
        low, high = (sum(each.episodes[key].objectives) for each in (floor, reference))
        shares[task.task] = 100 * (sum(own) - low) / (high - low)
    heist = (shares["level_1"] + shares["level_2"]) / 2
    assert row.games["heist"].mean == pytest.approx(heist, abs=0.01)
    assert row.score.mean == pytest.approx((heist + shares["sophisticated"]) / 2, abs=0.01)


def test_it_says_what_it_needs_resumes_and_adds_an_agent_without_the_others(tiny, tmp_path, caplog):
    with mock_model(QUITS) as mock:
        spec = mock.spec("concurrency=1,input_price=1,output_price=2")
        with pytest.raises(BudgetError, match="the same call will go on"):
            suite([spec], out=tmp_path, token_budget=500)
        assert "calls in all" in caplog.text
        [row] = suite([spec], out=tmp_path).agents
    assert len(mock.requests) == row.calls == EPISODES
    assert (row.prompt_tokens, row.cost) == (100 * EPISODES, pytest.approx(114e-6 * EPISODES))
    totals = []
    grown = suite("random", out=tmp_path, progress=lambda done, total: totals.append(total))
    assert (grown.agents[0], grown.agents[1].agent, totals[-1]) == (row, "random", EPISODES)
    assert read_suite(tmp_path) == grown
    merged = suite(include=[tmp_path], out=tmp_path / "paper")
    folder = tmp_path / "paper" / merged.agents[0].episodes["heist/level_1"].folder
    assert replay(folder / f"{merged.tasks['heist/level_1'].seeds[0]}.jsonl").verified


def test_a_providers_fault_is_not_charged_to_the_model(tiny, tmp_path):
    def answer(body):
        return refusal(500, "Down.") if len(mock.requests) in failing else QUITS

    with mock_model(answer) as mock:
        spec, failing = mock.spec("concurrency=1,retries=0"), {5, 6}
        [row] = suite([spec], out=tmp_path).agents
        assert (row.lost, row.games["heist"].mean) == (2, 0)
        assert row.episodes["heist/level_2"].objectives[:4] == [0, None, None, 0]
        assert "(2 lost)" in (tmp_path / "suite.md").read_text()
        assert suite([spec], out=tmp_path).agents[0].lost == 0
        assert len(mock.requests) == EPISODES + 2
        failing = range(1000)
        with pytest.raises(LostEpisodeError, match="Down"):
            suite([spec])


def test_any_change_of_a_task_makes_a_version_that_is_not_compared(tiny, tmp_path, monkeypatch):
    versions = [suite("random", out=tmp_path).suite_version]
    assert Size.named("quick", 9).version == versions[0]
    for name, value in ("seed", 9), ("adjust", False):
        with pytest.raises(UsageError, match=f"has {name}"):
            suite("random", out=tmp_path, **{name: value})
    changes = {
        "rules_version": 99,
        "instructions": lambda self, view: "Rob them.",
        "deal": lambda self, task, seed, deal=Heist.deal: deal(self, "level_4", seed),
    }
    for name, change in changes.items():
        monkeypatch.setattr(Heist, name, change)
        versions.append(Size.named("quick", 0).version)
    tiny.write_text(TINY.replace("10", "11"))
    assert len({*versions, Size.named("quick", 0).version}) == 5
    before = (tmp_path / "suite.json").read_bytes()
    for call in {"out": tmp_path}, {"include": [tmp_path]}:
        with pytest.raises(UsageError, match="cannot be compared"):
            suite("random", **call)
    assert (tmp_path / "suite.json").read_bytes() == before


def test_a_name_stays_text_in_every_report(tiny, tmp_path, monkeypatch):
    def agent(view, stream):
        return "give up"

    monkeypatch.setattr(reports, "_plot", PLOT)
    name = agent.__name__ = '=1+1;@A1,"x" | <b>*y*</b> [z](http://z) \\'
    suite([agent], out=tmp_path)
    suite("floor", out=tmp_path)
    rows = list(csv.DictReader((tmp_path / "suite.csv").read_text().splitlines()))
    assert rows[-1]["agent"] == "'<" + name.replace(";", ";'") + ">"
    assert [row["part"] for row in rows[-4:]] == ["overall", "heist", "ad-fraud", "heist/level_2"]
    tokens = MarkdownIt().enable("table").parse((tmp_path / "suite.md").read_text())
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for cell in cells for part in cell} == {"text"}
    assert f"<{name}>" in [cell[0].content for cell in cells if cell]
    assert (tmp_path / "suite.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["suite.json", "suite.csv", "suite.md", "suite.png"])
def test_a_users_file_is_not_replaced(tiny, tmp_path, name):
    (tmp_path / name).write_text("| agent | score |\n")
    with pytest.raises((UsageError, RecordError), match=f"{name} is not a"):
        suite("random", out=tmp_path)
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [(name, "| agent | score |\n")]


def test_an_agent_that_cannot_play_every_game_is_refused_before_any_model_is_paid(tiny):
    with mock_model(QUITS) as mock, pytest.raises(UsageError, match="ad-fraud agent"):
        suite([mock.spec(), "spam"])
    assert not mock.requests


@pytest.mark.slow
def test_the_command_shows_the_shipped_scripts_as_json_and_as_tables():
    run = command.longgame("suite", "--include", "scripts", "--json")
    scores = {row["agent"]: row["score"]["mean"] for row in json.loads(run.stdout)["agents"]}
    assert scores["random"] < scores["floor"] == 0 < scores["reference"] == 100
    assert "calls in all" in run.stderr
    assert "paired difference" in command.longgame("suite", "--include", "scripts").stdout


@pytest.mark.slow
@pytest.mark.parametrize("size", ["quick", "standard", "full"])
def test_the_shipped_scripts_played_todays_tasks(size):
    stored = read_suite(SHIPPED / f"{size}.json")
    assert stored.suite_version == Size.named(size, 0).version, "Run scripts/record_suites.py."


def test_a_game_left_out_changes_no_other_and_is_never_mixed_with_the_whole(tiny, tmp_path):
    whole, part = suite(Good, out=tmp_path), suite(Good, without="heist")
    assert part.agents[0].games == {"ad-fraud": whole.agents[0].games["ad-fraud"]}
    assert part.suite_version != whole.suite_version
    assert "quick, without heist, version" in reports.caption(part)
    with pytest.raises(UsageError, match="has without="):
        suite(Poor, without="heist", out=tmp_path)
    with pytest.raises(UsageError, match="Every game is left out"):
        suite(Good, without=["heist", "ad-fraud"])
    with pytest.raises(UsageError, match="game of this size 'negotiation'"):
        suite(Good, without="negotiation")
