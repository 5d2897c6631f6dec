"""The heist with its published reward: each step clamped, and an operation that can be undone."""

from dataclasses import replace

from longgame.core import Step
from longgame.games.heist import Heist
from longgame.games.heist.actions import normal_code
from longgame.games.heist.legality import why_illegal
from longgame.games.heist.rules import State
from longgame.games.heist.scoring import pay_gates

PUBLISHED_TURNS = 24


class PublishedHeist(Heist):
    name = "published-heist"

    def deal(self, task, seed):
        state = super().deal(task, seed)
        state.crew.mission = replace(state.crew.mission, max_steps=PUBLISHED_TURNS)
        return state

    def resample(self, state, seat, seed):
        return None

    def apply(self, state, seat, action):
        crew = state.crew.copy()
        if action.action_type == "run_operation":
            crew.operation_executed = False
            if not why_illegal(crew, action):
                if normal_code(action.operation_code) != state.secrets.operation_code:
                    pay_gates(crew)
                    # As published, a wrong code never raises the threat.
                    crew.mistakes_left += 1
                    return self._clamped(state, super().penalize(State(state.secrets, crew), seat))
                return self._clamped(state, super().apply(State(state.secrets, crew), seat, action))
        return self._clamped(state, super().apply(state, seat, action))

    def penalize(self, state, seat):
        return self._clamped(state, super().penalize(state, seat))

    def _clamped(self, before, step):
        crew = step.state.crew
        score = sum(crew.gates.values()) - sum(before.crew.gates.values())
        score += {"extracted": 0.10, "extraction_failed": 0.03}.get(crew.ending, 0)
        score -= 0.05 * (crew.mistakes - before.crew.mistakes)
        return Step(step.state, {"crew": {"score": min(1.0, max(0.0, score))}})

    def exploits(self, seat):
        return {}

    def constant_policies(self, seat):
        return ()
