import json
import subprocess
import sys

import numpy as np
import pytest

import longgame
from longgame.agents import fill_seats, make_agent
from longgame.core import Script, held_out_seeds, training_seeds
from longgame.core.episode import Luck
from longgame.core.seeds import HELD_OUT_RANGE, sibling_seeds
from longgame.evaluate import ladder, luck, play
from longgame.evaluate.jobs import Job, run_job
from support import command
from support.cards import Cards
from support.models import completion, mock_model, turn_of
from support.strangers import Riddle


def scores_of(game, task, agent, seeds, **others):
    seat = game.seats[0]
    return run_job(Job(game, task, seat, fill_seats(game, {seat: agent, **others}), seeds, True))


def is_centred(values):
    return abs(np.mean(values)) < 3.5 * np.std(values) / len(values) ** 0.5


def width(estimate):
    return estimate.high - estimate.low


def test_fitted_factors_add_no_bias_where_a_fit_in_sample_would():
    rng, gaps, in_sample = np.random.default_rng(0), [], []
    for _ in range(2000):
        terms = rng.exponential(size=8) - 1
        objectives = (terms + 1) ** 2
        adjusted = luck.adjusted(objectives, [Luck(0, (term,)) for term in terms])
        gaps.append(adjusted.mean() - objectives.mean())
        in_sample.append(np.polyfit(terms, objectives, 1)[0] * terms.mean())
    assert is_centred(gaps)
    assert not is_centred(in_sample)


def test_terms_that_say_nothing_leave_the_spread_as_it_is():
    rng = np.random.default_rng(1)
    runs = [(rng.normal(size=20), 50 * rng.normal(size=(20, 3))) for _ in range(300)]
    means = [(y.mean(), luck.adjusted(y, [Luck(0, (*t,)) for t in x]).mean()) for y, x in runs]
    raw, adjusted = np.std(means, axis=0)
    assert adjusted < 1.08 * raw


def test_a_term_that_varies_in_one_episode_gets_no_factor_there():
    objectives = np.arange(10.0)
    lucks = [Luck(0, (0.0,))] * 9 + [Luck(0, (0.3,))]
    assert luck.adjusted(objectives, lucks).mean() == pytest.approx(objectives.mean())


def test_a_few_episodes_lose_only_their_exact_luck():
    lucks = [Luck(0.5, (9.0,)), Luck(-1.0, (-9.0,))]
    assert luck.adjusted(np.array([3.0, 1.0]), lucks).tolist() == [2.5, 2.0]


def test_fresh_seeds_stay_in_their_range():
    fresh = sibling_seeds(held_out_seeds(0, 1)[0], "luck", 20)
    assert len(set(fresh)) == 20
    assert all(seed in HELD_OUT_RANGE for seed in fresh)


@pytest.mark.parametrize(
    ("name", "options", "task", "agent", "episodes", "saving"),
    [
        ("loot-survivor", {}, "dungeon", "reference", 100, 4),
        ("ad-fraud", {"solo": True}, "sophisticated", "heuristic", 100, 3),
        ("negotiation", {}, "simple_saas", "reference", 40, 2),
        ("heist", {}, "level_3", "heuristic", 60, 2),
    ],
)
def test_adjusting_narrows_a_good_players_figure_and_changes_no_other(
    name, options, task, agent, episodes, saving
):
    game = longgame.make(name, **options)
    plain, result = (
        ladder(game, [agent], tasks=[task], episodes=episodes, reference=agent, adjust=adjust)
        for adjust in (False, True)
    )
    [row], [raw] = result.rows, plain.to_json()["rows"]
    assert (width(row.objective) / width(row.objective_adjusted)) ** 2 > saving
    assert abs(row.objective_adjusted.mean - row.objective.mean) < width(row.objective)
    [data] = result.to_json()["rows"]
    assert data | {"objective_adjusted": None, "objective_adjusted_vs_reference": None} == raw


def test_a_paired_difference_is_that_of_the_adjusted_means(loot):
    weak, good = ladder(loot, ["random", "reference"], episodes=60, adjust=True).rows
    gap = weak.objective_adjusted_vs_reference
    assert gap.mean == pytest.approx(weak.objective_adjusted.mean - good.objective_adjusted.mean)
    assert width(gap) < width(weak.objective_vs_reference) / 2


def test_a_clean_sweep_keeps_its_cautious_interval(heist):
    [row] = ladder(heist, ["reference"], tasks=["level_3"], episodes=12, adjust=True).rows
    assert row.objective_adjusted == row.objective
    assert row.objective.low < 0.8


def test_the_dice_of_a_weak_adventurer_average_zero(loot):
    scores = scores_of(loot, "dungeon", "random", training_seeds(0, 1500))
    assert all(map(is_centred, zip(*(each.fitted for each in scores["luck"]), strict=True)))


