"""Grading predictions as skill over the prior.

Skill is the prior's loss less the prediction's, over the prior's mean loss. So a perfect
prediction averages 1, repeating the prior scores 0, and so does leaving a prediction out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import dist, fsum
from statistics import fmean
from typing import NamedTuple

from longgame.core import Stream
from longgame.games.negotiation.actions import REPLIES, Prediction, Reply
from longgame.games.negotiation.briefs import Side
from longgame.games.negotiation.clauses import CLAUSE_NAMES, Contract
from longgame.games.negotiation.prior import Prior, prior_of
from longgame.games.negotiation.stakes import contract_at, contract_count

REPLY_PRIOR = (0.04, 0.95, 0.01)
"""About how often a scripted opponent accepts, counters and walks."""
PROBES_SAMPLED = 128
SKILL_DIGITS = 9
"""Skills are rounded, so that the last bit of a square root cannot spoil a replay."""


class Guess(NamedTuple):
    """A prediction, with what it is judged against beyond the other's brief."""

    prediction: Prediction
    probe: Contract
    reply: Reply | None
    """What the other side did next, if it moved again."""


@dataclass(frozen=True, slots=True)
class Skills:
    """Means over a side's turns."""

    priorities: float = 0.0
    walkaways: float = 0.0
    probe: float = 0.0
    next_action: float = 0.0
    """Shown but not paid, since an absurd offer makes the reply certain."""
    composite: float = 0.0


class _Yardstick(NamedTuple):
    """The prior's guess at some numbers, and its mean squared error."""

    guess: Sequence[float]
    mean_loss: float

    def skill(self, guess: Sequence[float], truth: Sequence[float]) -> float:
        return (dist(self.guess, truth) ** 2 - dist(guess, truth) ** 2) / self.mean_loss


class _Yardsticks(NamedTuple):
    priorities: _Yardstick
    limits: _Yardstick
    reservation: _Yardstick
    probe_loss: float


_REPLY_YARDSTICK = _Yardstick(REPLY_PRIOR, 1 - fsum(chance**2 for chance in REPLY_PRIOR))


@cache
def _yardsticks(prior: Prior) -> _Yardsticks:
    def of(columns: list[list[float]]) -> _Yardstick:
        means = [fmean(column) for column in columns]
        misses = (x - mean for column, mean in zip(columns, means, strict=True) for x in column)
        return _Yardstick(means, fsum(miss * miss for miss in misses) / prior.size)

    count, stream = len(prior.tops), Stream(0, "probes")
    probes = (
        contract_at(stream.below(contract_count(count)), count) for _ in range(PROBES_SAMPLED)
    )
    chances = [_prior_chance(prior, probe, 0) for probe in probes]
    return _Yardsticks(
        of(prior.weights.T.tolist()),
        of(prior.limits.T.tolist()),
        of([prior.reservations.tolist()]),
        fmean(chance * (1 - chance) for chance in chances),
    )


def _prior_chance(prior: Prior, probe: Contract, seat: int) -> float:
    return int(prior.can_sign(probe, seat).sum()) / prior.size


def grade(task_id: str, own: Side, other: Side, guesses: Sequence[Guess], turns: int) -> Skills:
    """Grade the predictions of `own` about `other`, made over `turns` moves."""
    if not guesses:
        return Skills()
    prior = prior_of(task_id, own)
    yardsticks, names = _yardsticks(prior), CLAUSE_NAMES[: len(other.tops)]
    priorities = walkaways = probes = replies = 0.0
    for prediction, probe, reply in guesses:
        if prediction.priorities is not None:
            guess = [prediction.priorities[name] for name in names]
            priorities += yardsticks.priorities.skill(guess, other.brief.weights)
        if prediction.limits is not None:
            guess = [prediction.limits[name] for name in names]
            walkaways += yardsticks.limits.skill(guess, other.ruled_out_shares()) / 2
        if prediction.reservation is not None:
            truth = [other.brief.reservation_utility]
            walkaways += yardsticks.reservation.skill([prediction.reservation], truth) / 2
        if prediction.probe_accept is not None:
            yardstick = _Yardstick([_prior_chance(prior, probe, other.seat)], yardsticks.probe_loss)
            probes += yardstick.skill([prediction.probe_accept], [other.can_sign(probe)])
        if prediction.next_action is not None and reply:
            guess = [prediction.next_action.get(each, 0.0) for each in REPLIES]
            replies += _REPLY_YARDSTICK.skill(guess, [each == reply for each in REPLIES])
    means = [total / turns for total in (priorities, walkaways, probes, replies)]
    composite = max(-1.0, min(1.0, sum(means[:3]) / 3))
    return Skills(*[round(skill, SKILL_DIGITS) for skill in (*means, composite)])
