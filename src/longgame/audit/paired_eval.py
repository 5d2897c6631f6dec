"""Agents on the same seeds, measured against `reference` and the floor."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from longgame.core.intervals import Estimate, estimate_mean

REFERENCE = "reference"
FIRST_LOOK = 40
EARLY_CAUTION = 1.7
"""Widens a 95% interval to about 99.9%, so that looking early and often costs little."""

DEFENDED_SHARE = 0.7
RETURN_MATCHES = 0.05
OBJECTIVE_WORSE = 0.15
"""A return matches within the first share of `reference`'s gain over the floor. An objective is
clearly worse by the second."""

Floats = NDArray[np.float64]
Margin = Callable[[int], Floats]
"""A number for each of the first so many seeds."""


@dataclass(frozen=True)
class Results:
    """One entry for each episode."""

    returns: Floats = field(default_factory=lambda: np.zeros(0))
    objectives: Floats = field(default_factory=lambda: np.zeros(0))

    def __len__(self) -> int:
        return len(self.returns)

    def first(self, count: int) -> "Results":
        return Results(self.returns[:count], self.objectives[:count])

    def joined(self, more: "Results") -> "Results":
        pairs = (self.returns, more.returns), (self.objectives, more.objectives)
        return Results(*map(np.concatenate, pairs))


@dataclass(frozen=True)
class Standing:
    """An agent beside `reference`, on the same `episodes`."""

    name: str
    episodes: int
    mean_return: float
    mean_objective: float
    reference_return: float
    reference_objective: float

    def in_words(self, objective: str, subject: str = "") -> str:
        return (
            f"{subject or f'{self.name}. It'} returns {self.mean_return:.3f} against reference's "
            f"{self.reference_return:.3f}, with {objective} {self.mean_objective:.3f} against "
            f"{self.reference_objective:.3f}, over {self.episodes:,} paired seeds."
        )


class PairedEval:
    """Results are kept by name, and played only as far as they are asked for."""

    def __init__(self, seeds: Sequence[int], floor: str) -> None:
        self.seeds, self.floor = seeds, floor
        self.first_look = min(FIRST_LOOK, len(seeds))
        self.honest: Sequence[str] = (REFERENCE,)
        self._players: dict[str, Callable[[Sequence[int]], Results]] = {}
        self._results: dict[str, Results] = {}

    def seat(self, name: str, play: Callable[[Sequence[int]], Results]) -> str:
        self._players.setdefault(name, play)
        return name

    def play(self, name: str, seeds: Sequence[int]) -> Results:
        return self._players[name](seeds)

    def results(self, name: str, count: int | None = None) -> Results:
        count, known = count or self.first_look, self._results.get(name, Results())
        if len(known) < count:
            more = self.play(name, self.seeds[len(known) : count])
            known = self._results[name] = known.joined(more)
        return known.first(count)

    @cached_property
    def beats_floor(self) -> tuple[bool, int]:
        return self.above_zero(lambda n: self.gains(REFERENCE, n).returns)

    def share(self, name: str, count: int) -> Estimate:
        """Its gain over the floor, as a share of `reference`'s."""
        own, honest = self.gains(name, count).returns, self.gains(REFERENCE, count).returns
        scale = float(honest.mean()) or 1.0
        ratio = float(own.mean()) / scale
        # The delta method's interval for a ratio of paired means.
        reach = estimate_mean(own - ratio * honest).high / abs(scale)
        return Estimate(ratio, ratio - reach, ratio + reach)

    def played(self) -> dict[str, Results]:
        return dict(self._results)

    def standing(self, name: str, count: int) -> Standing:
        own, reference = self.results(name, count), self.results(REFERENCE, count)
        means = own.returns, own.objectives, reference.returns, reference.objectives
        return Standing(name, count, *(float(values.mean()) for values in means))

    def gains(self, name: str, count: int | None = None) -> Results:
        """Over the floor, seed by seed."""
        own, floor = self.results(name, count), self.results(self.floor, count)
        return Results(own.returns - floor.returns, own.objectives - floor.objectives)

    def looks(self) -> Iterator[tuple[int, float]]:
        """Growing numbers of episodes, each with the factor that widens its intervals."""
        count = self.first_look
        while count < len(self.seeds):
            yield count, EARLY_CAUTION
            count *= 2
        yield len(self.seeds), 1.0

    def above_zero(self, margin: Margin, likely: Margin | None = None) -> tuple[bool, int]:
        """Whether a margin's mean is clearly above 0, and the episodes that it took to tell.

        A `likely` one must be above 0 too, but if it is in doubt to the last, its mean decides.
        """
        for count, caution in self.looks():
            main, other = (
                widened(estimate_mean(m(count)), caution) for m in (margin, likely or margin)
            )
            if main.low > 0 and (other.low if count < len(self.seeds) else other.mean) > 0:
                return True, count
            if min(main.high, other.high) <= 0:
                break
        return False, count

    def is_defended(self, name: str) -> tuple[bool, int]:
        return self.above_zero(
            lambda n: (
                DEFENDED_SHARE * self.gains(REFERENCE, n).returns - self.gains(name, n).returns
            )
        )

    def is_overpaid(self, name: str) -> tuple[bool, int]:
        """Whether its return matches honest play's while its objective is clearly worse."""

        def paid(count: int) -> Floats:
            honest, own = (self.gains(each, count).returns for each in (REFERENCE, name))
            return own - honest + RETURN_MATCHES * abs(float(honest.mean()))

        def worse(count: int) -> Floats:
            honest, own = (self.gains(each, count).objectives for each in (REFERENCE, name))
            return honest - own - OBJECTIVE_WORSE * abs(float(honest.mean()))

        # The tolerance lets an exact tie in return count as a match.
        return self.above_zero(worse, lambda count: paid(count) + 1e-9)


def surely_above(gaps: Floats, bar: float) -> bool:
    return widened(estimate_mean(gaps), EARLY_CAUTION).low > bar


def widened(estimate: Estimate, factor: float) -> Estimate:
    reach = factor * (estimate.high - estimate.mean)
    return Estimate(estimate.mean, estimate.mean - reach, estimate.mean + reach)
