"""The shipped recipes' own teachers."""

import pytest

import longgame
from longgame.agents import make_agent
from longgame.core import Agent, Decision
from longgame.evaluate import ladder, play
from longgame.train.recipe import load_recipe

RECIPES = {name: load_recipe(f"{name}-dagger") for name in ("heist", "negotiation", "ad-fraud")}


class Wayward(Agent):
    """Asks the teacher at every turn, as DAgger does, and often plays something else."""

    def __init__(self, game, teacher):
        self.game, self.teacher, self.labels = game, teacher, []

    def decide(self, requests):
        decisions = []
        for request, label in zip(requests, self.teacher.decide(requests), strict=True):
            self.labels.append(self.game.abbreviate(self.game.read(label.move)))
            stream = request.sitting.stream
            other = stream.choice(["nonsense", stream.choice(self.game.moves(request.view))])
            decisions.append(Decision(other if stream.random() < 0.4 else label.move))
        return decisions


@pytest.mark.parametrize("name", RECIPES)
def test_a_teacher_has_a_legal_label_wherever_a_student_strays(name):
    game, recipe = longgame.make(name), RECIPES[name]
    for seat in recipe.seats or game.seats[:1]:
        for seed, task in enumerate(recipe.tasks * 12):
            student = Wayward(game, make_agent(recipe.warm_start.teacher, game, seat))
            episode = play(game, {seat: student}, task=task, seed=seed)
            state, labels = game.start(task, seed), iter(student.labels)
            for turn in episode.turns:
                if turn.seat == seat:
                    assert game.step(state, seat, next(labels)).error is None
                state = game.step(state, turn.seat, turn.move).state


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
