"""The shipped recipes' own teachers."""

import pytest

import longgame
from longgame.evaluate import ladder
from longgame.train.recipe import load_recipe

RECIPES = {name: load_recipe(f"{name}-dagger") for name in ("heist", "negotiation", "ad-fraud")}


@pytest.mark.parametrize(
    ("name", "least"), [("heist", 0.99), ("negotiation", 0.8), ("ad-fraud", 1)]
)
def test_a_teacher_is_about_as_good_as_reference(name, least):
    game, recipe = longgame.make(name), RECIPES[name]
    for task in recipe.tasks:
        agents = [recipe.warm_start.teacher, "reference"]
        rows = ladder(game, agents, tasks=[task], episodes=60, workers=1).rows
        means = {row.agent: row.objective.mean for row in rows}
        assert means[agents[0]] >= least * means["reference"], task
