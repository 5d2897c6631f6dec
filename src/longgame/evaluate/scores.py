"""One agent's results on some seeds, and every figure that is made of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from longgame.core import Episode, Tally
from longgame.core.agent import Lost
from longgame.core.episode import Luck
from longgame.core.errors import LostEpisodeError
from longgame.core.intervals import (
    Estimate,
    estimate_gap,
    estimate_mean,
    estimate_share,
    estimate_share_difference,
    estimate_share_gap,
)
from longgame.evaluate import luck
from longgame.match import Match
from longgame.match.usage import ModelUse

LEAST_FOR_AN_INTERVAL = 2
ADJUSTED = "objective_adjusted"
_NUMBERS = (
    "episode_return",
    "objective",
    "moves",
    "illegal",
    "overrides",
    "truncated",
    "gave_up",
    "is_unsettled",
    "unreadable",
    "cut_off",
)
_OTHERS = ("first_error", "reason", "luck")
_fields_of = attrgetter(*_NUMBERS, *_OTHERS)


@dataclass(frozen=True)
class Scores:
    """`scores["objective"]` is that field of `Tally`, for each episode that was not lost."""

    tallies: NDArray[np.void]
    is_scored: NDArray[np.bool_]
    """For each seed, whether it has a tally."""
    losses: list[str]
    models: Mapping[str, ModelUse] = field(default_factory=dict)
    examples: Sequence[Episode] = ()
    """A few of the episodes, where it is not known whether seeds fix them."""
    resumed: int = 0
    """How many an earlier call had played to their end."""

    @classmethod
    def of(cls, results: Sequence[Tally | Lost], **more: Any) -> Self:
        tallies = [each for each in results if isinstance(each, Tally)]
        metrics = list(tallies[0].metrics) if tallies else []
        layout = [
            *((name, float) for name in _NUMBERS),
            *((name, object) for name in _OTHERS),
            ("metrics", [(name, float) for name in metrics]),
        ]
        rows = [
            (*_fields_of(each), tuple([each.metrics[name] for name in metrics])) for each in tallies
        ]
        is_scored = np.array([isinstance(each, Tally) for each in results])
        losses = [each.reason for each in results if isinstance(each, Lost)]
        return cls(np.array(rows, layout), is_scored, losses, **more)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        tallies = np.concatenate([part.tallies for part in parts])
        is_scored = np.concatenate([part.is_scored for part in parts])
        losses = [loss for part in parts for loss in part.losses]
        return cls(tallies, is_scored, losses, examples=parts[0].examples)

    def __getitem__(self, name: str) -> Any:
        return self.adjusted if name == ADJUSTED else self.tallies[name]

    @cached_property
    def adjusted(self) -> NDArray[np.float64]:
        """The objectives less their luck. They are the raw ones where none was measured."""
        return luck.adjusted(self["objective"], [each or Luck() for each in self["luck"]])

    @property
    def endings(self) -> dict[str, int]:
        return dict(Counter(filter(None, self["reason"])).most_common())

    @property
    def errors(self) -> dict[str, int]:
        """The illegal moves, by their `Fault`."""
        counts = {name: int(self[name].sum()) for name in ("unreadable", "cut_off")}
        return counts | {"against_rules": int(self["illegal"].sum()) - sum(counts.values())}

    @property
    def worst_return(self) -> float:
        return float(self["episode_return"][self["is_unsettled"] == 0].min(initial=np.inf))

    def settled_at(self, worst: float, is_share: bool) -> Self:
        """An unsettled episode returns no more than the `worst` that anyone played to its end."""
        tallies, at = self.tallies.copy(), self["is_unsettled"] == 1
        for name in ["episode_return"] if is_share else ["episode_return", "objective"]:
            tallies[name][at] = np.minimum(tallies[name][at], worst)
        return replace(self, tallies=tallies)

    def mean(self, name: str, is_share: bool = False) -> Estimate:
        _require_enough(len(self.tallies), self.losses)
        if name == ADJUSTED and is_share:
            return luck.narrowed(self.mean("objective", True), self["objective"], self.adjusted)
        return (estimate_share if is_share else estimate_mean)(self[name])

    def rate(self, name: str) -> float:
        """A count, as a share of the moves."""
        return float(self[name].sum() / max(1.0, self["moves"].sum()))

    def less(self, other: Self, name: str, is_share: bool = False, paired: bool = True) -> Estimate:
        """If it is `paired`, it is taken seed by seed, on those that neither side lost."""
        if other is self:
            return Estimate(0.0, 0.0, 0.0)
        losses, both = [*self.losses, *other.losses], self.is_scored & other.is_scored
        if not paired:
            name = "objective" if name == ADJUSTED else name
            _require_enough(min(len(self.tallies), len(other.tallies)), losses)
            return (estimate_share_gap if is_share else estimate_gap)(self[name], other[name])
        _require_enough(int(both.sum()), losses)
        raw, gaps = (
            self[each][both[self.is_scored]] - other[each][both[other.is_scored]]
            for each in ("objective", name)
        )
        if name == ADJUSTED and is_share:
            return luck.narrowed(estimate_share_difference(raw), raw, gaps)
        return (estimate_share_difference if is_share else estimate_mean)(gaps)


def tally_of(ending: Match | Lost, seat: str) -> Tally | Lost:
    return ending.tally(seat) if isinstance(ending, Match) else ending


def _require_enough(scored: int, losses: list[str]) -> None:
    if scored < LEAST_FOR_AN_INTERVAL:
        raise LostEpisodeError(f"Too many episodes were lost to score the rest. {losses[0]}")
