"""The shipped recipes' own teachers."""

import pytest

import longgame
from longgame.evaluate import ladder, play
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


@pytest.mark.parametrize("task", longgame.make("negotiation").chosen_tasks(None))
def test_the_negotiations_teacher_is_paid_for_predictions_that_a_model_is_shown_whole(task):
    game, teacher = longgame.make("negotiation"), RECIPES["negotiation"].warm_start.teacher
    [row] = ladder(game, [teacher], tasks=[task], episodes=100, workers=1).rows
    if task in RECIPES["negotiation"].tasks:
        assert row.metrics["prediction"].low > 0
    else:
        assert row.metrics["prediction"].mean == 0
    for seed in range(20):
        for turn in play(game, teacher, task=task, seed=seed).turns:
            if turn.seat == "vendor":
                move = game.read(turn.move)
                assert move.action_type != "walk_away"
                assert game.spell(game.parse(game.abbreviate(move))) == game.spell(move)
