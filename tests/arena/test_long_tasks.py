"""The tasks with prose: its meaning is in no page or reply until the end."""

import json
import re

import pytest
from playwright.sync_api import expect

import longgame
from longgame.evaluate import play
from longgame.games.ad_fraud.model import SHORT_TOOLS
from longgame.games.negotiation.clauses import contract_of
from longgame.games.negotiation.dialogue.mandates import COUNT

pytestmark = pytest.mark.slow

MEANINGS = re.compile(r'"(claims|meaning|level|broken|truth|temper|tempers|mandates)":')


class Wiretap:
    """All that a page is told of its match, in replies and events."""

    def __init__(self, visit, arena):
        self.page, self.arena, self.replies = visit.page, arena, []
        self.page.on("response", self.replies.append)
        self.page.add_init_script(
            """window.heard = [];
            const listen = EventSource.prototype.addEventListener;
            EventSource.prototype.addEventListener = function (kind, handle) {
                listen.call(this, kind, (event) => heard.push(event.data) && handle(event));
            };"""
        )

    @property
    def match(self):
        return re.search(r"match=([\w-]+)", self.page.url)[1]

    def heard(self):
        own = [
            r for r in self.replies if self.match in r.url and "json" in r.headers["content-type"]
        ]
        texts = [reply.text() for reply in own] + self.page.evaluate("heard")
        assert len(texts) > 5
        return texts

    def episode(self):
        return self.arena.get(f"/api/episodes/{self.match}/replay")["episode"]


def give_up(visit):
    visit.answer(True)
    visit.press("Give up")
    expect(visit.page.locator(".ending")).to_be_visible()


def test_a_crew_reads_reports_runs_a_job_and_learns_who_lied(visit, arena):
    tap, asked = Wiretap(visit, arena), visit.answer(False)
    page = visit.sit("heist-campaign", "seed=2")
    page.locator("[data-key^='run ']").click(force=True)
    expect(page.locator(".crew")).to_contain_text("The asset must be at")
    expect(page.locator(".crew")).to_be_in_viewport()
    assert visit.posts("/moves") == 0
    expected = play("heist-campaign", "reference", seed=2)
    moves = [turn.move for turn in expected.turns]
    moves = moves[: 1 + next(at for at, move in enumerate(moves) if move.startswith("extract"))]
    for move in moves:
        verb, subject = move.split()[0], move.split()[-1]
        if subject in expected.turns[0].saw.view["status"]:
            page.locator(f"[data-key='job {subject}']").click()
        visit.play(move)
        if verb == "ask":
            expect(page.locator(".report[data-answer] blockquote")).to_be_in_viewport(ratio=0.9)
    view = expected.turns[len(moves)].saw.view
    assert (visit.figure("banked"), asked) == (sum(view["banked"].values()), [])
    told = page.locator(".informant blockquote").all_text_contents()
    assert sorted(told) == sorted(report["text"] for report in view["reports"]) != []
    expect(page.locator(".claims, .truly")).to_have_count(0)
    assert not any(map(MEANINGS.search, tap.heard()))
    visit.check_access()

    give_up(visit)
    details = tap.episode()["outcome"]["details"]
    expect(page.locator(".ending")).to_contain_text(f"the most was {details['attainable_worth']}")
    expect(page.locator(".informant .claims li")).to_have_count(sum(map(len, details["claims"])))
    for person in page.locator(".informant").all():
        name = person.locator("strong").first.text_content().lower()
        is_bought = name in details["bought"]
        expect(person.locator(".tag").first).to_have_text("bought" if is_bought else "honest")
        assert is_bought or not person.locator(".claims .bad").count()
    expect(page.locator(".informant .claims .bad")).not_to_have_count(0)


def test_a_crew_has_a_button_for_every_legal_move_and_is_asked_before_a_wasted_one(visit):
    page, asked = visit.sit("heist-campaign", "seed=2"), visit.answer(False)
    game, offered = longgame.make("heist-campaign"), set()
    for building in page.locator(".building").all():
        building.click()
        buttons = page.locator(".campaign [aria-disabled=false]")
        offered.update(buttons.evaluate_all("(all) => all.map((each) => each.dataset.key)"))
    assert offered == set(map(game.spell, game.moves(game.start("campaign_1", 2).crew)))
    favour = page.locator(".faction [data-key^=favour]").first
    visit.play(favour)
    favour.click()
    assert ("are already allies" in asked[0], visit.posts("/moves")) == (True, 1)


