"""Every action is answered where the player is looking, and the answer says what happened."""

import re

import pytest
from playwright.sync_api import expect

from longgame.evaluate import play
from support.browser import PHONE, TABLES


@pytest.mark.slow
@pytest.mark.parametrize("table", TABLES)
def test_a_warning_and_a_loss_are_in_sight_and_a_lost_game_has_no_controls(visit, table):
    page = visit.page
    page.set_viewport_size(PHONE)
    visit.allow("410")

    def nearly_idle(route):
        about = route.fetch().json()
        assert about["seconds_left"] is None or 0 < about["seconds_left"] <= about["idle_seconds"]
        route.fulfill(json=about | {"seconds_left": 30})

    page.route("**/seat", nearly_idle)
    visit.sit(*table.split())
    page.get_by_role("button", name="Give up").scroll_into_view_if_needed()
    expect(page.get_by_text("Move within 30 seconds")).to_be_in_viewport()
    page.unroute_all(behavior="wait")

    page.route("**/moves", lambda route: route.fulfill(status=410, json={"detail": "It is lost."}))
    visit.answer(True)
    if table == "heist":
        page.locator("button[data-key=noodles]").click()
        visit.press("Lie low")
    else:
        page.get_by_label("Adviser").select_option("reference")
        visit.press("Play this move")
    expect(page.get_by_role("alert")).to_contain_text("It is lost.")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Give up")).to_have_count(0)
    expect(page.get_by_text("Move within")).to_have_count(0)


def test_the_operators_advice_is_in_sight_on_a_phone(visit):
    visit.page.set_viewport_size(PHONE)
    page = visit.open("/games/heist/play?adviser=reference")
    visit.press("Start the job")
    expect(page.locator(".advice")).to_be_in_viewport(ratio=0.9)


@pytest.mark.slow
def test_the_dungeon_says_what_a_button_will_do_and_what_it_did(visit, loot):
    visit.page.set_viewport_size(PHONE)
    page = visit.sit("loot-survivor", "seed=460")
    page.get_by_text("How to play").click()
    visit.play("raise strength")
    expect(page.get_by_role("button", name="Shop")).to_contain_text("you must then buy")
    visit.play("explore")
    expect(page.get_by_role("button", name="Flee")).to_be_disabled()
    expect(page.get_by_role("button", name="Flee")).to_contain_text("risk is 1.2 or less")
    expect(page.locator(".scene")).to_be_in_viewport()
    expect(page.locator(".scene")).to_contain_text("It ambushed you")
    rules = loot.instructions(loot.view(loot.start(next(iter(loot.tasks)), 0), loot.seats[0]))
    assert page.locator("details[open] pre").text_content() == rules
    visit.play("auto attack")
    expect(page.locator(".scene")).to_contain_text(re.compile("You killed the.*The fight cost you"))
    while page.locator("[data-key='raise vitality']").count():
        visit.play("raise vitality")
    potions, cost = re.findall(r"\d+", page.locator("[data-key=potions]").inner_text())[:2]
    gold = int(page.locator("strong.gold").first.inner_text().split()[0])
    visit.play("potions")
    expect(page.locator(".scene")).to_contain_text(f"You bought {potions} potion")
    expect(page.locator(".purse")).to_have_text(f"You have {gold - int(cost)} gold")
    visit.play("shop")
    page.locator("button.item").last.scroll_into_view_if_needed()
    expect(page.locator(".purse")).to_be_in_viewport()
    expect(page.locator("button.item").last).to_contain_text(re.compile(r"buy \d"))


@pytest.mark.slow
def test_the_dungeon_tells_an_escape_from_a_failed_flight(visit):
    page = visit.sit("loot-survivor", "seed=2&option.flee_gate=false")
    for move in ("raise strength", "explore", "flee"):
        visit.play(move)
    expect(page.locator(".scene")).to_contain_text("You escaped the Behemoth")
    for move in ("explore", "flee", *("explore", "raise strength") * 2, "explore", "flee"):
        visit.play(move)
    expect(page.locator(".scene")).to_contain_text("You failed to flee, and it struck you for 24")


@pytest.mark.slow
def test_the_map_ends_on_the_last_observation(visit):
    page = visit.open("/games/loot-survivor/map?seed=7&start&adviser=")
    offered = page.locator(".action-map button:enabled")
    expect(offered.first).to_be_visible()
    while offered.count():
        made = page.locator(".log li").count()
        offered.filter(has_text=re.compile("raise strength|auto explore|auto attack")).first.click()
        expect(page.locator(".log li")).to_have_count(made + 1)
    for _ in range(2):
        expect(page.locator(".ending")).to_contain_text("Died")
        expect(page.locator(".cells i")).to_have_count(463)
        page.get_by_role("slider").fill("1")
        expect(page.locator(".reading")).to_have_text("obs[1] health = 0")
        page.reload()


def test_the_lab_keeps_nothing_of_another_mission_under_an_error(visit):
    visit.allow("422")
    page = visit.open("/games/heist/lab?seed=9")
    expect(page.get_by_role("rowheader", name="reward so far")).to_be_visible()
    page.get_by_label("Seed").fill("soon")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_contain_text("seed")
    expect(page.locator(".timeline")).to_have_count(0)


@pytest.mark.slow
def test_a_false_alarm_is_told_apart_from_a_flag_that_costs_nothing(visit, ad_fraud):
    seats = {"investigator": "random"}
    for auditor in ("reference", "random"):
        episode = play(ad_fraud, seats | {"auditor": auditor}, task="sophisticated", seed=2)
        flags = len(episode.last_saw["auditor"].view["flags"])
        paid = {k: v for turn in episode.turns for k, v in turn.rewards.get("auditor", {}).items()}
        false, true = round(-2 * paid["false_flags"]), round(paid["true_flags"])
        assert false if auditor == "random" else flags > true + false
        page = visit.open(
            f"/games/ad-fraud/match?start&seed=2&agent=random&against.auditor={auditor}"
        )
        visit.scrub_to_the_end()
        expect(page.locator(".auditor .tag", has_text="false alarm")).to_have_count(false)
        expect(page.locator(".auditor .tag", has_text="free")).to_have_count(flags - true - false)
