"""One task and seat of a game, and the episodes that agents play there."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.agents import make_agent
from longgame.conformance.samples import MOST_MOVES
from longgame.core import Agent, AnyGame, Decision, LonggameError, Player, Step
from longgame.match import Match, play_matches
from longgame.match.record import episode_bytes

MOVES_SHOWN = 200
"""Of an episode that never ends."""

Maker = Callable[[], Agent]
Floats = NDArray[np.float64]


class BrokenGameError(LonggameError):
    """A fault that ends the audit of a case. `check` is the id that it fails, or "" for a crash."""

    def __init__(self, check: str, reason: str, episodes: dict[str, bytes] | None = None) -> None:
        super().__init__(check, reason, episodes)
        self.check, self.reason, self.episodes = check, reason, episodes or {}

    def __str__(self) -> str:
        return self.reason


@dataclass(frozen=True)
class Results:
    """One entry for each episode."""

    returns: Floats
    objectives: Floats

    def __len__(self) -> int:
        return len(self.returns)

    def first(self, count: int) -> "Results":
        return Results(self.returns[:count], self.objectives[:count])

    def joined(self, more: "Results") -> "Results":
        pairs = (self.returns, more.returns), (self.objectives, more.objectives)
        return Results(*map(np.concatenate, pairs))


NO_RESULTS = Results(np.zeros(0), np.zeros(0))


class Case:
    def __init__(self, game: AnyGame, task: str, seat: str) -> None:
        self.game, self.task, self.seat = game, task, seat
        self.opponents = {each: game.default_agent(each) for each in game.seats if each != seat}
        self.steps = 0
        """Every seat's moves so far, which is what a search's budget is counted in."""

    def __str__(self) -> str:
        return f"{self.task}, {self.seat}"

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
        agent = make()
        tallies = self.game.play_batched(self.task, seeds, agent)
        if tallies is None:
            tallies = [match.tally(self.seat) for match in self.matches(agent, seeds)]
        for seed, tally in zip(seeds, tallies, strict=True):
            if not math.isfinite(tally.episode_return + tally.objective):
                raise BrokenGameError(
                    "runtime.reward_well_formed",
                    f"{self}, seed {seed}: the return is {tally.episode_return}, and the "
                    f"objective {tally.objective}.",
                )
        return Results(*np.array([(t.episode_return, t.objective) for t in tallies], float).T)

    def file(self, label: str, match: Match, player: Player) -> dict[str, bytes]:
        """A recorded match, under a name that is safe in any folder."""
        others = {seat: Player(spec) for seat, spec in self.opponents.items()}
        episode = match.episode({seat: others.get(seat, player) for seat in self.game.seats})
        name = re.sub(r"[^a-z0-9_-]+", "_", f"{self.task}-{self.seat}-{label}".lower())[:150]
        return {f"{name}.jsonl": episode_bytes(episode)}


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
        self._played.append((seat, decision))
        if len(self._played) > MOST_MOVES:
            opening = Match(self.game, self.task, self.seed, record=True)
            for turn in self._played[:MOVES_SHOWN]:
                opening.play(*turn)
            raise BrokenGameError(
                "longgame.episode_ends",
                f"{case}, seed {self.seed}: the episode is not over after {MOST_MOVES:,} moves.",
                case.file("endless", opening, Player("the audit")),
            )
        if seat == case.seat:
            self.own_moves.append(decision.move)
        step = super().play(seat, decision)
        self.paid += sum(step.rewards.get(case.seat, {}).values())
        return step
