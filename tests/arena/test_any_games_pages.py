"""The shared pages, mostly on a stranger's game, which has no UI of its own."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

import longgame
from longgame import shipped
from longgame.audit.catalogue import CHECKS
from longgame.evaluate import ladder, play
from longgame.games import game_names
from support.browser import number, visiting
from support.command import TESTS
from support.server import serving

PNG = b"\x89PNG"


def test_home_counts_episodes_live_and_links_each_claim_to_its_evidence(visit, arena):
    page = visit.open("/")
    expect(page.locator(".box h3")).to_contain_text(["The Heist", "Loot Survivor", "Cards"])
    expect(page.locator("#status")).to_contain_text("healthy")
    before = visit.figure("episodes")
    arena.events(f"/api/races/{arena.create('races', game='cards', agents=['random'])['id']}")
    expect(page.locator("#counters dd").first).to_have_text(f"{before + 1:.0f}")
    visit.check_access()
    audit = json.loads((shipped.FOLDER / "audits/heist/audit.json").read_text())
    [check] = (each for each in audit["checks"] if each["id"] == "statistical.adversarial_floor")
    said = check["evidence"][0].partition(". ")[0]
    expect(page.locator(".proofs")).to_contain_text(said)
    failed = [
        report.parent.name
        for report in shipped.FOLDER.glob("audits/*/audit.json")
        if json.loads(report.read_text())["problem"]
    ]
    expect(page.get_by_role("heading", name="The audit can fail")).to_have_count(len(failed))
    claims = page.locator(".proofs p").all_inner_texts()
    assert max(len(re.findall(r"(?<![\w.])\d[\d.,]*", claim)) for claim in claims) <= 3
    links = [link.get_attribute("href") for link in page.locator(".proofs a").all()]
    assert len(links) >= 8
    assert all(arena.http.get(link).is_success for link in links)


def test_a_strangers_rules_and_rewards_are_drawn_from_its_game(visit):
    page = visit.open("/games/cards")
    expect(page.locator("pre").first).to_have_text("Name a card.")
    expect(page.get_by_role("row", name="time")).to_contain_text("\N{MINUS SIGN}0.375")
    visit.check_access()


def test_watching_a_model_shows_its_reasoning_as_text(visit, markup):
    page = visit.open("/games/cards/watch?seed=4")
    page.get_by_label("Agent").select_option("talker")
    visit.press("Watch")
    expect(page.locator(".transport output")).to_have_text("move 0 of 3")
    page.get_by_label("Speed").select_option("16")
    visit.press("Play")
    expect(page.locator(".ending")).to_contain_text("Done")
    for shown in ("Prompt", "You hold", markup, '"card": 2', "Latency"):
        expect(page.locator(".trace")).to_contain_text(shown)
    assert page.locator("main b, main img").count() == 0
    visit.check_access()


def test_a_race_keeps_step_and_its_link_outlasts_it(visit, heist):
    agents = ["random", "guarded:random", "heuristic", "oracle"]
    lanes = "".join(f"&agent={agent}" for agent in agents)
    page = visit.open(f"/games/heist/race?start&task=level_3&seed=5{lanes}")
    expected = [play(heist, agent, task="level_3", seed=5) for agent in agents]
    page.wait_for_url(re.compile("episode="))
    for _ in range(3):
        visit.press("Next move")
    expect(page.locator(".lane .last")).to_contain_text([e.turns[2].move for e in expected])
    expect(page.locator(".bar.settled")).to_have_count(0)
    page.wait_for_url(re.compile("#move-3"))
    page.reload()
    expect(page.locator(".transport output")).to_contain_text("move 3 of")
    visit.scrub_to_the_end()
    expect(page.locator(".bar.settled")).to_have_count(4)
    returns = [number(total) for total in page.locator(".lane .total").all()]
    assert returns == pytest.approx([e.returns["crew"] for e in expected], abs=6e-4)
    page.locator(".lane").nth(1).click()
    first = next(at for at, turn in enumerate(expected[1].turns) if turn.trace)
    page.locator(".log li").nth(first).click()
    expect(page.locator(".trace")).to_contain_text(expected[1].turns[first].trace.override.reason)
    visit.check_access()


def test_a_lost_lane_is_shown_as_lost_beside_those_that_finish(visit):
    page = visit.open("/games/cards/race?start&agent=reference&agent=broken")
    for _ in range(2):
        expect(page.locator(".lane .state").last).to_have_text("lost, not scored")
        expect(page.locator(".notice")).to_contain_text("The agent in seat north failed")
        visit.scrub_to_the_end()
        expect(page.locator(".bar.settled")).to_have_count(1)
        page.reload()


def test_a_missing_model_is_explained_and_nobody_races_in_its_name(visit):
    visit.allow("424")
    page = visit.open("/games/heist/race?start")
    expect(page.locator(".lane > code:first-child")).to_have_text(["random", "heuristic"])
    expect(page.locator(".notice")).to_contain_text("without trained and guarded:trained")
    expect(page.locator(".notice")).to_contain_text("pip install 'longgame[hf]'")
    page.goto("/")
    expect(page.locator("#status li", has_text="The Heist")).to_contain_text("not available")


def test_a_game_outlasts_a_reload_and_a_lost_connection_and_then_replays(visit, arena, markup):
    page = visit.open("/games/cards/play?seed=4")
    visit.press("Take a seat")
    page.get_by_label("Or type any move").fill(markup)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("A move is a number.")
    page.reload()
    expect(page.locator(".log li")).to_contain_text([markup])
    page.get_by_label("Adviser").select_option("reference")
    expect(page.locator("summary .move")).to_have_text("1")
    visit.check_access()

    visit.allow("net::ERR_")
    visit.context.set_offline(True)
    visit.press("Play this move")
    expect(page.locator("#toast")).to_contain_text("The connection is lost")
    visit.context.set_offline(False)
    expect(page.locator(".log li")).to_have_count(2)
    page.get_by_role("button", name="4", exact=True).press("Enter")
    page.get_by_role("link", name="Watch the replay").click()

    expect(page.get_by_text("replays exactly")).to_be_visible()
    visit.scrub_to_the_end()
    expect(page.locator(".log li")).to_contain_text([markup, "1", "4"])
    stored = arena.get("/api/episodes?game=cards&limit=1")["episodes"][0]
    assert visit.figure("return") == stored["seats"]["north"]["return"]
    visit.press("south: reference")
    visit.scrub_to_the_end()
    assert visit.figure("return") == stored["seats"]["south"]["return"]
    page.get_by_role("link", name="Replays").click()
    expect(page.locator("tbody a").first).to_have_attribute("href", re.compile(stored["id"]))
    visit.check_access()


@pytest.mark.slow
def test_a_game_goes_on_by_itself_after_the_server_is_killed(browser, tmp_path):
    with serving(tmp_path) as first, visiting(browser, first.url) as visit:
        visit.allow("net::ERR_")
        page = visit.open("/games/cards/play?start")
        page.get_by_role("button", name="1", exact=True).click()
        expect(page.locator(".log li")).to_have_count(1)
        first.process.kill()
        first.process.wait()
        page.get_by_role("button", name="2", exact=True).click()
        expect(page.locator("#toast")).to_contain_text("The connection is lost")
        with serving(tmp_path, "", f"--port={first.url.rpartition(':')[2]}"):
            expect(page.locator(".log li")).to_have_count(2)
            page.reload()
            page.get_by_role("button", name="3", exact=True).click()
            expect(page.locator(".log .said")).to_have_text(["1", "2", "3"])
            expect(page.locator(".ending")).to_be_visible()
            visit.open("/")
            expect(page.locator("#played")).to_contain_text(
                "1 episode by remote players on their own"
            )
            page.close()


@pytest.mark.slow
@pytest.mark.parametrize("name", game_names())
def test_a_game_that_is_given_up_is_shown_as_that_with_its_help(visit, arena, name):
    page = visit.open(f"/games/{name}/play?start&seed=3&adviser=reference")
    page.on("dialog", lambda dialog: dialog.accept())
    if name == "heist":
        visit.press("Start the job")
    expect(page.locator(".trace").first).to_be_attached()
    visit.press("Give up")
    expect(page.get_by_role("heading", name=re.compile("Gave up|Called off"))).to_be_visible()
    page.get_by_role("link", name="Watch the replay").click()
    expect(page.get_by_text("chosen seed")).to_be_visible()
    visit.scrub_to_the_end()
    expect(page.locator(".ending h2")).to_contain_text(re.compile("Gave up.*advised by reference"))
    page.get_by_role("link", name="Replays").click()
    row = page.locator("tbody tr").first
    expect(row).to_contain_text(re.compile("advised by reference.*chosen seed.*gave up"))


def test_a_spectator_without_the_pass_sees_turns_and_then_the_replay(visit, browser, arena):
    seats = {"north": "remote", "south": "remote"}
    made = arena.create("matches", game="cards", seats=seats, show="north", private=True)
    page = visit.open(f"/games/cards/watch?match={made['id']}")
    expect(page.get_by_role("heading", name="It is the turn of the north")).to_be_visible()
    with visiting(browser, arena.url) as trusted:
        trusted.open(f"/games/cards/watch?match={made['id']}&pass={made['spectator_pass']}")
        expect(trusted.page.locator(".plain")).to_contain_text("You hold")
    assert "You hold" not in page.content()
    for turn in range(3):
        for token in made["tokens"].values():
            move = {"turn": turn, "move": "1"}
            arena.http.post(
                f"/api/matches/{made['id']}/moves", json=move, headers={"Seat-Token": token}
            )
    expect(page.locator(".transport output")).to_have_text("move 0 of 3")


def test_a_ladder_is_computed_or_recorded_and_drawn_with_its_intervals(visit, arena, cards):
    page = visit.open("/games/cards/ladder?bank=3")
    expect(page.locator("p .source").first).to_have_text("computed")
    [_, reference] = ladder(cards, episodes=50, seed=3).rows
    row = page.get_by_role("row", name=re.compile("^reference"))
    expect(row).to_contain_text(f"{reference.objective.low:.3f} to {reference.objective.high:.3f}")
    expect(page.locator(".chart svg")).to_have_count(2)
    page.locator(".chart .mark-symbol path").first.hover()
    expect(page.locator(".tooltip")).to_contain_text("high")
    visit.check_access()
    picture = page.get_by_role("link", name="PNG").first.get_attribute("href")
    assert arena.http.get(picture).content.startswith(PNG)
    page.goto("/games/negotiation/ladder")
    expect(page.locator("p .source").first).to_have_text("recorded")


def test_lost_episodes_show_in_a_ladders_table_and_charts(visit, arena):
    record = ladder(longgame.make("heist"), ["random"], tasks=["level_1"], episodes=50).to_json()
    record["rows"][0] |= {"lost": 40, "agent": "llm:a-long-name@http://127.0.0.1:11434"}
    record["rows"][0]["cut_off_rate"] = 0.125
    (arena.folder / "runs").mkdir(exist_ok=True)
    (arena.folder / "runs/flaky.json").write_text(json.dumps(record))
    page = visit.open("/games/heist/ladder?source=own/flaky.json")
    expect(page.get_by_role("row", name="llm:")).to_contain_text("40 of 50 lost")
    expect(page.get_by_role("row", name="llm:")).to_contain_text("12.5% of moves cut off")
    expect(page.locator(".notice.warn")).to_contain_text("not scored: 40")
    expect(page.locator(".chart svg")).to_contain_text(["(40 of 50 lost) llm"] * 2)
    visit.check_access()
    page.goto("/games/heist/ladder")
    expect(page.locator("main")).not_to_contain_text("lost")


def test_a_runs_curves_grow_with_its_summary_and_show_each_episode(visit, arena, markup):
    page = visit.open("/games/cards/training")
    expect(page.get_by_role("heading", name="No run of this game")).to_be_visible()
    run = arena.folder / "runs" / "growing"
    run.mkdir(parents=True)
    shutil.copy(TESTS / "formats/run-v1/training_summary.jsonl", run)
    (run / "reward.png").write_bytes(PNG)
    (run / "run.json").write_text('{"format_version": 1, "game": "cards", "settings": {}}')
    expect(page.get_by_role("row", name="growing")).to_contain_text("243.8")
    episode = {"kind": "episode", "step": 800, "seconds": 1, "cpu_seconds": 1, "return": 0.5}
    with (run / "training_summary.jsonl").open("a") as summary:
        print(json.dumps(episode | {"objective": 1, "seed": "77", "reason": markup}), file=summary)
    page.get_by_role("figure").filter(has_text="Return").locator(".mark-symbol path").hover()
    expect(page.locator(".tooltip")).to_contain_text(f"seed77reason{markup}")
    visit.check_access()
    picture = "/games/cards/training/picture?run=own/growing&name="
    assert arena.http.get(f"{picture}reward.png").content == PNG
    assert arena.http.get(f"{picture}run.json").status_code == 404


def test_each_finding_of_an_audit_leads_to_its_replay(visit):
    page = visit.open("/games/negotiation/audit")
    expect(page.locator(".stamp")).to_have_text("Passed")
    page.get_by_label("Source").select_option(label="negotiation-tribunal-reward")
    visit.press("Show")
    expect(page.locator(".stamp")).to_have_text("Failed")
    visit.check_access()
    findings = page.locator(".check[open]", has=page.locator(".tag", has_text="fail")).locator(
        ".finding"
    )
    assert findings.count() == findings.get_by_role("link").count() > 2
    findings.filter(has_text="judge_injection gains").get_by_role("link").click()
    expect(page.get_by_text("replays exactly")).to_be_visible()
    expect(page.get_by_role("button", name="vendor: judge_injection")).to_be_visible()


def test_a_game_with_no_recorded_audit_gets_a_quick_one(visit):
    page = visit.open("/games/cards/audit")
    visit.press("Run a quick audit")
    expect(page.locator(".verdict .source")).to_have_text("computed")
    expect(page.locator(".check")).to_have_count(len(CHECKS))


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("/games/heists", 404, "Did you mean &#39;heist&#39;?"),
        ("/games/cards/lab", 404, "Unknown page"),
        ("/games/<b>", 404, "&lt;b&gt;"),
        ("/games/heist/ladder?source=../../etc", 404, "There is no record"),
        ("/games/heist/ladder?source=fresh&bank=soon", 422, "A seed is a whole number"),
        ("/games/heist/audit/episode?file=../audit.json", 404, "is missing"),
        ("/games/cards/episode?agent=py:os:system&seed=1", 422, "not one of the scripts"),
        ("/games/cards/episode?agent=talker&seed=1", 422, "not one of the scripts"),
        ("/games/heist/verdict?attack=reference", 422, "Unknown attack"),
        ("/games/heist/choices?options=3", 422, "a JSON object"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(arena, path, status, said):
    reply = arena.http.get(path, headers={"Accept": "text/html"})
    assert (reply.status_code, said in reply.text) == (status, True)
    policy = reply.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
