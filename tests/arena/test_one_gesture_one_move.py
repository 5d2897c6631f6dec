"""A gesture makes one move, on what the player saw, and a ruinous one is asked about first."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import PHONE

MOST_STEPS = 50
MOVE_BUTTONS = (
    ".theatre > :first-child button[data-key]:enabled:not([aria-current], [aria-disabled=true]), "
    "[data-key=advised]"
)
CRAWLS = {
    "cards/play?seed=1": {"0", "4", "advised"},
    "negotiation/play?seed=2": {"Send this offer", "Accept theirs", "Ask about", "Walk away"},
    "ad-fraud/play?seed=4&task=networks": {"landing", "Reject", "link", "Finish the review"},
    "negotiation/play?seed=2&task=key_account": {"Send this offer", "Accept theirs", "Walk away"},
    "ad-fraud/play?seed=4&task=dossier_networks": {"Approve", "Reject", "link"},
    "heist-campaign/play?seed=2": {"ask", "scout", "pact", "favour", "deploy", "run", "extract"},
    "loot-survivor/play?seed=3": {"raise strength", "explore", "attack", "shop", "buy"},
    "loot-survivor/map?seed=3": {"raise strength", "explore", "attack"},
}


def click_again(page, button):
    """A double click's second half, however long the answer to its first half took."""
    button.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


@pytest.mark.slow
@pytest.mark.parametrize("address", CRAWLS)
def test_a_double_click_on_any_move_button_makes_one_move(visit, address):
    page = visit.open(f"/games/{address}&start&adviser=reference")
    visit.answer(True)
    buttons, tried, made, sent = page.locator(MOVE_BUTTONS), set(), 0, 0
    while not CRAWLS[address] <= tried:
        assert sent < MOST_STEPS, f"Only these were reached: {tried}"
        expect(page.locator("[data-key=advised]")).to_have_attribute("aria-disabled", "false")
        for partner in page.locator(".linking select").all():
            partner.select_option(index=1)
        if (advice := page.locator("summary .move").inner_text()).startswith("run "):
            page.locator(f"[data-key='job {advice.split()[1]}']").click()
        keys = buttons.evaluate_all("(all) => all.map((each) => each.dataset.key)")
        kinds = [
            key.split()[0] if "campaign" in address else key.rstrip(" 0123456789") or key
            for key in keys
        ]
        # What has not been tried comes first. Otherwise the adviser moves the game on.
        at = next((at for at, kind in enumerate(kinds) if kind not in tried), -1)
        tried.add(kinds[at])
        buttons.nth(at).click()
        made, sent = made + 1, sent + 1
        expect(page.locator(".log li")).to_have_count(made)
        expect(page.locator(".moving")).to_have_count(0)
        if page.locator(".ending").count():
            click_again(page, page.get_by_role("button", name="Play again"))
            dealt = visit.posts("/matches")
            page.get_by_role("button", name="Play again").dblclick()
            expect(page.locator(".ending")).to_have_count(0)
            assert visit.posts("/matches") == dealt + 1
            made = 0
        else:
            click_again(page, buttons.first)
        assert visit.posts("/moves") == sent


def test_a_double_click_in_the_heist_deals_once_and_moves_once(visit):
    page = visit.open("/games/heist/play?seed=1&adviser=")
    with visit.holding("**/api/matches") as until_asked:
        for _ in range(2):
            visit.press("Start the job")
            until_asked()
        assert visit.posts("/matches") == 1
    deals = {"docklands": "Scout", "data_spire": "Deploy", "intel": "Buy", "ghostwire": "pact"}
    for made, (place, deal) in enumerate((deals | {"noodles": "Lie low"}).items()):
        page.locator(f"button[data-key={place}]").click()
        offer = page.locator(".offer", has_text=deal).first
        click_again(page, offer)
        assert visit.posts("/moves") == made
        offer.dblclick()
        expect(page.locator(".log li")).to_have_count(made + 1)
        assert visit.posts("/moves") == made + 1


def test_a_held_key_makes_one_move(visit):
    page = visit.sit("cards")
    page.get_by_role("button", name="2", exact=True).focus()
    page.keyboard.down("Enter")
    expect(page.locator(".log li")).to_have_count(1)
    page.keyboard.down("Enter")
    assert visit.posts("/moves") == 1


