"""The player whose slips make preference pairs, where the user names no other."""

from collections.abc import Sequence

from longgame.core import Agent, AnyGame, Decision, Request, Sitting


class Sloppy(Agent):
    """`reference`, but for a share of random moves."""

    def __init__(self, game: AnyGame, chance: float = 0.2) -> None:
        self.game, self.chance = game, chance
        self.scripts = {seat: game.baselines(seat).get("reference") for seat in game.seats}

    def begin(self, sitting: Sitting) -> None:
        self._script(sitting).begin(sitting)

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        decisions = self._script(requests[0].sitting).decide(requests)
        return [
            Decision(self.game.random_move(request.view, request.sitting.stream))
            if self.chance and request.sitting.stream.random() < self.chance
            else decision
            for request, decision in zip(requests, decisions, strict=True)
        ]

    def _script(self, sitting: Sitting) -> Agent:
        script = self.scripts[sitting.seat]
        assert script is not None
        return script
