"""The records of someone's own environment show like ours, and their text stays text."""

import json
import re

import pytest
from playwright.sync_api import expect

from longgame.evaluate import ladder, play

NAME = "py:support.strangers:Riddle"


@pytest.fixture(scope="module")
def records(arena, markup):
    folder = arena.folder / "runs" / "riddle"
    (folder / "episodes").mkdir(parents=True)
    ladder(
        NAME,
        ["py:support.strangers:bisect"],
        episodes=4,
        out=folder,
        success="py:support.strangers:solved",
    )
    play(NAME, lambda *_: f"{markup} 10", record=folder / "game.jsonl")
    (folder / "cut.jsonl").write_text((folder / "game.jsonl").read_text().partition("\n")[0])
    seen = {"type": "observation", "data": {"observation": markup, "reward": 2, "done": True}}
    lines = [
        {"format": "longgame-openenv-transcript", "version": 1, "return": 2},
        {"request": {"type": "reset", "data": {}}, "reply": {"type": "observation", "data": {}}},
        {"request": {"type": "step", "data": {"say": "hello"}}, "reply": seen},
    ]
    (folder / "episodes/t.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    check = {
        "allowed": False,
        "measured": {"rows": [{"a": markup}, {"b": 1}]},
        "remediation": markup,
    }
    checks = [
        check
        | {"id": status, "status": status, "evidence": [markup], "episodes": ["episodes/t.jsonl"]}
        for status in ("warn", "unheard of")
    ]
    checks[0]["evidence"] = ["In brief.", markup]
    checks.append(
        check | {"id": "far", "status": "skip", "evidence": ["Not reached."], "episodes": []}
    )
    audit = {"target": NAME, "effort": markup, "problem": None, "checks": checks}
    audit["reach"] = f"No episode ended. {markup}"
    (folder / "audit.json").write_text(json.dumps(audit))


@pytest.mark.slow
@pytest.mark.usefixtures("records")
def test_a_ladder_an_audit_and_an_episode_are_reached_from_the_home_page(visit, markup):
    page = visit.open("/")
    page.get_by_role("link", name=f"Ladder: {NAME}").click()
    expect(page.get_by_role("rowheader", name="bisect")).to_be_visible()
    expect(page.locator(".chart svg").first).to_contain_text("success, with its")
    expect(page.locator(".tabs a")).to_have_text(["Ladder", "Audit", "Replays"])

    page.get_by_role("link", name="Audit", exact=True).click()
    expect(page.locator(".check[open] .tag.warn")).to_have_text(["warn", "unheard of"])
    expect(page.locator(".verdict.warn")).to_contain_text(
        re.compile("Passed.*2 warnings.*No episode ended. <img.*1 of 3 checks was skipped", re.S)
    )
    expect(page.locator(".brief").first).to_have_text("In brief.")
    expect(page.locator(".finding").first).to_contain_text(markup)
    assert page.locator("main b, main img").count() == 0
    visit.check_access()
    page.get_by_role("link", name="Replay t.jsonl").first.click()
    visit.scrub_to_the_end()
    expect(page.locator(".plain")).to_contain_text(markup)
    assert visit.figure("return") == 2

    page.get_by_role("link", name="Replays").click()
    expect(page.get_by_role("row", name="cut.jsonl")).to_contain_text("damaged")
    page.get_by_role("link", name="riddle/game.jsonl").click()
    visit.scrub_to_the_end()
    expect(page.locator(".log")).to_contain_text(markup)
    expect(page.get_by_text("never runs an outside environment")).to_be_visible()
    assert page.locator("main b, main img").count() == 0
    visit.check_access()


@pytest.mark.usefixtures("records")
@pytest.mark.parametrize(
    "path", ["play", "choices", "ladder?source=fresh", "audit?source=fresh", "record?name=../log"]
)
def test_nothing_is_played_or_computed_for_it(arena, path):
    home = arena.http.get("/").text
    slug = home[home.index("/games/env-") :].split("/")[2]
    assert arena.http.get(f"/games/{slug}", follow_redirects=True).is_success
    assert arena.http.get(f"/games/{slug}/{path}").status_code == 404


def test_an_audit_that_skipped_most_of_its_checks_is_not_stamped_as_passed(arena):
    check = {"allowed": False, "measured": {}, "evidence": ["So."], "remediation": None}
    checks = [
        check | {"id": str(at), "status": status, "episodes": []}
        for at, status in enumerate(("pass", "skip", "skip"))
    ]
    (folder := arena.folder / "runs/shallow").mkdir(parents=True)
    audit = {"target": "heist", "effort": "", "problem": None, "checks": checks}
    (folder / "audit.json").write_text(json.dumps(audit))
    text = arena.http.get("/games/heist/audit?source=own/shallow").text
    assert ("Partly checked" in text, "Passed" in text) == (True, False)
