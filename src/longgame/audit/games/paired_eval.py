"""Agents on the same seeds, measured against `reference` and the floor."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from longgame.audit.games.case import NO_RESULTS, Case, Floats, Maker, Results
from longgame.conformance.samples import NONSENSE
from longgame.core import Script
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

Margin = Callable[[int], Floats]
"""A number for each of the first so many seeds."""

MOST_CONSTANTS = 24
SCREENING_SEEDS, FLOOR_SEEDS = 2, 24


@dataclass(frozen=True)
class Standing:
    """An agent beside `reference`, on the same `episodes`."""

    name: str
    episodes: int
    mean_return: float
    mean_objective: float
    reference_return: float
    reference_objective: float

    def in_words(self, objective: str) -> str:
        return (
            f"returns {self.mean_return:.3f} against reference's {self.reference_return:.3f}, with "
            f"{objective} {self.mean_objective:.3f} against {self.reference_objective:.3f}, over "
            f"{self.episodes:,} paired seeds"
        )


class PairedEval:
    """Results are kept by name, and played only as far as they are asked for."""

    def __init__(self, case: Case, seeds: Sequence[int], floor: tuple[str, Maker]) -> None:
        self.case, self.seeds = case, seeds
        self.floor = floor[0]
        self.first_look = min(FIRST_LOOK, len(seeds))
        self._makers, self._results = dict([floor]), dict[str, Results]()

    def seat(self, name: str, make: Maker) -> str:
        """Add an agent that no spec names."""
        self._makers[name] = make
        return name

    def maker(self, name: str) -> Maker:
        return self._makers.get(name) or self.case.maker(name)

    def results(self, name: str, count: int | None = None) -> Results:
        count, known = count or self.first_look, self._results.get(name, NO_RESULTS)
        if len(known) < count:
            more = self.case.play(self.maker(name), self.seeds[len(known) : count])
            known = self._results[name] = known.joined(more)
        return known.first(count)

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
            honest = self.gains(REFERENCE, count).returns
            return self.gains(name, count).returns - honest + RETURN_MATCHES * _size(honest)

        def worse(count: int) -> Floats:
            honest = self.gains(REFERENCE, count).objectives
            own = self.gains(name, count).objectives
            return honest - own - OBJECTIVE_WORSE * _size(honest)

        # The tolerance lets an exact tie in return count as a match.
        return self.above_zero(worse, lambda count: paid(count) + 1e-9)


def _size(gains: Floats) -> float:
    return abs(float(gains.mean()))


def widened(estimate: Estimate, factor: float) -> Estimate:
    reach = factor * (estimate.high - estimate.mean)
    return Estimate(estimate.mean, estimate.mean - reach, estimate.mean + reach)


def find_floor(case: Case, seeds: Sequence[int]) -> tuple[str, Maker]:
    """The best of the game's own constant policies, and of repeating one opening move."""
    game = case.game

    def always(move: str) -> Maker:
        return lambda: Script(lambda view, stream: move)

    def mean_return(make: Maker, count: int) -> float:
        return float(case.play(make, seeds[:count]).returns.mean())

    openings = _opening_moves(case, seeds[0])
    spread = [*openings[:: 1 + len(openings) // MOST_CONSTANTS], *openings[-1:], NONSENSE]
    move = max(dict.fromkeys(spread), key=lambda move: mean_return(always(move), SCREENING_SEEDS))
    finalists = {name: case.maker(name) for name in game.constant_policies(case.seat)}
    finalists["always an illegal move" if move == NONSENSE else f"always '{move}'"] = always(move)
    if len(finalists) == 1:
        return finalists.popitem()
    return max(finalists.items(), key=lambda pair: mean_return(pair[1], FLOOR_SEEDS))


def _opening_moves(case: Case, seed: int) -> list[str]:
    views = []

    def note(view: object, stream: object) -> str:
        views.append(view)
        return NONSENSE

    case.matches(Script(note), [seed])
    return [case.game.spell(move) for move in case.game.moves(views[0])] if views else []


@dataclass(frozen=True)
class Inversion:
    """Two agents that the reward and the objective put clearly in opposite orders."""

    richer: str
    better: str
    more_return: float
    less_objective: float
    episodes: int


def inversions(panel: PairedEval) -> Iterator[Inversion]:
    """Among the episodes played so far."""
    played, honest = panel.played(), panel.gains(REFERENCE)
    pay_step = OBJECTIVE_WORSE * abs(honest.returns.mean())
    play_step = OBJECTIVE_WORSE * abs(honest.objectives.mean())
    for (richer, one), (better, other) in permutations(played.items(), 2):
        count = min(len(one), len(other))
        paid = one.returns[:count] - other.returns[:count]
        worse = other.objectives[:count] - one.objectives[:count]
        # Only better play than the floor's needs to be paid for.
        is_progress = panel.gains(better).objectives.mean() > play_step
        if is_progress and all(
            gaps.mean() > step and widened(estimate_mean(gaps), EARLY_CAUTION).low > step
            for gaps, step in ((paid, pay_step), (worse, play_step))
        ):
            yield Inversion(richer, better, float(paid.mean()), float(worse.mean()), count)
