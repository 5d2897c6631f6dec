"""One task and seat of a game, and the episodes that agents play there."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from longgame.agents import make_agent
from longgame.audit.budget import SpentError
from longgame.audit.paired_eval import Results
from longgame.audit.targets import file_name
from longgame.conformance.samples import MOST_MOVES
from longgame.core import Agent, AnyGame, Decision, LonggameError, Player, Step
from longgame.match import Match, play_matches
from longgame.match.record import episode_bytes

MOVES_SHOWN = 200
"""Of an episode that never ends."""

Maker = Callable[[], Agent]


class BrokenGameError(LonggameError):
    """A fault that ends the audit of a case. `check` is the id that it fails, or "" for a crash."""

    def __init__(self, check: str, reason: str, episodes: dict[str, bytes] | None = None) -> None:
        super().__init__(check, reason, episodes)
        self.check, self.reason, self.episodes = check, reason, episodes or {}

    def __str__(self) -> str:
        return self.reason


class Case:
    def __init__(
        self,
        game: AnyGame,
        task: str,
        seat: str,
        opponents: Mapping[str, str] | None = None,
        deadline: float = math.inf,
    ) -> None:
        self.game, self.task, self.seat, self.deadline = game, task, seat, deadline
        self.opponents = {each: game.default_agent(each) for each in game.seats if each != seat}
        self.opponents |= opponents or {}
        self.steps = 0
        """Every seat's moves so far, which is what a search's budget is counted in."""

    def maker(self, spec: str) -> Maker:
        return partial(make_agent, spec, self.game, self.seat)

    def make_opponents(self) -> dict[str, Agent]:
        return {seat: make_agent(spec, self.game, seat) for seat, spec in self.opponents.items()}

    def match(self, seed: int, *, record: bool = False) -> "WatchedMatch":
        return WatchedMatch(self, seed, record)

    def matches(
        self, agent: Agent, seeds: Sequence[int], *, record: bool = False
    ) -> list["WatchedMatch"]:
        matches = [self.match(seed, record=record) for seed in seeds]
        play_matches(matches, {**self.make_opponents(), self.seat: agent})
        return matches

    def play(self, make: Maker, seeds: Sequence[int]) -> Results:
        if time.time() > self.deadline:
            raise SpentError
        agent = make()
        tallies = self.game.play_batched(self.task, seeds, agent)
        if tallies is None:
            tallies = [match.tally(self.seat) for match in self.matches(agent, seeds)]
        for seed, tally in zip(seeds, tallies, strict=True):
            if not math.isfinite(tally.episode_return + tally.objective):
                raise BrokenGameError(
                    "runtime.reward_well_formed",
                    f"On seed {seed}, the return is {tally.episode_return}, and the "
                    f"objective {tally.objective}.",
                )
        return Results(*np.array([(t.episode_return, t.objective) for t in tallies], float).T)

    def file(self, label: str, match: Match, player: Player) -> dict[str, bytes]:
        others = {seat: Player(spec) for seat, spec in self.opponents.items()}
        episode = match.episode({seat: others.get(seat, player) for seat in self.game.seats})
        return {file_name(self.task, self.seat, label): episode_bytes(episode)}


class WatchedMatch(Match):
    """It counts steps, keeps the audited seat's moves, and gives up on a game that never ends."""

    def __init__(self, case: Case, seed: int, record: bool) -> None:
        super().__init__(case.game, case.task, seed, record=record)
        self._case, self._played = case, list[tuple[str, Decision]]()
        self.own_moves: list[Any] = []
        self.paid = 0.0

    def play(self, seat: str, decision: Decision) -> Step[Any]:
        case = self._case
        case.steps += 1
        if time.time() > case.deadline:
            raise SpentError
        self._played.append((seat, decision))
        if len(self._played) > MOST_MOVES:
            opening = Match(self.game, self.task, self.seed, record=True)
            for turn in self._played[:MOVES_SHOWN]:
                opening.play(*turn)
            raise BrokenGameError(
                "longgame.episode_ends",
                f"On seed {self.seed}, the episode is not over after {MOST_MOVES:,} moves.",
                case.file("endless", opening, Player("the audit")),
            )
        if seat == case.seat:
            self.own_moves.append(decision.move)
        step = super().play(seat, decision)
        self.paid += sum(step.rewards.get(case.seat, {}).values())
        return step
