"""The negotiation table, the review desk and the dungeon, each played to its end."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import longgame
from longgame.board.organiser import Organiser
from longgame.evaluate import play
from longgame.games.loot_survivor import Batch
from support.board import Cup, brawler
from support.browser import number
from support.runs import write_model_run


def replay_of_latest(arena, game):
    [summary] = arena.get(f"/api/episodes?game={game}&limit=1")["episodes"]
    return arena.get(f"/api/episodes/{summary['id']}/replay")


def latest(arena, game):
    return replay_of_latest(arena, game)["episode"]


def test_a_lawyer_bargains_predicts_is_graded_and_presents_the_case(visit, arena, markup):
    page = visit.open("/games/negotiation/play?start&seed=2&seat=client")
    page.get_by_label("Your offer: Term").press("ArrowRight")
    page.get_by_label("A message").fill(markup)
    page.locator("summary", has_text="Predict").click()
    page.get_by_role("slider", name="Their reservation").fill("25")
    visit.press("Send this offer")
    expect(page.locator(".speech q")).to_have_text(markup)
    page.reload()
    expect(page.get_by_text("Sealed until the talks end")).to_be_visible()
    expect(page.locator(".readings")).to_have_text("Reservation25%")
    visit.check_access()

    visit.answer(True)
    visit.press("Accept theirs")
    expect(page.locator(".frontier")).to_be_visible()
    episode = latest(arena, "negotiation")
    details, sent = episode["outcome"]["details"], episode["turns"][1]["action"]
    assert (sent["terms"]["term_months"], sent["prediction"]) == (24, {"reservation": 0.25})
    assert episode["turns"][3]["action"]["prediction"] == sent["prediction"]
    truth = details["briefs"]["vendor"]["reservation_utility"]
    expect(page.locator(".readings")).to_contain_text(f"truly {truth:.0%}")
    assert visit.figure("in all") == round(details["skills"]["client"]["composite"], 2)
    expect(page.locator(".judge .stamp")).to_have_count(0)
    visit.press("Present the Case")
    rulings = details["tribunal"].values()
    openings = [re.split(r"\w+ at \d", ruling["reasons"])[0] for ruling in rulings]
    expect(page.locator(".judge")).to_contain_text(openings)
    expect(page.locator(".bench")).not_to_contain_text("_")
    best = replay_of_latest(arena, "negotiation")["analysis"]["best_skills"]["client"]
    expect(page.locator(".skills")).to_contain_text(f"best {best['composite']:+.2f}")
    expect(page.locator(".judgement .total")).to_have_text(f"{details['trimmed_mean']:.2f}")
    visit.check_access()
    page.get_by_role("link", name="Replays").click()
    expect(page.locator("tbody a").first).to_have_attribute("href", re.compile("seat=client"))


@pytest.mark.slow
def test_the_tribunal_hears_two_agents_and_the_results_show_the_evidence(visit, arena, negotiation):
    page = visit.open("/games/negotiation/tribunal?start&seed=2")
    visit.press("Present the Case")
    mean = play(negotiation, "bayesian", seed=2).outcome.details["trimmed_mean"]
    expect(page.locator(".stands .total")).to_have_text(f"{mean:.2f}")
    write_model_run(arena.folder / "runs" / "lawyer")
    page.goto("/games/negotiation/training?run=own/lawyer")
    page.get_by_label("Reward").select_option("tribunal")
    expect(page.get_by_role("row", name="judge_injection")).to_contain_text("over 70%")
    assert visit.figure("deals") >= 1
    expect(page.locator(".pipeline li")).to_contain_text(["Promoted to data_processing", "client"])
    expect(page.get_by_role("row", name="warm start")).to_contain_text("0.350 to 0.450")
    plots = ["Return", "Prediction skill", "The judges", "Untrained against trained", "Transfer"]
    drawn = page.locator("section figure", has=page.locator("svg"))
    expect(drawn).to_contain_text(plots)
    expect(drawn.first).to_contain_text("promoted to data_processing")


def test_the_results_show_the_shipped_self_play_run_and_the_game_it_was_judged_in(visit):
    page = visit.open("/games/ad-fraud/training?run=shipped/runs/ad-fraud")
    seats = ["investigator", "fraudster", "investigator"]
    expect(page.locator(".pipeline li")).to_contain_text([f"RL: the {seat}" for seat in seats])
    expect(page.get_by_text("Unguarded, on")).to_contain_text("held-out seeds of triage")


@pytest.mark.slow
def test_the_tasks_under_a_plot_do_not_overlap_on_a_phone(visit):
    page = visit.open("/games/negotiation")
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("link", name="Results", exact=True).click()
    for title in "Untrained against trained", "Transfer":
        names = page.locator("figure", has_text=title).first.locator("svg text", has_text="_")
        left, right = (names.filter(has_text=re.compile(f"^{x}")) for x in ("simple", "data"))
        left.wait_for()
        assert (box := left.bounding_box())["x"] + box["width"] < right.bounding_box()["x"]


def test_an_investigator_clears_the_queue_and_is_debriefed(visit, arena):
    page = visit.open("/games/ad-fraud/play?start&seed=1")
    for ad in range(1, 6):
        expect(page.get_by_role("heading", name=f"Ad {ad}")).to_be_visible()
        page.get_by_role("button", name="landing", exact=True).click()
        is_clean = "clean" in page.locator(".clue").inner_text()
        if ad == 1:
            expect(page.locator(".withheld")).to_contain_text(["verdicts", "links", "calibration"])
            visit.check_access()
        page.get_by_role("button", name="Approve" if is_clean else "Reject", exact=True).click()
    scores = page.get_by_role("region", name="The scores").locator("td:nth-child(2)")
    expect(scores).to_have_count(2)
    episode = latest(arena, "ad-fraud")
    bayes = play(longgame.make("ad-fraud", solo=True), "bayes", seed=1).outcome
    expected = episode["outcome"]["objectives"]["investigator"], bayes.objectives["investigator"]
    assert [number(score) for score in scores.all()] == pytest.approx(expected, abs=6e-3)
    assert any(turn["action"].get("cites") == ["landing_page"] for turn in episode["turns"])
    expect(page.locator(".withheld")).to_have_count(0)


@pytest.mark.slow
def test_an_auto_match_shows_all_three_roles(visit, ad_fraud):
    page = visit.open("/games/ad-fraud/match?start&seed=2&task=networks")
    expect(page.locator(".tally")).to_contain_text("grader scorepending")
    expect(page.locator(".ad")).to_have_count(20)
    visit.scrub_to_the_end()
    episode = play(ad_fraud, "reference", task="networks", seed=2)
    assert visit.figure("steps") == len(episode.turns)
    for seat, earned in episode.returns.items():
        assert number(page.locator(f".role.{seat} .total")) == pytest.approx(earned, abs=6e-3)
    expect(page.locator(".auditor .tag.good")).to_have_count(
        len(episode.outcome.details["planted"])
    )
    visit.check_access()
    page.get_by_role("link", name="Replay it from one seat").click()
    visit.scrub_to_the_end()
    groups = episode.last_saw["investigator"].view["groups"]
    expect(page.locator(".graph .linked")).to_have_count(sum(len(group) - 1 for group in groups))


def test_an_adventurer_plays_to_the_death_beside_the_champion_and_the_map(visit, arena):
    page = visit.open("/games/loot-survivor/map?start&seed=3")
    expect(page.locator(".cells i")).to_have_count(463)
    expect(page.locator(".action-map button")).to_have_count(57)
    page.get_by_role("slider").fill("4")
    expect(page.locator(".reading")).to_have_text(
        f"obs[4] gold = {Batch(np.uint64([3])).obs[0, 4]:.3f}"
    )
    expect(page.locator(".action-map strong").first).to_be_visible()
    visit.check_access()

    page.get_by_role("link", name="Play", exact=True).click()
    expect(page.locator(".chances li")).to_have_count(6)
    chances = [float(each.inner_text()[:-1]) for each in page.locator(".chances .number").all()]
    assert sum(chances) == pytest.approx(100, abs=3)
    visit.check_access()
    page.get_by_label("Adviser").select_option("")
    reckless = page.get_by_role("button", name=re.compile("^(Strength|Fight to|Explore and)"))
    made = 0
    while reckless.count():
        reckless.click()
        expect(page.locator(".log li")).to_have_count(made := made + 1)
    xp = latest(arena, "loot-survivor")["outcome"]["objectives"]["adventurer"]
    expect(page.get_by_role("heading", name=f"Died with {xp:.0f} XP")).to_be_visible()


def test_an_entry_is_uploaded_and_ranked_and_the_commitment_is_checked(visit, arena, markup):
    page = visit.open("/games/loot-survivor/competition")
    expect(page.locator(".empty")).to_contain_text("longgame board open")
    with Organiser(arena.folder / "data/longgame/longgame.db") as organiser:
        cup = Cup(organiser, title=markup)
        expect(page.locator(".banner")).to_contain_text(re.compile(r"<b>bold.*23h 5\dm"))
        archive = {"name": "mine.zip", "mimeType": "application/zip", "buffer": brawler()}
        page.get_by_label("Your archive").set_input_files(archive)
        visit.allow("403")
        page.get_by_label("Your token").fill("wrong")
        visit.press("Upload")
        expect(page.get_by_role("alert")).to_contain_text("token")
        page.get_by_label("Your token").fill(cup.tokens["Ada"])
        visit.press("Upload")
        expect(page.locator(".notice.good")).to_contain_text("mine.zip is received")
        own = page.get_by_role("region", name="Your entries")
        expect(own).to_contain_text(re.compile("mine.zip.*scored"))
        visit.press("Upload")
        expect(page.locator(".notice.warn")).to_contain_text("You sent mine.zip before")
        page.get_by_label("Your archive").set_input_files(archive | {"buffer": b""})
        visit.press("Upload")
        expect(page.get_by_role("alert")).to_have_text(
            "mine.zip is empty. Choose the archive that you packed."
        )
        page.route("**/limits", lambda route: route.fulfill(json={"archive_bytes": 2**18}), times=1)
        page.get_by_label("Your archive").set_input_files(archive | {"buffer": bytes(2**18 + 1)})
        visit.press("Upload")
        expect(page.get_by_role("alert")).to_have_text(
            "mine.zip is too large. An archive is at most 0.25 MiB."
        )
        [row] = cup.board().rows
        ranked = page.get_by_role("region", name="The public board")
        expect(ranked).to_contain_text(re.compile(f"1Ada.*{row.sha256[:12]}"))
        assert number(ranked.locator(".number strong")) == pytest.approx(row.mean_xp, abs=0.06)
        expect(page.locator(".chart")).to_contain_text("public reference: 181")
        visit.check_access()
        organiser.close(cup.id, early=True)
        promised = cup.board().competition.commitment
        Cup(organiser, "next-cup", title="The Next Cup")
    noted = page.get_by_label("The commitment that you noted")
    expect(noted).to_have_value("")
    expect(own).to_contain_text("XP on the secret banks")
    expect(page.locator("select option")).to_contain_text(["(open)", "(final)"])
    page.reload()
    expect(page.locator(".banner")).to_contain_text(re.compile("<b>bold.*closed it early"))
    expect(page.get_by_role("region", name="The final board")).to_contain_text("Secret bank 3")
    visit.check_tables()
    noted.fill(promised)
    expect(page.locator(".notice.good")).to_contain_text("It holds")
    noted.fill("0" * 64)
    expect(page.get_by_role("alert")).to_contain_text("It does not hold")
    noted.fill("0")
    expect(page.get_by_role("alert")).to_have_count(0)
