"""The leaderboard shows shipped results beside the operator's, down to their episodes."""

import json
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from longgame.suite import read_suite, suite
from longgame.suite.results import SHIPPED
from longgame.tournament import tournament
from support.browser import number
from support.models import mock_model

MINE = "own/mine/suite.json"


@pytest.fixture(scope="module")
def results(arena):
    with mock_model("Move: give up") as mock:
        spec, runs = mock.spec("input_price=1,output_price=2"), arena.folder / "runs"
        scored = suite([spec], out=runs / "mine", include=["scripts"])
        cup = tournament("negotiation", [spec, "linear"], episodes=3, out=runs / "cup")
    return spec, scored, cup


def altered(arena, name, change):
    """A copy of the operator's result, as someone may have edited it. It gives its id."""
    data = json.loads((arena.folder / "runs/mine/suite.json").read_text())
    data["suite_version"] = name
    change(data)
    (arena.folder / f"runs/mine/{name}.json").write_text(json.dumps(data))
    return f"own/mine/{name}.json"


def objective_shown(visit, name):
    expect(visit.page.get_by_text("replays exactly")).to_be_visible()
    visit.scrub_to_the_end()
    return visit.figure(name)


@pytest.mark.slow
def test_a_score_stands_beside_the_shipped_ones_and_leads_to_its_episodes(visit, results):
    spec, scored, _ = results
    rows = {row.agent: row for row in scored.agents}
    page = visit.open("/")
    page.locator(".hero").get_by_role("link", name="Leaderboard").click()
    scores = page.get_by_role("region", name="The suite's scores")
    ranked = sorted(rows, key=lambda agent: -rows[agent].score.mean)
    expect(scores.locator("tbody th code")).to_have_text(ranked)
    own, score = scores.get_by_role("row", name="llm:"), rows[spec].score
    interval = f"{score.low:.1f} to {score.high:.1f}".replace("-", "\N{MINUS SIGN}")
    expect(own).to_contain_text(re.compile(f"this server's.*{interval}.*\\$0.00", re.S))
    expect(page.locator(".chart svg")).to_contain_text(["US dollars", "tokens read"])
    visit.check_access()

    own.get_by_role("link", name="in ad-fraud").click()
    expect(page.get_by_role("heading", name="Ad-Fraud Review")).to_be_in_viewport()
    [lead] = (d.difference for d in scored.differences if (d.agent, d.other) == (spec, "random"))
    shown = page.get_by_role("row", name="random").locator("strong")
    assert number(shown) == pytest.approx(lead.mean, abs=0.06)
    visit.check_access()
    page.locator("#ad-fraud .episodes a").nth(2).click()
    objective = rows[spec].episodes["ad-fraud/triage"].objectives[2]
    assert objective_shown(visit, "score") == pytest.approx(objective, abs=6e-4)
    expect(page.locator(".ending .source")).to_have_text("recorded")
    expect(page.locator(".trace")).to_contain_text("Move: give up")


@pytest.mark.slow
def test_a_rating_and_a_pairs_wins_lead_to_their_episodes(visit, results):
    spec, _, cup = results
    with visit.holding("**/vega.min.js"):
        page = visit.open("/leaderboard")
        page.evaluate("document.fonts.ready.then(() => null)")
        height = page.evaluate("document.body.offsetHeight")
    expect(page.locator(".chart svg")).to_have_count(2)
    # A table that the charts pushed down would move from under a click.
    assert page.evaluate("document.body.offsetHeight") == pytest.approx(height, abs=2)
    ratings = page.get_by_role("region", name="The ratings").locator(".lead strong")
    assert list(map(number, ratings.all())) == [round(row.rating.mean) for row in cup.ratings]
    [met] = (each for each in cup.results if (each.agent, each.other) == ("linear", "reference"))
    row = page.locator(".crosstable tr", has=page.get_by_role("rowheader", name="linear"))
    row.get_by_role("link", name=f"{met.wins} · {met.draws} · {met.losses}").first.click()
    expect(page.locator("h1")).to_have_text("linear against reference")
    visit.check_access()
    page.locator("section", has_text="As the client").get_by_role("link").last.click()
    table = {"vendor": "reference", "client": "linear"}
    [lineup] = (each for each in cup.lineups if each.agents == table)
    shown = objective_shown(visit, "objective")
    assert shown == pytest.approx(lineup.objectives["client"][-1], abs=6e-4)
    expect(page.locator(".ending .source")).to_have_text("computed")

    visit.open("/leaderboard").get_by_role("link", name="negotiation", exact=True).click()
    page.wait_for_url(re.compile("tournament=shipped"))
    page.reload()
    expect(page.get_by_role("region", name="The ratings")).to_contain_text("bayesian")
    expect(page.get_by_role("region", name="The ratings")).not_to_contain_text(spec)