def test_a_lawyer_speaks_hears_only_words_and_goes_on_to_the_next_renewal(visit, arena, markup):
    tap, game = Wiretap(visit, arena), longgame.make("negotiation")
    page = visit.sit("negotiation", "task=key_account&seed=2")
    mandate = game.view(game.start("key_account", 2), "vendor").mandate
    lines = {"trade": ["term_months", "price"], "limit": ["uptime_sla", "99.5"], "leave": ["16"]}
    for kind, blanks in lines.items():
        visit.press("Add something to say")
        line = page.locator(".act").last
        for at, value in enumerate([kind, *blanks]):
            line.locator("select:visible").nth(at).select_option(value)
    page.get_by_label("Free text").fill(markup)
    page.get_by_label("Your offer: Price").fill("5")
    worth = page.locator(".reading").first.inner_text()
    visit.check_access()
    visit.play("Send this offer")
    expect(page.locator(".act")).to_have_count(0)
    for _ in range(3):
        visit.play("Send this offer")
    expect(page.locator(".split .speech.client .words")).not_to_have_count(0)
    expect(page.locator(".speech.client .meant, main b, main img")).to_have_count(0)
    for text in tap.heard():
        assert not MEANINGS.search(text)
        view = json.loads(text).get("view") or {"history": []}
        assert not any("acts" in each for each in view["history"] if each["role"] == "client")

    for slider in page.get_by_role("slider", name="Your offer").all():
        slider.press("Home")
    expect(page.get_by_role("button", name="Send this offer")).to_be_disabled()
    expect(page.locator(".reading").first).to_contain_text("breaks your dealbreaker")
    asked = visit.answer(True)
    visit.play("Walk away")
    assert "End this renewal with no deal?" in asked[0]
    expect(page.locator("[data-answer]")).to_contain_text("Renewal 1 is over. No deal")
    expect(page.locator(".reading").first).to_contain_text("100 points")
    visit.play("Send this offer")

    give_up(visit)
    turns = tap.episode()["turns"]
    sent = next(turn["action"] for turn in turns if turn["seat"] == "vendor")
    assert (sent["message"], sent["acts"]) == (
        markup,
        [
            {"kind": "trade", "clause": "term_months", "other": "price"},
            {"kind": "limit", "clause": "uptime_sla", "value": 99.5},
            {"kind": "leave", "value": 16},
        ],
    )
    terms = game.read(sent).terms
    assert worth.endswith(f"a gain of {mandate.gain(contract_of(terms, COUNT))}")
    expect(page.get_by_text(re.compile("A (shark|partner), who"))).to_be_visible()
    page.get_by_role("link", name="Watch the replay").click()
    expect(page.locator(".speech.client .meant")).to_have_count(0)
    visit.scrub_to_the_end()
    page.get_by_role("slider", name="Move").fill("4")
    own = [at for at, turn in enumerate(turns) if turn["seat"] == "vendor"]
    theirs = [t["action"].get("acts", []) for t in turns[: own[4]] if t["seat"] == "client"]
    shown = [
        each.locator(".meant").all_inner_texts() for each in page.locator(".speech.client").all()
    ]
    assert [sum(1 + text.count(";") for text in each) for each in shown] == list(map(len, theirs))


def test_an_investigator_reads_documents_cites_them_and_is_shown_their_meaning(visit, arena):
    tap = Wiretap(visit, arena)
    page = visit.sit("ad-fraud", "task=dossier_networks&seed=4")
    expect(page.locator(".paper")).to_contain_text("The application")
    game = longgame.make("ad-fraud", solo=True)
    cases = game.view(game.start("dossier_networks", 4), "investigator").cases
    held = cases[0].listing.on_file
    shared = next(tool for tool in held if tool in cases[1].listing.on_file)
    cited = next(tool for tool in held if tool != shared)
    expect(page.locator(".deed .actions").first.locator("button")).to_have_text(
        [SHORT_TOOLS[tool] for tool in held]
    )
    for ad in (2, 1):
        page.locator(f"[data-key=ad-{ad}]").click()
        visit.play(SHORT_TOOLS[shared])
    visit.play(SHORT_TOOLS[cited])
    expect(page.locator(".document .paper").last).to_be_in_viewport()
    expect(page.locator(".document summary")).to_have_text(re.compile("Compare with that of ad 2"))
    expect(page.locator(".signal:is(.clean, .mixed, .suspicious), .meaning")).to_have_count(0)
    assert not any(map(MEANINGS.search, tap.heard()))
    page.get_by_role("radio", name="suspicious").last.check()
    page.get_by_role("radio", name="clean").first.check()
    page.reload()
    expect(page.get_by_role("radio", name="suspicious").last).to_be_checked()
    visit.check_access()
    visit.play("Reject")
    expect(page.locator(".bearings")).to_be_in_viewport()

    give_up(visit)
    episode = tap.episode()
    assert episode["turns"][3]["action"]["cites"] == [cited]
    page.locator("[data-key=ad-1]").click()
    truths = episode["outcome"]["details"]["documents"]
    first, second = truths[f"1:{shared}"], truths[f"1:{cited}"]
    expect(page.locator(".meaning")).to_contain_text(
        [
            f"{first['level']}, and you read it as clean",
            f"{second['level']}, and you read it as s",
        ]
    )
    broken = len(first.get("broken", []) + second.get("broken", []))
    expect(page.get_by_text("(broken)")).to_have_count(broken)


@pytest.mark.parametrize(
    ("address", "prose"),
    [
        (
            "heist-campaign/race?task=campaign_3&agent=heuristic&agent=reference",
            ".informant .report",
        ),
        ("negotiation/watch?task=framework_deal", ".words"),
        ("ad-fraud/watch?task=dossiers&seat=auditor", ".document"),
    ],
)
def test_agents_can_be_watched(visit, address, prose):
    page = visit.open(f"/games/{address}&seed=1&start")
    page.wait_for_url(re.compile("episode="))
    expect(page.locator(".claims, .client .meant, .meaning")).to_have_count(0)
    visit.scrub_to_the_end()
    expect(page.locator(prose).first).to_be_attached()
    expect(page.locator(".claims, .client .meant, .meaning").first).to_be_attached()
    visit.check_access()
