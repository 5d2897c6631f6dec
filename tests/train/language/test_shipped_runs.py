import json

import numpy as np
import pytest

import longgame
from longgame.agents import make_agent
from longgame.agents.language.adapters import SHIPPED_RUNS, shipped_seats
from longgame.core import UsageError
from longgame.evaluate import play
from longgame.games import game_names
from longgame.train.folder import RunFolder
from longgame.train.language.plan import Plan
from longgame.train.recipe import load_recipe

RECIPES = {name: f"{name}-dagger" for name in ("heist", "negotiation", "ad-fraud")}
GAMES = [name for name in game_names() if shipped_seats(name)]


@pytest.mark.parametrize("name", GAMES)
def test_a_shipped_run_is_the_whole_of_its_recipe(name):
    run, settings = RunFolder(SHIPPED_RUNS / name), load_recipe(RECIPES[name])
    assert load_recipe(run.path / "recipe.toml") == settings
    assert run.description()["rules_version"] == longgame.make(name).rules_version
    steps = [line["step"] for line in run.lines() if line["kind"] == "progress"]
    assert steps == list(range(1, Plan.of(settings).steps + 1))


@pytest.mark.parametrize("name", GAMES)
def test_trained_plays_the_episodes_that_its_comparison_reports(name, small_model):
    """Rounding on another processor may change a rare one."""
    run = RunFolder(SHIPPED_RUNS / name)
    game = longgame.make(name, **load_recipe(run.path / "recipe.toml").options)
    lines = map(json.loads, (run.path / "comparison_episodes.jsonl").read_text().splitlines())
    recorded = [line for line in lines if (line["stage"], line["decoding"]) == ("RL", "greedy")][:3]
    played = [play(game, "trained", task=line["task"], seed=line["seed"]) for line in recorded]
    returns = [episode.returns[game.seats[0]] for episode in played]
    assert np.isclose(returns, [line["return"] for line in recorded], atol=0.02).sum() >= 2


@pytest.mark.parametrize("name", RECIPES)
def test_a_room_offers_trained_in_just_the_seats_that_ship(name):
    assert sorted(longgame.make(name).ui.models.get("trained", ())) == shipped_seats(name)


def test_trained_is_refused_where_no_model_ships_or_with_a_name(loot, heist):
    with pytest.raises(UsageError, match="No trained model comes with loot-survivor"):
        make_agent("trained", loot)
    with pytest.raises(UsageError, match="only settings"):
        make_agent("trained:mine", heist)