def test_a_click_is_for_the_button_that_was_pressed_unless_the_mouse_leaves_it(visit):
    page = visit.sit("cards")
    page.get_by_role("button", name="1", exact=True).hover()
    page.mouse.down()
    page.get_by_role("button", name="4", exact=True).hover()
    page.mouse.up()
    assert visit.posts("/moves") == 0
    page.get_by_role("button", name="2", exact=True).hover()
    page.mouse.down()
    page.locator(".how-to").evaluate("(above) => { above.open = true; }")
    page.mouse.up()
    expect(page.locator(".log .said")).to_have_text(["2"])


def test_what_is_chosen_while_the_form_waits_for_the_server_is_what_is_dealt(visit):
    page = visit.open("/games/negotiation/play?adviser=")
    seat = page.get_by_label("Seat")
    expect(seat).to_be_visible()
    with visit.holding("**/choices?*"):
        seat.select_option("client")
        page.get_by_label("Task").select_option("data_processing")
        visit.press("New game")
    page.wait_for_url(re.compile("seat=client&against.vendor=.*task=data_processing.*match="))
    expect(page.get_by_label("Task")).to_have_value("data_processing")


def test_a_move_in_another_tab_is_shown_as_that_and_a_late_one_is_not_played(visit):
    visit.allow("409")
    first, second = visit.sit("cards"), visit.context.new_page()
    second.goto(first.url)
    second.get_by_role("button", name="1", exact=True).click()
    expect(first.locator(".pinned")).to_contain_text("moved on in another tab")
    expect(first.locator(".log .said")).to_have_text(["1"])

    with visit.holding("**/moves"):
        first.get_by_role("button", name="4", exact=True).click()
        second.get_by_role("button", name="2", exact=True).click()
        expect(second.locator(".log li")).to_have_count(2)
    expect(first.locator(".pinned")).to_contain_text("Your move was not played")
    expect(first.locator(".log .said")).to_have_text(["1", "2"])


@pytest.mark.slow
def test_a_ruinous_move_at_the_table_asks_first_and_is_explained_after(visit, negotiation):
    state = negotiation.start("simple_saas", 2)
    assert negotiation.to_move(state) == ("vendor",)
    page, asked = (
        visit.sit("negotiation", "seed=2&seat=client&against.vendor=silent_hardliner"),
        visit.answer(False),
    )
    visit.press("Accept theirs")
    assert (len(asked), visit.posts("/moves")) == (1, 0)
    assert "worse for you than no deal" in asked[0]
    for turn in range(1, negotiation.view(state, "client").max_turns):
        visit.press("Send this offer")
        expect(page.locator(".log li")).to_have_count(turn)
    expect(page.get_by_text("You have the last word")).to_be_visible()
    visit.press("Send this offer")
    assert "no deal?" in asked[1]
    visit.answer(True)
    visit.press("Send this offer")
    expect(page.locator(".ending")).to_contain_text("an offer that nobody could answer")
    visit.press("Play again")
    expect(page.locator(".ending")).to_have_count(0)
    visit.press("Accept theirs")
    expect(page.locator(".ending")).to_contain_text("so that side wins no share")


def test_the_desk_names_the_ad_beside_its_buttons_and_draws_the_links_made(visit):
    visit.page.set_viewport_size(PHONE)
    page, asked = visit.sit("ad-fraud", "task=networks&seed=4"), visit.answer(False)
    page.locator("[data-key=ad-11]").click()
    page.get_by_role("button", name="Reject", exact=True).click()
    bearings = page.locator(".bearings")
    expect(bearings).to_contain_text(
        re.compile(r"Ad 11 is rejected. This is ad 12, .* actions left")
    )
    expect(bearings).to_be_in_viewport()
    for made, ad in enumerate((12, 11), 2):
        page.locator(f"[data-key=ad-{ad}]").click()
        page.get_by_label("The ad to link it to").select_option("14")
        visit.press(f"Link ad {ad} to")
        expect(page.locator(".log li")).to_have_count(made)
    spots = {
        ad: page.locator(".graph g", has_text=re.compile(f"^{ad}$"))
        .locator("circle")
        .get_attribute("cx")
        for ad in (11, 12, 14)
    }
    drawn = [
        (line.get_attribute("x1"), line.get_attribute("x2"))
        for line in page.locator(".linked").all()
    ]
    assert drawn == [(spots[12], spots[14]), (spots[11], spots[14])]
    visit.press("Finish the review")
    assert "with no verdict will run" in asked[0]
    assert visit.posts("/moves") == 3