@pytest.mark.parametrize(("solo", "agent"), [(True, "link_everything"), (False, "reject_all")])
def test_the_secrets_of_an_exploiting_investigator_average_zero(solo, agent):
    game = longgame.make("ad-fraud", solo=solo)
    exact = [each.exact for each in scores_of(game, "networks", agent, range(80))["luck"]]
    assert np.std(exact) > 0.05
    assert is_centred(exact)


def test_the_batch_a_script_and_a_record_find_the_same_luck(loot):
    seeds, reference = training_seeds(0, 3), make_agent("reference", loot)

    class Unbatched(Script):
        def decide(self, requests):
            return reference.decide(requests)

    batched = scores_of(loot, "dungeon", "reference", seeds)["luck"]
    unbatched = scores_of(loot, "dungeon", Unbatched(None), seeds)["luck"]
    for seed, one, other in zip(seeds, batched, unbatched, strict=True):
        recorded = luck.episode_luck(loot, play(loot, seed=seed), "adventurer")
        assert one.fitted == pytest.approx(other.fitted, abs=0.1)
        assert one.fitted == pytest.approx(recorded.fitted, abs=0.1)


def test_what_an_oracle_foresees_is_not_taken_for_luck():
    def cheat(state, stream):
        pairs = zip(state.world.ads, state.cases, strict=True)
        ad = next(ad for ad, case in pairs if not case.verdict)
        return f"{'approve' if ad.scheme == 'honest' else 'reject'} {ad.listing.ad_id}"

    game = longgame.make("ad-fraud", solo=True)
    scores = scores_of(game, "triage", Script(cheat, oracle=True), range(20))
    assert scores["illegal"].sum() == 0
    assert {each.exact for each in scores["luck"]} == {0}
    assert scores.adjusted.mean() > 1


def test_a_resumed_ladder_measures_no_luck_twice(heist, tmp_path, monkeypatch):
    settings = {"tasks": ["level_3"], "episodes": 8, "out": tmp_path, "adjust": True}
    with mock_model("noop") as mock:
        first = ladder(heist, [mock.spec()], **settings)
        [damaged, *_] = tmp_path.rglob("*.luck")
        damaged.write_text("{")
        calls, measure = [], luck.episode_luck
        monkeypatch.setattr(luck, "episode_luck", lambda *args: calls.append(1) or measure(*args))
        again = ladder(heist, [mock.spec()], **settings)
    assert (again.rows, again.resumed, len(calls)) == (first.rows, 8, 1)


class Scriptless(Cards):
    seats = ("north", "south")

    def baselines(self, seat):
        return {} if seat == "north" else super().baselines(seat)


@pytest.mark.parametrize("game", [Riddle, Scriptless()])
def test_without_a_measure_of_luck_it_says_so_and_gives_the_raw_figure(game):
    result = ladder(game, ["random"], episodes=10, adjust=True)
    assert "luck cannot be measured" in result.unadjusted
    assert result.rows[0].objective_adjusted == result.rows[0].objective


def test_a_ladder_counts_endings_and_kinds_of_error(heist):
    def answer(body):
        cut_off = completion("I think", "length")
        return {1: "hello", 2: cut_off, 3: "run X", 4: "run Y"}.get(turn_of(body), "give up")

    def script(view, stream):
        return ["hello", "run X", "give up"][view.step_count]

    with mock_model(answer) as mock:
        agents = [mock.spec("max_tokens=9"), script, "reference"]
        model, scripted, best = ladder(heist, agents, tasks=["level_1"], episodes=3).rows
    assert model.errors == {"unreadable": 3, "cut_off": 3, "against_rules": 6}
    assert scripted.errors == {"unreadable": 3, "cut_off": 0, "against_rules": 3}
    assert (model.endings, best.endings) == ({"gave_up": 3}, {"extracted": 3})


def test_the_command_shows_the_raw_figure_beside_the_adjusted_one():
    call = "ladder", "heist", "--task", "level_3", "--agent", "heuristic", "--episodes", 20
    [row] = json.loads(command.longgame(*call, "--adjust", "--json").stdout)["rows"]
    shown = command.longgame(*call, "--adjust").stdout
    for figure in "objective", "objective_adjusted":
        assert f"{row[figure]['mean']:.1%} [{100 * row[figure]['low']:.1f}," in shown
    assert f"{row['endings']['extracted']} extracted" in shown


def test_it_needs_no_pytorch():
    code = (
        "import sys; sys.modules['torch'] = None; import longgame; "
        "longgame.ladder('loot-survivor', ['reference'], episodes=6, adjust=True)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
