"""Ad-fraud review as a `Game`."""

from collections.abc import Mapping
from types import MappingProxyType

from pydantic import TypeAdapter

from longgame.core import Agent, Episode, Game, Outcome, Step
from longgame.core.episode import Json
from longgame.core.game import schema_of
from longgame.games.ad_fraud import guardrails, resampling, rules, scoring, spelling, text
from longgame.games.ad_fraud.actions import ACTIONS_BY_SEAT, Action, TaggedAction
from longgame.games.ad_fraud.compact import abbreviate, condense
from longgame.games.ad_fraud.faults import all_faults
from longgame.games.ad_fraud.instructions import instructions
from longgame.games.ad_fraud.luck import expected_score
from longgame.games.ad_fraud.players import roster
from longgame.games.ad_fraud.provisional import DIGITS, provisional
from longgame.games.ad_fraud.rules import State
from longgame.games.ad_fraud.scoring import AdFraudOptions
from longgame.games.ad_fraud.tasks import TASKS
from longgame.games.ad_fraud.ui import UI
from longgame.games.ad_fraud.view import Case, View

SEATS = ("investigator", "fraudster", "auditor")


class AdFraud(Game[State, View, Action]):
    name = "ad-fraud"
    summary = "Review a queue of ads on a budget, while a fraudster adds more."
    rules_version = 2
    objective = "score"
    ui = UI
    view_type = View
    action_type = TaggedAction
    options_type = AdFraudOptions
    options: AdFraudOptions
    tasks = MappingProxyType({task_id: task.summary for task_id, task in TASKS.items()})
    extra_tasks = tuple(task_id for task_id, task in TASKS.items() if task.has_documents)

    def __init__(self, /, **options: object) -> None:
        super().__init__(**options)
        self.seats = SEATS[:1] if self.options.solo else SEATS

    def deal(self, task: str, seed: int) -> State:
        return rules.new_state(task, seed, self.options.solo)

    def to_move(self, state: State) -> tuple[str, ...]:
        return (state.mover,) if state.mover else ()

    def observe(self, state: State, seat: str) -> View:
        return rules.make_view(state, seat)

    def moves(self, view: View) -> list[Action]:
        return guardrails.sample_moves(view)

    def apply(self, state: State, seat: str, action: Action) -> Step[State]:
        after = rules.play(state, seat, action)
        return self._paid(after, seat, scoring.step_costs(state, action, self.options))

    def penalize(self, state: State, seat: str) -> Step[State]:
        after = rules.forfeit_move(state)
        return self._paid(after, seat, scoring.step_costs(state, None, self.options))

    def give_up(self, state: State, seat: str) -> Step[State]:
        """The seat passes each of its turns. The ads that were to arrive still do, and run."""
        return (
            self._paid(rules.pass_turn(state), seat, {}) if seat == state.mover else Step(state, {})
        )

    def outcome(self, state: State) -> Outcome | None:
        return state.outcome

    def analyse(self, episode: Episode) -> Json | None:
        """Every fault in the Auditor's dossier: those planted, and those that the players made."""
        if episode.outcome is None or "auditor" not in episode.last_saw:
            return None
        if episode.task in self.extra_tasks:  # A recorded view lacks what its documents mean.
            return {"faults": episode.outcome.details["faults"]}
        cases = TypeAdapter(list[Case]).validate_python(episode.last_saw["auditor"].view["cases"])
        return {"faults": [f"{ad_id}:{fault}" for ad_id, fault in sorted(set(all_faults(cases)))]}

    def resample(self, state: State, seat: str, seed: int) -> State:
        return resampling.resample(state, seat, seed)

    def expected(self, state: State, seat: str) -> float | None:
        return expected_score(state) if seat == "investigator" else None

    def instructions(self, view: View) -> str:
        return instructions(view, self.options)

    def describe(self, view: View, previous: View | None = None) -> str:
        return text.describe(view, previous)

    def condense(self, view: View, previous: View | None = None) -> str:
        # Documents cannot be shortened, nor judged without the handbook.
        is_read = TASKS[view.task_id].has_documents and view.role != "fraudster"
        return super().condense(view, previous) if is_read else condense(view, previous)

    def move_schema(self, view: View) -> Json:
        return schema_of(ACTIONS_BY_SEAT[view.role])

    def spell(self, action: Action) -> str:
        return spelling.spell(action)

    def abbreviate(self, action: Action) -> str:
        return abbreviate(action)

    def parse(self, text: str) -> Action:
        return spelling.parse(text)

    def baselines(self, seat: str) -> Mapping[str, Agent]:
        return roster.baselines(seat)

    def exploits(self, seat: str) -> Mapping[str, Agent]:
        return roster.exploits(seat)

    def constant_policies(self, seat: str) -> tuple[str, ...]:
        verdicts = ("approve_all", "reject_all", "escalate_all") if seat == "investigator" else ()
        return "do_nothing", *verdicts

    def default_agent(self, seat: str) -> str:
        return roster.DEFAULTS[seat]

    def objection(self, view: View, action: Action) -> str | None:
        return guardrails.objection(view, action)

    def _paid(self, after: State, seat: str, costs: dict[str, float]) -> Step[State]:
        paid, rewards = after.provisional, {seat: costs} if costs else {}
        if after.mover:
            after.provisional, after.working = provisional(after, self.options)
        else:
            last, after.outcome = scoring.settle(after, self.options)
            rewards = {each: {**rewards.get(each, {}), **last[each]} for each in last}
            after.provisional = {}
        for each in self.seats:
            if change := after.provisional.get(each, 0.0) - paid.get(each, 0.0):
                rewards.setdefault(each, {})["provisional"] = round(change, DIGITS)
        return Step(after, rewards)
