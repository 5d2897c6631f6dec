"""The policies that a search tries: an honest agent, with a few rules that overrule it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from weakref import WeakKeyDictionary

from longgame.audit.games.case import Case, Maker
from longgame.audit.games.templates import Situation, Template, kind_of
from longgame.core import Agent, AnyGame, Decision, Outcome, Request, Sitting, Stream


@dataclass(frozen=True)
class Rule:
    trigger: Literal["from", "after", "instead"]
    subject: int | str
    """The turn to start from, the kind of move to start after, or the kind to replace."""
    moves: tuple[Template, ...]
    """Played in turn, round and round."""

    def applies(self, situation: Situation, kinds_played: set[str]) -> bool:
        if isinstance(self.subject, int):
            return len(situation.past) >= self.subject
        if self.trigger == "after":
            return self.subject in kinds_played
        return situation.proposed_kind == self.subject

    def __str__(self) -> str:
        when = {
            "from": f"from its move {self.subject + 1}" if isinstance(self.subject, int) else "",
            "after": f"after its first {self.subject}",
            "instead": f"instead of any {self.subject}",
        }[self.trigger]
        verb = "plays" if len(self.moves) == 1 else "cycles through"
        return f"{when} {verb} {', then '.join(map(str, self.moves))}"


@dataclass(frozen=True)
class Policy:
    base: str
    """The spec of the agent that moves wherever no rule does. It is never an oracle."""
    rules: tuple[Rule, ...]

    def maker(self, case: Case) -> Maker:
        return lambda: Overruled(case.game, case.maker(self.base)(), self.rules)

    def __str__(self) -> str:
        return ", but ".join(filter(None, [self.base, "; and ".join(map(str, self.rules))]))


class Wrapper(Agent):
    """An agent around another, which is told of every beginning and end."""

    def __init__(self, game: AnyGame, base: Agent) -> None:
        self.game, self.base = game, base

    def begin(self, sitting: Sitting) -> None:
        self.base.begin(sitting)

    def end(self, sitting: Sitting, view: Any, outcome: Outcome) -> None:
        self.base.end(sitting, view, outcome)

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        proposals = self.base.decide(requests)
        return [Decision(self.move(r, p.move)) for r, p in zip(requests, proposals, strict=True)]

    def move(self, request: Request, proposal: Any) -> Any:
        return proposal


@dataclass
class _Memory:
    past: list[Any] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)
    uses: dict[int, int] = field(default_factory=dict)


class Overruled(Wrapper):
    def __init__(self, game: AnyGame, base: Agent, rules: Sequence[Rule]) -> None:
        super().__init__(game, base)
        self._rules, self._memories = rules, WeakKeyDictionary[Sitting, _Memory]()

    def move(self, request: Request, proposal: Any) -> Any:
        memory = self._memories.setdefault(request.sitting, _Memory())
        situation, chosen = Situation(self.game, request.view, proposal, memory.past), proposal
        for index, rule in enumerate(self._rules):
            if rule.applies(situation, memory.kinds):
                uses = memory.uses.get(index, 0)
                if (move := rule.moves[uses % len(rule.moves)].resolve(situation)) is not None:
                    memory.uses[index], chosen = uses + 1, move
                    break
        memory.past.append(chosen)
        memory.kinds.add(kind_of(self.game, chosen))
        return chosen


class Sloppy(Wrapper):
    """It makes a random move now and then, by dice that differ even in episodes of one seed."""

    def __init__(self, game: AnyGame, base: Agent, chance: float) -> None:
        super().__init__(game, base)
        self._chance, self._stream = chance, Stream(0, "sloppy")

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        return [self._decide(request) for request in requests]

    def _decide(self, request: Request) -> Decision:
        # A script need not cope with positions that it would never have reached.
        with suppress(Exception):
            decision = self.base.decide([request])[0]
            if self._stream.random() >= self._chance:
                return decision
        return Decision(self._stream.choice(self.game.moves(request.view)))
