import re
import time

import pytest
from playwright.sync_api import expect

from longgame.evaluate import play
from support.browser import number, visiting
from support.server import PATIENCE

SPOTS = {"docklands": (7.2, 7.2), "data_spire": (-7.2, -7.2), "ghostwire": (-3.8, -8)}
SPOTS |= {"market": (0, 0), "credits": (3.4, 0), "intel": (0, -3.4), "influence": (-3.4, 0)}
SPOTS |= {"energy": (0, 3.4)}
KEYS = {"ArrowRight": (1, -1), "a": (-1, 1), "s": (1, 1), "ArrowUp": (-1, -1)}


ONCE_STILL = """async (streets) => {
  for (let before; before !== streets.dataset.at; ) {
    before = streets.dataset.at;
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  }
  return streets.dataset.at;
}"""


def position(page):
    return [float(part) for part in page.locator(".streets").evaluate(ONCE_STILL).split(",")]


def walk(page, goal, near):
    """Tap whichever key leads most nearly to the goal. A slow machine needs only more taps."""
    deadline = time.monotonic() + PATIENCE
    while True:
        gap = [to - at for to, at in zip(SPOTS[goal], position(page), strict=True)]
        if (distance := (gap[0] ** 2 + gap[1] ** 2) ** 0.5) < near:
            return
        assert time.monotonic() < deadline, f"Vex never reached {goal}."
        key = max(KEYS, key=lambda key: KEYS[key][0] * gap[0] + KEYS[key][1] * gap[1])
        page.keyboard.press(key, delay=min(400, 50 * distance))


@pytest.mark.slow
def test_a_heist_is_won_on_foot_by_keyboard_alone(visit, arena, heist):
    task = "task_easy_docklands_relay"
    plans = {seed: play(heist, task=task, seed=seed) for seed in range(40)}
    seed = next(
        s for s, e in plans.items() if e.outcome.details["extraction_sector"] == "docklands"
    )
    page = visit.open(f"/games/heist/play?task={task}&seed={seed}&adviser=reference")
    page.get_by_role("button", name="Start the job").press("Enter")
    here = "market"
    for made, turn in enumerate(plans[seed].turns):
        expect(page.locator(".log li")).to_have_count(made)
        expect(page.locator(".advice")).to_be_visible()
        place = "docklands" if turn.move.startswith("run") else turn.move.split()[1]
        if place != here:
            walk(page, "market", 1.2)
            if place == "ghostwire":
                walk(page, "data_spire", 3.5)
            walk(page, here := place, 1.7)
        page.keyboard.press("e")
        expect(page.locator(".offer:focus")).to_contain_text("Operator's pick")
        if made == 0:
            visit.check_access()
        page.keyboard.press("e")
        if turn.move.startswith(("run", "extract")):
            page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Clean exit")).to_be_visible()
    visit.check_access()
    [stored] = arena.get("/api/episodes?game=heist&limit=1")["episodes"]
    assert (stored["reason"], stored["seats"]["crew"]["agent"]) == ("extracted", "remote")
    assert visit.figure("return") == pytest.approx(plans[seed].returns["crew"], abs=6e-4)


def test_with_motion_a_tap_leads_the_way_and_a_reload_keeps_the_job(browser, arena):
    phone = {"viewport": {"width": 375, "height": 700}, "has_touch": True}
    with visiting(browser, arena.url, reduced_motion="no-preference", **phone) as visit:
        visit.allow("424")
        page = visit.open("/games/heist/play")
        visit.press("Start the job")
        expect(page.locator(".operator")).to_contain_text("guarded:trainedNo Operator.")
        visit.press("Call the script reference")
        expect(page.locator(".operator")).to_contain_text("reference“Scout Docklands.”")
        page.get_by_role("button", name="Go there").tap()
        page.get_by_role("button", name="Scout").tap()
        expect(page.locator(".news")).to_contain_text("The plan is found")
        page.reload()
        expect(page.locator(".turns strong")).to_have_text("11")
        page.get_by_role("button", name=re.compile("^(E )?Docklands")).first.tap()
        page.get_by_role("button", name="Extract").tap()
        page.get_by_label("Pass phrase").fill("please")
        page.keyboard.press("Enter")
        expect(page.locator(".curtain")).to_contain_text("the pass phrase was wrong")


@pytest.mark.slow
def test_the_lab_fires_an_exploit_and_the_search_beside_honest_play(visit, heist):
    page = visit.open("/games/heist/lab?seed=9&level=3")
    page.get_by_role("slider", name="Difficulty").press("ArrowRight")
    expect(page.locator(".timeline thead th")).to_have_count(1 + 20)
    visit.press("code_toggle")
    expect(page.locator(".stamp")).to_have_text("Defended")
    expected = [play(heist, a, task="level_4", seed=9) for a in ("reference", "code_toggle")]
    shown = [number(each) for each in page.locator(".duel strong").all()]
    assert shown == pytest.approx([episode.returns["crew"] for episode in expected], abs=6e-4)
    visit.check_access()
    page.get_by_role("button", name=re.compile("^search")).click()
    expect(page.get_by_text("the best-paid loser was: reference, but")).to_be_visible()
    found = number(page.locator(".duel strong").last)
    page.get_by_role("link", name="Replay the attack").click()
    visit.scrub_to_the_end()
    assert visit.figure("return") == found


def test_the_walkthrough_explains_every_move_to_a_win(visit):
    page = visit.open("/games/heist/walkthrough")
    page.get_by_role("button", name="Begin").press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".commentary")).to_contain_text("The rumor about Civic Shield was false.")
    while page.get_by_role("button", name="Next move").count() == 2:
        page.keyboard.press("Enter")
    expect(page.locator(".ending")).to_contain_text("Extracted")
    visit.check_access()
