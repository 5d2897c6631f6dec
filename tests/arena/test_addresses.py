"""The address leads back to what was shown, for the player and for anyone whom they send it to."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import TABLES, visiting

RESULT = ".ending, .curtain-card:has(.counters)"


@pytest.mark.slow
@pytest.mark.parametrize("table", TABLES)
def test_a_finished_game_outlasts_a_reload_and_back_and_can_be_shared(visit, browser, arena, table):
    visit.allow("404")
    page = visit.sit(*table.split())
    with visiting(browser, arena.url) as friend:
        friend.allow("404")
        friend.open(page.url).wait_for_url(re.compile("/watch"))
        expect(friend.page.locator(".transport")).to_be_visible()
        assert friend.posts("/matches") == 0

        visit.answer(True)
        visit.press("Give up")
        expect(page.locator(RESULT)).to_contain_text(re.compile("You gave (the job )?up"))
        expect(page.get_by_role("button", name="Review the moves")).to_be_visible()
        figures, address = page.locator(RESULT).locator(".counters").first.text_content(), page.url
        page.reload()
        expect(page.locator(RESULT)).to_contain_text(figures)
        page.get_by_role("link", name="Watch the replay").click()
        expect(page.get_by_text("replays exactly")).to_be_visible()
        page.go_back()
        expect(page.locator(RESULT)).to_contain_text(figures)
        expect(friend.open(address).locator(RESULT)).to_contain_text(figures)
    assert visit.posts("/matches") == 1


def test_back_from_a_new_game_leads_to_the_last_result(visit):
    page = visit.sit("cards")
    for made in range(1, 4):
        page.get_by_role("button", name="1", exact=True).click()
        expect(page.locator(".log li")).to_have_count(made)
    visit.press("Play again")
    expect(page.locator(".ending")).to_have_count(0)
    page.go_back()
    expect(page.locator(".ending")).to_contain_text("Done")
    page.go_forward()
    expect(page.get_by_role("button", name="Give up")).to_be_visible()


def test_another_games_address_does_not_show_the_unfinished_one(visit):
    page = visit.sit("ad-fraud", "task=sophisticated")
    page.get_by_role("button", name="Reject", exact=True).click()
    expect(page.locator(".log li")).to_have_count(1)
    visit.open("/games/ad-fraud/play?task=networks&start")
    expect(page.get_by_text("You have an unfinished game")).to_be_visible()
    expect(page.get_by_label("Task")).to_have_value("networks")
    expect(page.locator(".log")).to_have_count(0)
    page.get_by_role("link", name="Go back to it").click()
    for _ in range(2):
        expect(page.locator(".log li")).to_have_count(1)
        expect(page.get_by_label("Task")).to_have_value("sophisticated")
        visit.open("/games/ad-fraud/play")
    assert (visit.posts("/matches"), visit.posts("/forfeit")) == (1, 0)


def test_a_shared_race_opens_paused_on_the_same_lane_and_move(visit, browser, arena):
    page = visit.open("/games/cards/race?start&agent=random&agent=talker&agent=reference")
    expect(page.locator(".lane[aria-current=true]")).to_contain_text("talker")
    page.wait_for_url(re.compile("episode="))
    page.locator(".lane").first.click()
    visit.press("Next move")
    page.wait_for_url(re.compile("#move-1-lane-1"))
    with visiting(browser, arena.url, reduced_motion="no-preference") as friend:
        shared = friend.open(page.url)
        expect(shared.locator(".lane[aria-current=true]")).to_contain_text("random")
        expect(shared.locator(".transport output")).to_have_text("move 1 of 3")
        expect(shared.get_by_role("button", name="Play", exact=True)).to_be_visible()
        expect(shared.get_by_role("button", name="Copy the link to this move")).to_be_visible()


@pytest.mark.slow
def test_a_claim_leads_to_its_figure_or_its_open_check(visit):
    page = visit.open("/")
    proofs = {
        proof.get_by_role("link").get_attribute("href"): proof.locator("p").inner_text()
        for proof in page.locator(".proofs li").all()
    }
    for address in (address for address in proofs if "/audit?" in address):
        check = visit.open(address).locator(f"details[id='{address.partition('#')[2]}']")
        expect(check).to_have_attribute("open", "")
        expect(check).to_be_in_viewport()
    page.locator("details:not([open]) > summary").first.click()
    opened = page.evaluate("location.hash")[1:]
    page.reload()
    expect(page.locator(f"details[id='{opened}'].check")).to_have_attribute("open", "")

    [address] = [address for address in proofs if "/negotiation/training" in address]
    expect(visit.open(address).locator(".claim")).to_have_text(proofs[address])
    first = page.locator("td:has(strong + small)").first
    expect(first).to_contain_text(
        re.compile("greedy play, on [0-9]+ held-out seeds of simple_saas")
    )
    assert f"to {float(first.locator('strong').inner_text()):.2f}," in proofs[address]
    expect(page.get_by_role("row", name="the agent trained")).to_contain_text(
        first.locator("strong").inner_text()
    )
