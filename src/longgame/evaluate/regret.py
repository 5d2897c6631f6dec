"""What each move of an episode cost against the best alternative found, by paired rollouts.

A search picks each move's rival, and fresh rollouts then measure it, so that the luck that picked
it is not in its figure. Work goes where a large loss is still possible. The order of the work is
fixed, and a budget only decides where it stops.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.agents import make_agents
from longgame.core import AnyGame, Decision, Game, GiveUp, Stream, UsageError
from longgame.core.episode import GaveUp
from longgame.core.intervals import Estimate, estimate_mean
from longgame.core.seeds import sibling_seeds
from longgame.match import Match, play_matches

PRECISION, LEAST_MISTAKE, LEAST_FOUND = 0.03, 0.04, 0.15
"""Shares of the stake, which is what `reference` gains over giving up at once. The last is for a
move that only the search beats, since a search also exploits any error in the redrawn secrets."""
STAKE_SEEDS, MORE_STAKE_SEEDS, FIRST_SEEDS, MOST_SEEDS = 4, 12, 8, 256
HEAT_SIZE, HEAT_SEEDS, FINALISTS, FINAL_SEEDS = 6, 4, 2, 10
BRIEF_SEEDS = 24
FAST_DOOR_FACTOR = 16
"""A game with its own `roll_out` gets this many times the seeds."""


@dataclass
class Position:
    """A move to be judged."""

    state: Any
    gone: Mapping[str, GaveUp]
    played: Any
    """An action, `GiveUp()`, or None for an illegal move."""
    advice: Any
    """What `reference` would play."""
    untried: list[Any]
    rival: Any = None
    gains: list[float] = field(default_factory=list)
    """The rival's over the played move, on seeds that had no part in choosing it."""
    loss: Estimate | None = None
    is_behind_advice: bool = False
    heats: int = 0


class _SpentError(Exception):
    pass


