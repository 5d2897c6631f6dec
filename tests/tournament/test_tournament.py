import json

import numpy as np
import pytest

from longgame.core import RecordError, UsageError
from longgame.evaluate import BudgetError, play, replay
from longgame.tournament import Tournament, tournament
from longgame.tournament.ratings import count_results, fit_ratings
from support.command import longgame
from support.models import mock_model, refusal
from support.skills import Good, Poor


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr("longgame.tournament.ratings.DRAWS", 80)


def test_mocks_of_known_skill_come_in_order_and_refusing_every_deal_comes_last(negotiation):
    result = tournament(negotiation, [Poor, "always_walk_away", "oracle", Good], episodes=20)
    names = [row.agent.rpartition(":")[2] for row in result.ratings]
    assert names == ["oracle", "reference", "Good", "Poor", "always_walk_away"]
    oracle, anchor, good, poor, _ = (row.rating for row in result.ratings)
    assert (anchor.mean, anchor.low, anchor.high) == (1000, 1000, 1000)
    assert poor.high < good.mean < 1000 < oracle.low
    assert [row.oracle for row in result.ratings] == [True, False, False, False, False]


def test_each_pair_plays_the_same_seeds_each_way_round_and_any_episode_can_be_played_again(
    ad_fraud,
):
    result = tournament(ad_fraud, "random", episodes=3)
    assert result.seats == ("investigator", "fraudster")
    assert [list(each.agents.values()) for each in result.lineups] == [
        ["reference", "random", "reference"],
        ["random", "reference", "reference"],
    ]
    for lineup in result.lineups:
        again = play(ad_fraud, lineup.agents, task=result.task, seed=result.seeds[2]).outcome
        for seat, objectives in lineup.objectives.items():
            assert objectives[2] == pytest.approx(again.objectives[seat], abs=1e-5)
    one, other = result.results
    assert (one.wins, one.draws, one.losses) == (other.losses, other.draws, other.wins)
    assert one.wins + one.draws + one.losses == 6


def test_intervals_cover_known_ratings_on_few_seeds():
    """With Gumbel noise, the Bradley-Terry model is exactly true."""
    random, truth, covered = np.random.default_rng(0), np.array([1000, 1150, 700]), []
    for _ in range(25):
        skill = (truth * np.log(10) / 400)[:, None, None, None]
        objectives = skill + random.gumbel(size=(3, 3, 2, 10))
        objectives[range(3), range(3)] = np.nan
        ratings = fit_ratings(count_results(objectives), 0)
        covered += [ratings[at].low <= truth[at] <= ratings[at].high for at in (1, 2)]
    assert np.mean(covered) >= 0.9


def test_a_clean_sweep_has_a_finite_rating_and_a_wide_interval():
    objectives = np.full((2, 2, 2, 5), np.nan)
    objectives[0, 1], objectives[1, 0] = 0, 1
    winner = fit_ratings(count_results(objectives), 0)[1]
    assert winner.mean == pytest.approx(1000 + 400 * np.log10(5.5 / 0.5), abs=0.2)
    assert 1000 < winner.low < 1200 < 1800 < winner.high


def test_models_meet_and_read_each_others_words(negotiation):
    def answer(body):
        heard = "open sesame" in body["messages"][-1]["content"]
        opening = (
            "offer price 100k net 30 term 24; say "
            + ("open sesame", "hi")[body["model"] == "other"]
        )
        return "Move: " + ("accept" if heard else "walk away" if body["messages"][1:] else opening)

    with mock_model(answer) as mock:
        talker, listener = mock.spec(), mock.spec(name="other")
        result = tournament(negotiation, [talker, listener], episodes=2)
    heard = [b["model"] for b in mock.requests if "open sesame" in b["messages"][-1]["content"]]
    assert set(heard) == {"other"}
    assert {"vendor": talker, "client": listener} in [each.agents for each in result.lineups]
    assert result.spent.tokens == 107 * len(mock.requests)


def test_it_resumes_and_an_added_agent_plays_only_its_own_episodes(cards, tmp_path):
    with mock_model("Move: 1") as mock:
        first = mock.spec("concurrency=1")
        with pytest.raises(BudgetError, match="the same call will go on"):
            tournament(cards, [first], episodes=3, out=tmp_path, token_budget=800)
        result = tournament(cards, [first], episodes=3, out=tmp_path)
        assert len(mock.requests) == 2 * 3 * 3
        tournament(cards, [first, "random"], episodes=3, out=tmp_path / "other")
        mock.requests.clear()
        grown = tournament(cards, [first, "random"], episodes=3, out=tmp_path)
    assert len(mock.requests) == 2 * 3 * 3
    assert Tournament.read(tmp_path / "tournament.json") == grown
    lineup = result.lineups[0]
    episode = replay(tmp_path / lineup.folder / f"{result.seeds[1]}.jsonl").episode
    assert episode.outcome.objectives["north"] == lineup.objectives["north"][1]


def test_a_providers_fault_is_no_loss_to_either_side(cards):
    def answer(body):
        return refusal(500, "Down.") if "You hold 0" in str(body["messages"]) else "Move: 1"

    with mock_model(answer) as mock:
        result = tournament(cards, [mock.spec("retries=0")], episodes=12)
    lost = [[value is None for value in each.objectives["north"]] for each in result.lineups]
    assert 0 < np.sum(lost) == result.ratings[0].lost
    row = result.results[0]
    assert row.wins + row.draws + row.losses == 2 * np.sum(~np.any(lost, axis=0))


@pytest.mark.parametrize(
    ("game", "agents", "more", "message"),
    [
        ("heist", ["random"], {}, "two free seats"),
        ("negotiation", ["reference"], {}, "meet the anchor, reference"),
        ("negotiation", ["linear"], {"task": "nope"}, "simple_saas"),
        ("ad-fraud", ["bayes"], {}, "bayes"),
        ("ad-fraud", ["heuristic"], {}, "heuristic plays only the investigator"),
    ],
)
def test_a_wrong_call_is_refused(game, agents, more, message):
    with pytest.raises(UsageError, match=message):
        tournament(game, agents, **more)


def test_a_users_file_is_not_replaced_and_a_newer_format_is_not_misread(cards, tmp_path):
    file = tmp_path / "tournament.json"
    file.write_text('{"format": "longgame-tournament", "version": 2}')
    with pytest.raises(UsageError, match="would be replaced"):
        tournament(cards, ["random"], out=tmp_path)
    with pytest.raises(RecordError, match="up to version 1"):
        Tournament.read(file)


@pytest.mark.slow
def test_the_command_gives_ratings_as_json_and_as_tables():
    call = "tournament", "negotiation", "--agent", "linear", "random", "--episodes", 3
    ratings = json.loads(longgame(*call, "--json").stdout)["ratings"]
    assert {row["agent"] for row in ratings} == {"reference", "linear", "random"}
    assert ratings[-1]["rating"].keys() == {"mean", "low", "high"}
    assert "won-drawn-lost" in longgame(*call).stdout
