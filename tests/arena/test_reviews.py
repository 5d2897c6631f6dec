"""A review says what each move cost. It is made once, apart from play, and only after the end."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from longgame.core.errors import WorkerError
from longgame.evaluate import play, review_episode, review_process
from longgame.match.record import episode_bytes, parse_record
from longgame.serve.arena.job_cache import JobCache
from longgame.serve.http_errors import RefusalError
from support.browser import visiting


@pytest.mark.slow
def test_a_players_blunder_is_found_after_the_game_and_at_its_address(visit, browser, arena):
    page = visit.sit("heist", "task=level_1&seed=3")
    page.locator("button[data-key=docklands]").click()
    visit.play(page.locator(".offer", has_text="Scout").first)
    visit.answer(True)
    visit.press("Give up")
    with page.expect_response(re.compile("/review")) as answered:
        page.get_by_role("button", name="Review the moves").dblclick()
    review = answered.value.json()
    loss, better = review["moves"][1]["loss"]["mean"], review["moves"][1]["better"]
    said = re.compile(f"Move 2: give up.*It cost {loss:.2f}.*Better was {better}")
    assert loss > 0.5
    expect(page.locator(".review-now")).to_contain_text(said)
    expect(page.locator(".review-chart .mistake")).to_have_count(1)
    expect(page.locator(".review-chart .cursor")).to_have_attribute("x", "1")
    visit.check_access()
    assert arena.log.count(f"{answered.value.url.removeprefix(arena.url)} ") == 1

    expect(page.get_by_role("link", name="See it in the replay")).to_be_visible()
    with visiting(browser, arena.url) as friend:
        expect(friend.open(page.url).locator(".review-now")).to_contain_text(said)
        friend.page.get_by_role("link", name="See it in the replay").click()
        expect(friend.page.locator(".transport output")).to_have_text("move 2 of 2")
        expect(friend.page.locator(".review-now")).to_contain_text(said)
        friend.page.locator(".review-chart svg").click(position={"x": 2, "y": 20})
        expect(friend.page.locator(".transport output")).to_have_text("move 1 of 2")
        expect(friend.page.locator(".review-now")).to_contain_text("Move 1: scout")


@pytest.mark.slow
def test_a_replay_shows_the_commands_figures_for_the_seat_that_is_shown(visit, arena, cards):
    race = arena.create("races", game="cards", seat="south", agents=["random"], seed=5)
    [stored] = arena.events(f"/api/races/{race['id']}")[-1]["episodes"]
    page = visit.open(f"/games/cards/replay?episode={stored['id']}&seat=south&review=1")
    page.get_by_text("Every move", exact=True).click()
    served = arena.get(f"/games/cards/episodes/{stored['id']}/review?seat=south")
    episode, _ = parse_record(arena.http.get(f"/api/episodes/{stored['id']}/record").content, "")
    again = review_episode(episode, seat="south", rollouts=served["rollouts"], game=cards)
    assert [each.turn for each in again.moves] == [2, 4, 6]
    rows = [f"{at}{m.move}{m.loss.mean:.2f}" for at, m in enumerate(again.moves, 1)]
    expect(page.locator(".review tbody tr")).to_contain_text(rows)
    assert visit.figure("added by luck, roughly") == round(again.luck, 2)
    visit.press("north: reference")
    expect(page.get_by_role("button", name="Review the moves")).to_be_visible()


@pytest.mark.slow
def test_play_goes_on_during_a_review_which_is_made_once_and_only_after_the_end(arena):
    path, players = arena.match("cards", seats={"north": "remote", "south": "remote"})
    own = f"/games/cards/episodes/{path.rpartition('/')[2]}/review"
    assert arena.http.get(own).status_code == 404
    heavy = "/games/negotiation/episode/review?agent=linear&task=framework_deal&seed=1"
    with ThreadPoolExecutor() as pool:
        asked = [pool.submit(arena.get, heavy) for _ in range(2)]
        players["north"].request("POST", "/forfeit", {}).raise_for_status()
        # The north has left, and still may not know the card that the south is playing for.
        assert arena.http.get(own).status_code == 404
        for _ in range(3):
            players["south"].move("1")
        assert not any(each.done() for each in asked)
    first, second = (each.result() for each in asked)
    assert first == second == arena.get(heavy)
    assert not first["is_complete"]
    assert arena.get(own)["ending"]
    assert arena.http.get(f"{own}?seat=west").status_code == 422


def test_a_review_that_overruns_is_stopped(monkeypatch, heist):
    monkeypatch.setattr(review_process, "SPARE_SECONDS", 0)
    with pytest.raises(WorkerError, match="took too long"):
        review_process.review_apart(episode_bytes(play(heist)), None, 0.001)


def test_a_job_is_kept_by_its_key_unless_it_may_go_better_next_time():
    calls = []

    def work(data):
        calls.append(data)
        if len(calls) == 1:
            raise RefusalError(503, "Busy.")
        return data

    async def ask():
        jobs = JobCache()
        with pytest.raises(RefusalError):
            await jobs.result(work, "first", key=1)
        return [await jobs.result(work, data, key=1) for data in ("second", "third")]

    with ThreadPoolExecutor() as pool:  # The browser's event loop may hold this thread.
        assert pool.submit(asyncio.run, ask()).result() == ["second", "second"]