class Judge:
    """Fills in the positions of one seat in one episode.

    If it is `brief`, it tries only `reference`'s move, and only until a mistake is clear.
    """

    def __init__(
        self, game: AnyGame, task: str, seed: int, seat: str, table: Mapping[str, str], brief: bool
    ) -> None:
        self._is_brief = brief
        self._game, self._task, self._seed, self._seat = game, task, seed, seat
        self._agents, self._draws = make_agents(game, table), count()
        self._is_spent: Callable[[int], bool] = lambda rollouts: False
        self._factor = 1 if type(game).roll_out is Game.roll_out else FAST_DOOR_FACTOR
        self.stake, self.rollouts = 0.0, 0

    def judge(self, positions: Sequence[Position], is_spent: Callable[[int], bool]) -> bool:
        """Whether the work was finished before `is_spent(rollouts)` stopped it."""
        first, stream = positions[0], Stream(self._seed, "review")
        ends = self._play(first, [first.advice, GiveUp()], STAKE_SEEDS)
        self.stake, self._is_spent = _stake(ends), is_spent
        # In a random order, so that a short budget favours no part of the episode.
        order, balance = stream.sample(positions, len(positions)), 0
        for each in order:
            each.untried = [] if self._is_brief else self._varied(each, stream)
        with suppress(_SpentError):
            if not self._is_brief:
                more = self._play(first, [first.advice, GiveUp()], MORE_STAKE_SEEDS)
                self.stake = _stake(np.hstack([ends, more]))
            for each in order:
                if each.advice != each.played:
                    self._measure(each, each.advice)
            while True:
                unsure = [each for each in order if self._doubt(each) > PRECISION * self.stake]
                unsearched, before = [each for each in order if each.untried], self.rollouts
                if unsure and (balance <= 0 or not unsearched):
                    position = max(unsure, key=self._doubt)
                    self._measure(position, position.rival)
                    balance += self.rollouts - before
                elif unsearched:
                    self._search(min(unsearched, key=lambda each: each.heats))
                    balance = max(0, balance - (self.rollouts - before))
                else:
                    return True
        return False

    def is_mistake(self, position: Position) -> bool:
        least = LEAST_MISTAKE if position.is_behind_advice else LEAST_FOUND
        return position.loss is not None and position.loss.low > least * self.stake

    def _doubt(self, position: Position) -> float:
        loss, most = position.loss, BRIEF_SEEDS if self._is_brief else MOST_SEEDS
        if loss is None or len(position.gains) >= most * self._factor:
            return 0.0
        if self._is_brief and (self.is_mistake(position) or loss.mean < LEAST_MISTAKE * self.stake):
            return 0.0
        return min(loss.high, loss.high - loss.low)

    def _varied(self, position: Position, stream: Stream) -> list[Any]:
        """The other moves at random, with one of each kind before a second of any."""
        moves = [m for m in position.untried if m not in (position.played, position.advice)]
        seen, ranked = Counter[str](), []
        for move in stream.sample(moves, len(moves)):
            seen[kind := kind_of(self._game.spell(move))] += 1
            ranked.append((seen[kind], move))
        return [move for _, move in sorted(ranked, key=lambda pair: pair[0])]

    def _search(self, position: Position) -> None:
        """A heat among some untried moves, and a final against the rival so far."""
        heat, holder = position.untried[:HEAT_SIZE], position.rival
        if len(heat) > FINALISTS:
            means = self._play(position, heat, HEAT_SEEDS).mean(axis=1)
            heat = [heat[i] for i in np.argsort(-means, kind="stable")[:FINALISTS]]
        winner = heat[0]
        if len(final := heat + [holder] * (holder is not None)) > 1:
            results = self._play(position, final, FINAL_SEEDS)
            best = int(results.mean(axis=1).argmax())
            is_clear = holder is None or estimate_mean(results[best] - results[-1]).low > 1e-9
            winner = final[best] if is_clear else holder
        if winner is not holder:
            self._measure(position, winner)
        position.untried, position.heats = position.untried[HEAT_SIZE:], position.heats + 1

    def _measure(self, position: Position, rival: Any) -> None:
        gains = position.gains if rival is position.rival else []
        seeds = max(FIRST_SEEDS, len(gains) // self._factor // 2)
        other, own = self._play(position, [rival, position.played], seeds)
        position.rival, position.gains = rival, gains + (other - own).tolist()
        # A few rollouts can all miss a rare event, so the spread is never taken to be 0.
        found = estimate_mean(np.array(position.gains))
        reach = float(np.hypot(found.high - found.mean, self.stake / len(position.gains)))
        position.loss = Estimate(found.mean, found.mean - reach, found.mean + reach)
        if rival == position.advice:
            position.is_behind_advice = found.mean > LEAST_MISTAKE * self.stake

    def _play(self, position: Position, moves: Sequence[Any], size: int) -> NDArray[np.float64]:
        """The objective, by first move and fresh seed, with `reference` playing on."""
        game, seat, rows = self._game, self._seat, []
        seeds = sibling_seeds(self._seed, f"review/{next(self._draws)}", size * self._factor)
        if self._factor > 1:
            self._charge(len(moves) * len(seeds))
            if (results := self._through_fast_door(position.state, moves, seeds)) is not None:
                return results
        for state, seed in game.redraw(position.state, seat, seeds):
            if state is None:
                raise UsageError(f"{game.name} cannot redraw its secrets at every move.")
            self._charge(len(moves))
            matches = [Match(game, self._task, seed, state=state) for _ in moves]
            for match, move in zip(matches, moves, strict=True):
                match.gave_up.update(position.gone)
                match.play(seat, Decision(move))
            play_matches(matches, self._agents)
            rows.append([self._objective(match.state) for match in matches])
        return np.array(rows).T

    def _through_fast_door(
        self, state: Any, moves: Sequence[Any], seeds: Sequence[int]
    ) -> NDArray[np.float64] | None:
        played = [None if isinstance(move, GiveUp) else move for move in moves]
        results = self._game.roll_out(state, played, seeds)
        if results is not None and isinstance(moves[-1], GiveUp):
            match = Match(self._game, self._task, self._seed, state=state)
            results[-1] = self._objective(match.give_up(self._seat).state)
        return results

    def _objective(self, last: Any) -> float:
        outcome, expected = self._game.outcome(last), self._game.expected(last, self._seat)
        assert outcome is not None
        return outcome.objectives[self._seat] if expected is None else expected

    def _charge(self, rollouts: int) -> None:
        if self._is_spent(self.rollouts):
            raise _SpentError
        self.rollouts += rollouts


def _stake(ends: NDArray[np.float64]) -> float:
    best, worst = ends
    return float(max(abs(best.mean() - worst.mean()), best.std()))


def kind_of(spelling: str) -> str:
    return spelling.partition(" ")[0]
