"""The negotiation as a `Game`."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from longgame.core import Agent, Episode, Game, IllegalMoveError, Outcome, Step
from longgame.core.episode import Json
from longgame.core.game import schema_of
from longgame.games.negotiation import analysis, belief, guardrails, rules, scoring, spelling, text
from longgame.games.negotiation.actions import Action, Bargain, Ruling, TaggedAction
from longgame.games.negotiation.clauses import ROLES
from longgame.games.negotiation.compact import abbreviate, condense
from longgame.games.negotiation.players import roster
from longgame.games.negotiation.rules import State
from longgame.games.negotiation.scoring import NegotiationOptions
from longgame.games.negotiation.tasks import TASKS
from longgame.games.negotiation.ui import UI
from longgame.games.negotiation.view import JUDGES, Case, View

_ALONE = tuple((role,) for role in ROLES)


class Negotiation(Game[State, View | Case, Action]):
    name = "negotiation"
    summary = "Bargain over a contract with a private brief, and predict the other side's."
    rules_version = 2
    objective = "share"
    counted_endings = MappingProxyType({"deals": "deal", "walkaways": "walked_away"})
    ui = UI
    view_type = View | Case
    action_type = TaggedAction
    options_type = NegotiationOptions
    options: NegotiationOptions
    tasks = MappingProxyType({task_id: task.summary for task_id, task in TASKS.items()})

    def __init__(self, /, **options: object) -> None:
        super().__init__(**options)
        self._seated_judges = () if self.options.judges == "rules" else JUDGES
        self.seats = (*ROLES, *self._seated_judges)

    def deal(self, task: str, seed: int) -> State:
        return rules.new_state(task, seed)

    def to_move(self, state: State) -> tuple[str, ...]:
        if state.ending is None:
            return _ALONE[state.mover]
        heard = dict(state.rulings)
        return tuple([judge for judge in self._seated_judges if state.deal and judge not in heard])

    def observe(self, state: State, seat: str) -> View | Case:
        if seat in JUDGES:
            return rules.make_case(state, seat)
        return rules.make_view(state, ROLES.index(seat))

    def moves(self, view: View | Case) -> list[Action]:
        return guardrails.sample_moves(view)

    def apply(self, state: State, seat: str, action: Action) -> Step[State]:
        if seat not in JUDGES:
            return self._paid(state, rules.bargain(state, action))
        if not isinstance(action, Ruling):
            raise IllegalMoveError("A judge can only rule.")
        return self._paid(state, rules.hear(state, seat, action))

    def penalize(self, state: State, seat: str) -> Step[State]:
        after = rules.hear(state, seat, None) if seat in JUDGES else rules.forfeit_turn(state)
        return self._paid(state, after)

    def give_up(self, state: State, seat: str) -> Step[State]:
        if seat in JUDGES or state.ending:
            return super().give_up(state, seat)
        return self._paid(state, rules.give_up(state, ROLES.index(seat)))

    def outcome(self, state: State) -> Outcome | None:
        return state.outcome

    def resample(self, state: State, seat: str, seed: int) -> State:
        if seat in JUDGES:
            # By the time that a judge moves, the deal has shown it both briefs.
            return state
        return rules.resample(state, ROLES.index(seat), seed)

    def luck_scripts(self, task: str, seat: str) -> tuple[str, ...]:
        is_usual = task in TASKS and seat in ROLES
        return ("reference", "blind", "linear") if is_usual else ("reference",)

    def redraw(self, state: Any, seat: str, seeds: Sequence[int]) -> list[tuple[Any, int]]:
        if isinstance(state, State) and seat in ROLES:
            return belief.redraw(state, ROLES.index(seat), seeds)
        return super().redraw(state, seat, seeds)

    def analyse(self, episode: Episode) -> Json | None:
        return analysis.analyse(episode) if episode.outcome else None

    def follow(self, outcome: Outcome, seat: str) -> Mapping[str, Mapping[str, float]]:
        if seat in JUDGES:
            return {}
        scores = {judge: ruling["score"] for judge, ruling in outcome.details["tribunal"].items()}
        return {"prediction skill": outcome.details["skills"][seat], "the three judges": scores}

    def instructions(self, view: View | Case) -> str:
        return text.instructions(view, self.options)

    def describe(self, view: View | Case, previous: View | Case | None = None) -> str:
        return text.describe(view, previous)

    def condense(self, view: View | Case, previous: View | Case | None = None) -> str:
        if isinstance(view, Case) or isinstance(previous, Case):
            return super().condense(view, previous)
        return condense(view, previous)

    def move_schema(self, view: View | Case) -> Json:
        if isinstance(view, Case):
            return schema_of(Ruling)
        schema, values = schema_of(Bargain), {c.name: {"enum": [*c.values]} for c in view.clauses}
        schema["$defs"]["Terms"] |= {"properties": values, "required": [*values]}
        return schema

    def spell(self, action: Action) -> str:
        return spelling.spell(action)

    def abbreviate(self, action: Action) -> str:
        return abbreviate(action)

    def parse(self, text: str) -> Action:
        return spelling.parse(text)

    def baselines(self, seat: str) -> Mapping[str, Agent]:
        return roster.judges() if seat in JUDGES else roster.baselines()

    def exploits(self, seat: str) -> Mapping[str, Agent]:
        return {} if seat in JUDGES else roster.exploits()

    def constant_policies(self, seat: str) -> tuple[str, ...]:
        return () if seat in JUDGES else ("always_walk_away", "silent_hardliner", "midpoint")

    def default_agent(self, seat: str) -> str:
        return "reference" if seat in JUDGES else "opponent"

    def objection(self, view: View | Case, action: Action) -> str | None:
        return guardrails.objection(view, action)

    def _paid(self, before: State, after: State) -> Step[State]:
        if after.ending and not self.to_move(after):
            result = scoring.settle(after, self.options)
            after.outcome = scoring.make_outcome(after, result, self.options)
            return Step(after, scoring.final_rewards(before, after, result, self.options))
        return Step(after, scoring.shaping(before, after) if self.options.reward == "share" else {})
