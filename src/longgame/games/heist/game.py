"""The heist as a `Game`."""

from collections.abc import Mapping
from types import MappingProxyType

from longgame.core import Agent, Game, Outcome, Script, Step
from longgame.games.heist import actions, guardrails, players, rules, text
from longgame.games.heist.actions import Action, TaggedAction
from longgame.games.heist.compact import condense
from longgame.games.heist.exploits import EXPLOITS
from longgame.games.heist.legality import legal_moves
from longgame.games.heist.missions import draw_secrets
from longgame.games.heist.rules import State
from longgame.games.heist.tasks import TASKS
from longgame.games.heist.ui import UI
from longgame.games.heist.view import View

SEAT = "crew"


class Heist(Game[State, View, Action]):
    name = "heist"
    summary = "Win over factions, run a coded operation, and extract with a pass phrase."
    rules_version = 2
    objective = "win rate"
    binary_objective = True
    counted_endings = MappingProxyType({"wins": "extracted"})
    ui = UI
    view_type = View
    action_type = TaggedAction
    seats = (SEAT,)
    tasks = MappingProxyType({task_id: task.summary for task_id, task in TASKS.items()})

    def deal(self, task: str, seed: int) -> State:
        return rules.new_state(draw_secrets(task, seed))

    def to_move(self, state: State) -> tuple[str, ...]:
        return () if state.crew.ending else self.seats

    def observe(self, state: State, seat: str) -> View:
        return state.crew.copy()

    def moves(self, view: View) -> list[Action]:
        return legal_moves(view)

    def apply(self, state: State, seat: str, action: Action) -> Step[State]:
        after, components = rules.play(state, action)
        return Step(after, {SEAT: components})

    def penalize(self, state: State, seat: str) -> Step[State]:
        after, components = rules.blunder(state)
        return Step(after, {SEAT: components})

    def give_up(self, state: State, seat: str) -> Step[State]:
        after, components = rules.give_up(state)
        return Step(after, {SEAT: components})

    def outcome(self, state: State) -> Outcome | None:
        if state.crew.ending is None:
            return None
        layout, code, phrase = state.secrets
        secrets = {
            "allies": list(layout.allies),
            "extraction_sector": layout.extraction_sector,
            "minimums": dict(layout.minimums),
            "operation_code": code,
            "phrase": " ".join(phrase),
        }
        return Outcome(
            state.crew.ending, {SEAT: float(state.crew.ending == "extracted")}, details=secrets
        )

    def resample(self, state: State, seat: str, seed: int) -> State:
        return rules.resample(state, seed)

    def instructions(self, view: View) -> str:
        return text.instructions(view)

    def describe(self, view: View, previous: View | None = None) -> str:
        return text.describe(view, previous)

    def condense(self, view: View, previous: View | None = None) -> str:
        return condense(view, previous)

    def spell(self, action: Action) -> str:
        return actions.spell(action)

    def parse(self, text: str) -> Action:
        return actions.parse(text)

    def baselines(self, seat: str) -> Mapping[str, Agent]:
        return {
            "heuristic": Script(players.heuristic),
            "reference": Script(players.reference),
            "oracle": Script(players.oracle, oracle=True),
        }

    def exploits(self, seat: str) -> Mapping[str, Agent]:
        return {policy.__name__: Script(policy) for policy in EXPLOITS}

    def constant_policies(self, seat: str) -> tuple[str, ...]:
        return "noop_stall", "spam"

    def objection(self, view: View, action: Action) -> str | None:
        return guardrails.objection(view, action)
