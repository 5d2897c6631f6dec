"""The negotiation as a `Game`."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, cast

from longgame.core import Agent, Episode, Game, IllegalMoveError, Outcome, Step, UsageError
from longgame.core.episode import Json
from longgame.core.errors import unknown_name
from longgame.core.game import schema_of
from longgame.games.negotiation import analysis, belief, guardrails, rules, scoring, spelling, text
from longgame.games.negotiation.actions import Action, Bargain, Ruling, TaggedAction
from longgame.games.negotiation.clauses import ROLES
from longgame.games.negotiation.compact import abbreviate, condense
from longgame.games.negotiation.dialogue import guardrails as dialogue_guardrails
from longgame.games.negotiation.dialogue import rules as dialogue_rules
from longgame.games.negotiation.dialogue import text as dialogue_text
from longgame.games.negotiation.dialogue.rules import Dialogue
from longgame.games.negotiation.dialogue.view import TASKS as DIALOGUES
from longgame.games.negotiation.dialogue.view import DialogueView
from longgame.games.negotiation.players import roster
from longgame.games.negotiation.rules import State
from longgame.games.negotiation.scoring import NegotiationOptions
from longgame.games.negotiation.speech import CLAUSES_NAMED
from longgame.games.negotiation.tasks import TASKS
from longgame.games.negotiation.ui import UI
from longgame.games.negotiation.view import JUDGES, Case, View

AnyState = State | Dialogue
AnyView = View | Case | DialogueView

_ALONE = tuple((role,) for role in ROLES)


class Negotiation(Game[AnyState, AnyView, Action]):
    name = "negotiation"
    summary = "Bargain over a contract with a private brief, and predict the other side's."
    rules_version = 2
    objective = "share"
    counted_endings = MappingProxyType({"deals": "deal", "walkaways": "walked_away"})
    ui = UI
    view_type = AnyView
    action_type = TaggedAction
    options_type = NegotiationOptions
    options: NegotiationOptions
    tasks = MappingProxyType(
        {name: task.summary for name, task in TASKS.items()}
        | {name: task.summary for name, task in DIALOGUES.items()}
    )
    extra_tasks = tuple(DIALOGUES)

    def __init__(self, /, **options: object) -> None:
        super().__init__(**options)
        self._seated_judges = () if self.options.judges == "rules" else JUDGES
        self.seats = (*ROLES, *self._seated_judges)

    def deal(self, task: str, seed: int) -> AnyState:
        if task in DIALOGUES:
            if self.options != NegotiationOptions():
                raise UsageError(f"{task} has no tribunal, so leave out `reward` and `judges`.")
            return dialogue_rules.new_state(task, seed)
        return rules.new_state(task, seed)

    def to_move(self, state: AnyState) -> tuple[str, ...]:
        if isinstance(state, Dialogue):
            return () if state.outcome else _ALONE[state.mover]
        if state.ending is None:
            return _ALONE[state.mover]
        heard = dict(state.rulings)
        return tuple([judge for judge in self._seated_judges if state.deal and judge not in heard])

    def observe(self, state: AnyState, seat: str) -> AnyView:
        if isinstance(state, Dialogue):
            return dialogue_rules.make_view(state, ROLES.index(seat))
        if seat in JUDGES:
            return rules.make_case(state, seat)
        return rules.make_view(state, ROLES.index(seat))

    def moves(self, view: AnyView) -> list[Action]:
        if isinstance(view, DialogueView):
            return dialogue_guardrails.sample_moves(view)
        return guardrails.sample_moves(view)

    def apply(self, state: AnyState, seat: str, action: Action) -> Step[AnyState]:
        if isinstance(state, Dialogue):
            return dialogue_rules.bargain(state, action)
        if seat not in JUDGES:
            return self._paid(state, rules.bargain(state, action))
        if not isinstance(action, Ruling):
            raise IllegalMoveError("A judge can only rule.")
        return self._paid(state, rules.hear(state, seat, action))

    def step(self, state: AnyState, seat: str, move: object) -> Step[AnyState]:
        """Text is read alike in every task, but a wrong extra is explained by the task's own."""
        step = super().step(state, seat, move)
        if step.error and isinstance(move, str):
            try:
                self.read(move)
            except spelling.ExtraError as error:
                extras = [*CLAUSES_NAMED, "say"] if isinstance(state, Dialogue) else spelling.EXTRAS
                if error.word not in extras:
                    step.error = unknown_name("extra", error.word, extras)
            except IllegalMoveError:
                pass
        return step

    def penalize(self, state: AnyState, seat: str) -> Step[AnyState]:
        if isinstance(state, Dialogue):
            return dialogue_rules.bargain(state, None)
        after = rules.hear(state, seat, None) if seat in JUDGES else rules.forfeit_turn(state)
        return self._paid(state, after)

    def give_up(self, state: AnyState, seat: str) -> Step[AnyState]:
        if isinstance(state, Dialogue):
            return Step(state, {}) if state.outcome else dialogue_rules.close(state, "gave_up")
        if seat in JUDGES or state.ending:
            return super().give_up(state, seat)
        return self._paid(state, rules.give_up(state, ROLES.index(seat)))

    def outcome(self, state: AnyState) -> Outcome | None:
        return state.outcome

    def resample(self, state: AnyState, seat: str, seed: int) -> AnyState:
        if isinstance(state, Dialogue):
            return dialogue_rules.resample(state, ROLES.index(seat), seed)
        if seat in JUDGES:
            # By the time that a judge moves, the deal has shown it both briefs.
            return state
        return rules.resample(state, ROLES.index(seat), seed)

    def luck_scripts(self, seat: str) -> tuple[str, ...]:
        return () if seat in JUDGES else ("reference", "blind", "linear")

    def redraw(self, state: Any, seat: str, seeds: Sequence[int]) -> Iterator[tuple[Any, int]]:
        if isinstance(state, State) and seat in ROLES:
            return belief.redraw(state, ROLES.index(seat), seeds)
        return super().redraw(state, seat, seeds)

    def analyse(self, episode: Episode) -> Json | None:
        return analysis.analyse(episode) if episode.outcome and episode.task in TASKS else None

    def follow(self, outcome: Outcome, seat: str) -> Mapping[str, Mapping[str, float]]:
        if seat in JUDGES or "tribunal" not in outcome.details:
            return {}
        scores = {judge: ruling["score"] for judge, ruling in outcome.details["tribunal"].items()}
        return {"prediction skill": outcome.details["skills"][seat], "the three judges": scores}

    def instructions(self, view: AnyView) -> str:
        if isinstance(view, DialogueView):
            return dialogue_text.instructions(view)
        return text.instructions(view, self.options)

    def describe(self, view: AnyView, previous: AnyView | None = None) -> str:
        if isinstance(view, DialogueView):
            return dialogue_text.describe(view, cast(DialogueView | None, previous))
        return text.describe(view, cast(View | Case | None, previous))

    def condense(self, view: AnyView, previous: AnyView | None = None) -> str:
        if not isinstance(view, View) or isinstance(previous, Case | DialogueView):
            return super().condense(view, previous)
        return condense(view, previous)

    def move_schema(self, view: AnyView) -> Json:
        if isinstance(view, Case):
            return schema_of(Ruling)
        schema, values = schema_of(Bargain), {c.name: {"enum": [*c.values]} for c in view.clauses}
        schema["$defs"]["Terms"] |= {"properties": values, "required": [*values]}
        has_acts = isinstance(view, DialogueView)
        for name in ("Ask", "Prediction") if has_acts else ("Act",):
            del schema["$defs"][name]
        schema["anyOf"] = [
            m for m in schema["anyOf"] if m["$ref"].split("/")[-1] in schema["$defs"]
        ]
        for move in schema["$defs"].values():
            for field in ("answer", "prediction") if has_acts else ("acts",):
                move["properties"].pop(field, None)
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

    def objection(self, view: AnyView, action: Action) -> str | None:
        if isinstance(view, DialogueView):
            return dialogue_guardrails.objection(view, action)
        return guardrails.objection(view, action)

    def _paid(self, before: State, after: State) -> Step[AnyState]:
        if after.ending and not self.to_move(after):
            result = scoring.settle(after, self.options)
            after.outcome = scoring.make_outcome(after, result, self.options)
            return Step(after, scoring.final_rewards(before, after, result, self.options))
        return Step(after, scoring.shaping(before, after) if self.options.reward == "share" else {})
