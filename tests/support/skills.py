"""Mocks of known skill, for any game."""

from longgame.core import Agent, Decision


class Sloppy(Agent):
    """`reference`, but for a share of random moves."""

    def __init__(self, game, chance):
        self.game, self.chance = game, chance
        self.scripts = {seat: game.baselines(seat)["reference"] for seat in game.seats}

    def begin(self, sitting):
        self.scripts[sitting.seat].begin(sitting)

    def decide(self, requests):
        decisions = self.scripts[requests[0].sitting.seat].decide(requests)
        return [
            Decision(self.game.random_move(request.view, request.sitting.stream))
            if self.chance and request.sitting.stream.random() < self.chance
            else decision
            for request, decision in zip(requests, decisions, strict=True)
        ]


class Perfect(Sloppy):
    def __init__(self, game):
        super().__init__(game, 0)


class Good(Sloppy):
    def __init__(self, game):
        super().__init__(game, 0.1)


class Poor(Sloppy):
    def __init__(self, game):
        super().__init__(game, 0.5)


class Sharp(Sloppy):
    def __init__(self, game):
        super().__init__(game, 0.02)