@pytest.mark.slow
def test_every_task_of_a_shipped_suite_can_be_opened_for_every_script(arena):
    result = read_suite(SHIPPED / "quick.json")
    for row in result.agents:
        for key, task in result.tasks.items():
            query = {"result": "shipped/suites/quick.json", "agent": row.agent, "task": key}
            path = f"/games/{task.game}/result/episode"
            episode = arena.get(path, params=query | {"seed": task.seeds[1]})["episode"]
            objective = episode["outcome"]["objectives"][task.seat]
            assert objective == pytest.approx(row.episodes[key].objectives[1], abs=1e-5)


@pytest.mark.slow
def test_what_a_result_names_is_never_run_and_stays_text(arena, results, markup, tmp_path):
    spec, scored, _ = results
    key, seed = "heist/level_1", scored.tasks["heist/level_1"].seeds[0]
    [kept] = (row.episodes[key].folder for row in scored.agents if row.agent == spec)
    (tmp_path / f"{seed}.jsonl").write_bytes(
        (arena.folder / "runs/mine" / kept / f"{seed}.jsonl").read_bytes()
    )

    def change(data):
        rows = {row["agent"]: row for row in data["agents"]}
        rows[spec] |= {"agent": markup, "lost": 1}
        rows[spec]["episodes"][key]["folder"] = str(tmp_path)
        rows["floor"]["agent"] = "py:support.skills:Perfect"
        rows["random"]["episodes"][key]["objectives"][0] = 0.5

    result = altered(arena, "edited", change)
    for agent, status in (markup, 404), ("py:support.skills:Perfect", 404), ("random", 410):
        query = {"result": result, "agent": agent}
        asked = query | {"task": key, "seed": seed}
        assert arena.http.get("/games/heist/result/episode", params=asked).status_code == status
        text = arena.http.get("/leaderboard/suite", params=query).raise_for_status().text
        assert ("have no records here" in text, "<b>" in text) == (status == 404, False)
    text = arena.http.get("/leaderboard", params={"suite": result}).text
    assert ("&lt;b&gt;bold" in text, "<b>" in text, "1 lost" in text) == (True, False, True)
    # Another version's scores are on a board of their own.
    assert "bold" not in arena.http.get("/leaderboard", params={"suite": MINE}).text
    (arena.folder / "runs/mine/edited.json").unlink()


@pytest.mark.parametrize(
    "path",
    [
        "/leaderboard?suite=../x",
        "/leaderboard?tournament=none",
        "/leaderboard/suite?result=shipped/suites/quick.json&agent=nobody",
        "/leaderboard/tournament?result=shipped/tournaments/negotiation.json&agent=blind&other=x",
        "/games/negotiation/result/episode?result=shipped/tournaments/negotiation.json&lineup=-1&seed=1",
        "/games/heist/result/episode?"
        + urlencode({"result": "shipped/suites/quick.json", "agent": "random", "seed": "../1"})
        + "&task=heist/level_1",
    ],
)
def test_a_wrong_address_gets_a_page_that_says_so(arena, path):
    reply = arena.http.get(path, headers={"Accept": "text/html"})
    assert (reply.status_code, "There is nothing here" in reply.text) == (404, True)
