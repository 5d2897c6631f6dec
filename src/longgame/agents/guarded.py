"""`guarded:SPEC`: an agent proposes, and `reference` moves wherever the guardrails object."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from longgame.agents import make_agent
from longgame.core import (
    Agent,
    AnyPlayable,
    Decision,
    IllegalMoveError,
    Outcome,
    Override,
    Request,
    Sitting,
    Trace,
    Turn,
    UsageError,
)
from longgame.core.agent import Lost, Replacement
from longgame.match.giving_up import is_giving_up
from longgame.match.match import spelled


class Guarded(Agent):
    def __init__(self, game: AnyPlayable, proposer: Agent, stand_in: Agent) -> None:
        self.game, self.proposer, self.stand_in = game, proposer, stand_in
        self.oracle, self.interactive = proposer.oracle, proposer.interactive
        self.costly = proposer.costly and replace(
            proposer.costly, identity=f"guarded:{proposer.costly.identity}"
        )
        self._replaced: WeakKeyDictionary[Sitting, Replacement] = WeakKeyDictionary()

    def begin(self, sitting: Sitting) -> None:
        self.proposer.begin(sitting)
        self.stand_in.begin(sitting)

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        decisions = list(self.proposer.decide([self._for_proposer(r) for r in requests]))
        objections = {
            index: reason
            for index, (request, decision) in enumerate(zip(requests, decisions, strict=True))
            if (reason := self._objection(request.view, decision.move))
        }
        if not objections:
            return decisions
        instead = self.stand_in.decide([replace(requests[i], state=None) for i in objections])
        for (index, reason), substitute in zip(objections.items(), instead, strict=True):
            proposal = decisions[index]
            override = Override(spelled(self.game, proposal.move)[0], reason)
            trace = replace(proposal.trace or Trace(), override=override)
            decisions[index] = Decision(substitute.move, trace)
            played = spelled(self.game, substitute.move)[0]
            self._replaced[requests[index].sitting] = Replacement(played, reason)
        return decisions

    def restore(self, request: Request, turn: Turn) -> None:
        self.proposer.restore(self._for_proposer(request), turn)
        if turn.trace and (override := turn.trace.override):
            # The stand-in is a script, which may keep a memory and draw from the stream.
            self.stand_in.decide([replace(request, state=None)])
            self._replaced[request.sitting] = Replacement(turn.move, override.reason)

    def end(self, sitting: Sitting, view: Any, outcome: Outcome) -> None:
        self.proposer.end(sitting, view, outcome)
        self.stand_in.end(sitting, view, outcome)

    def _for_proposer(self, request: Request) -> Request:
        """It gets a view of its own, so that it cannot mislead the guardrails."""
        replaced = self._replaced.pop(request.sitting, None)
        return replace(request, view=deepcopy(request.view), replaced=replaced)

    def _objection(self, view: Any, move: object) -> str | None:
        if isinstance(move, Lost) or is_giving_up(self.game, move):
            # Playing on for an agent that has stopped would score a script in its name.
            return None
        try:
            return self.game.objection(view, self.game.read(move))
        except IllegalMoveError as error:
            return str(error)


def make_guarded(game: AnyPlayable, seat: str, argument: str) -> Agent:
    if not argument or argument.partition(":")[0] == "guarded":
        raise UsageError("Name one agent to guard, as in guarded:random.")
    return Guarded(game, make_agent(argument, game, seat), make_agent("reference", game, seat))
