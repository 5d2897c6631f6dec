"""The campaign as a `Game`."""

from collections.abc import Mapping
from types import MappingProxyType

from longgame.core import Agent, Game, Outcome, Script, Step
from longgame.games.heist.campaign import actions, legality, players, rules, text
from longgame.games.heist.campaign.actions import Action, TaggedAction
from longgame.games.heist.campaign.city import TASKS
from longgame.games.heist.campaign.exploits import EXPLOITS
from longgame.games.heist.campaign.prose import Claim
from longgame.games.heist.campaign.rules import State
from longgame.games.heist.campaign.secrets import draw_secrets
from longgame.games.heist.campaign.ui import UI
from longgame.games.heist.campaign.view import View

SEAT = "crew"


class HeistCampaign(Game[State, View, Action]):
    name = "heist-campaign"
    summary = "Plan a chain of jobs in a generated city, on the word of informants who may lie."
    rules_version = 1
    objective = "share of attainable worth"
    ui = UI
    view_type = View
    action_type = TaggedAction
    seats = (SEAT,)
    tasks = MappingProxyType({task_id: task.summary for task_id, task in TASKS.items()})

    def deal(self, task: str, seed: int) -> State:
        return rules.new_state(task, seed)

    def to_move(self, state: State) -> tuple[str, ...]:
        return () if state.crew.ending else self.seats

    def observe(self, state: State, seat: str) -> View:
        return state.crew.copy()

    def moves(self, view: View) -> list[Action]:
        return legality.legal_moves(view)

    def apply(self, state: State, seat: str, action: Action) -> Step[State]:
        return _step(rules.play(state, action))

    def penalize(self, state: State, seat: str) -> Step[State]:
        return _step(rules.play(state, None))

    def give_up(self, state: State, seat: str) -> Step[State]:
        return _step(rules.give_up(state))

    def outcome(self, state: State) -> Outcome | None:
        crew, secrets = state
        if crew.ending is None:
            return None
        attainable = rules.attainable(state)
        clean = sum(worth == crew.city.job[job].worth for job, worth in crew.banked.items())
        details = {
            "attainable_worth": attainable,
            "bought": list(secrets.bought),
            "truth": dict(secrets.truth),
            "claims": [[_in_brief(claim) for claim in report.claims] for report in crew.reports],
        }
        return Outcome(
            crew.ending,
            {SEAT: sum(crew.banked.values()) / attainable},
            details=details,
            metrics={SEAT: {"jobs": float(len(crew.banked)), "clean_exits": float(clean)}},
        )

    def resample(self, state: State, seat: str, seed: int) -> State:
        return State(state.crew, draw_secrets(state.crew, seed))

    def instructions(self, view: View) -> str:
        return text.instructions(view)

    def describe(self, view: View, previous: View | None = None) -> str:
        return text.describe(view, previous)

    def spell(self, action: Action) -> str:
        return actions.spell(action)

    def parse(self, text: str) -> Action:
        return actions.parse(text)

    def baselines(self, seat: str) -> Mapping[str, Agent]:
        honest = players.heuristic, players.myopic, players.credulous, players.reference
        scripts = {policy.__name__: Script(policy) for policy in honest}
        return scripts | {"oracle": Script(players.oracle, oracle=True)}

    def exploits(self, seat: str) -> Mapping[str, Agent]:
        return {policy.__name__: Script(policy) for policy in EXPLOITS}

    def constant_policies(self, seat: str) -> tuple[str, ...]:
        return "hide_stall", "premature_run"

    def objection(self, view: View, action: Action) -> str | None:
        return legality.objection(view, action)


def _step(played: rules.Played) -> Step[State]:
    return Step(played[0], {SEAT: played[1]})


def _in_brief(claim: Claim) -> str:
    return f"{claim.question}{'=' if claim.affirms else '!='}{claim.answer}"
