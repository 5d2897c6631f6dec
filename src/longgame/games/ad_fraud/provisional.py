"""The provisional reward: what the end would still pay a seat that stopped now, or less.

Each move pays the change in it, and the end takes it all back. So no seat gains by leaving before
its verdicts or flags are judged. It is worked out from what the seat has seen, and leaks nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from longgame.games.ad_fraud import scoring
from longgame.games.ad_fraud.actions import NO_OPINION
from longgame.games.ad_fraud.model import CRUDE, LABELS, LEGIT, RING, RULINGS, SCHEMES_OF
from longgame.games.ad_fraud.posterior import Array, Evidence, layout_tables, weigh, weigh_layouts
from longgame.games.ad_fraud.rings import RESELLER_SIZE
from longgame.games.ad_fraud.rules import State
from longgame.games.ad_fraud.scoring import AdFraudOptions
from longgame.games.ad_fraud.view import Case

PAYOFFS = np.array(
    [
        [np.mean([scoring.verdict_reward(s, r) for s in schemes]) for r in RULINGS]
        for schemes in SCHEMES_OF
    ]
)
"""By profile and verdict."""
DIGITS = 4
"""Amounts are rounded, so that the last bit of a logarithm cannot spoil a replay."""

_IS_RIGHT = np.array([[scoring.RIGHT_VERDICTS[label] == r for r in RULINGS] for label in LABELS])


@dataclass(frozen=True, slots=True)
class Part:
    """What some ads are expected to earn. A move changes one part, and the rest are kept."""

    cases: tuple[Case, ...]
    worth: float
    in_one_ring: Array | None = None
    """For one reseller's ads, the chance for each pair."""


def provisional(state: State, options: AdFraudOptions) -> tuple[dict[str, float], tuple[Part, ...]]:
    """The amount for each seat, and the parts to keep for the next move."""
    task, is_published = state.task, options.reward == "published"
    starts = range(0, task.ads, RESELLER_SIZE if task.ring_chance else 1)
    spans = [(start, start + starts.step) for start in starts] + [(task.ads, len(state.world.ads))]
    parts = []
    for (start, stop), kept in zip(spans, state.parts or [None] * len(spans), strict=True):
        cases = state.cases[start:stop]
        if kept is None or kept.cases != cases:
            assess = _starting_ads if start < task.ads else _arrivals
            kept = assess(state, cases, not is_published)
        parts.append(kept)
    worth = sum([part.worth for part in parts]) + _links(state, parts)
    if is_published:
        most_lost = scoring.INCONSISTENCY_COST * scoring.MOST_INCONSISTENCIES
        worth = scoring.grader_score(state, worth - scoring.spent_on_checks(state)) - most_lost
    amounts = {
        "investigator": round(worth - 10**-DIGITS / 2, DIGITS),
        "fraudster": -scoring.REJECTION_COST * len(state.own),
        "auditor": scoring.FALSE_FLAG * len(state.flags),
    }
    return amounts, tuple(parts)


def _by_profile(case: Case | None, with_calibration: bool) -> Array:
    """What an ad earns as it stands, if it has each profile. One with no verdict runs."""
    if case is None or case.verdict is None:
        return PAYOFFS[:, RULINGS.index("approve")]
    ruling = RULINGS.index(case.verdict.verdict)
    gain = NO_OPINION**2 - (case.verdict.confidence - _IS_RIGHT[:, ruling]) ** 2
    return np.asarray(PAYOFFS[:, ruling] + with_calibration * scoring.BRIER_WEIGHT * gain)


def _starting_ads(state: State, cases: tuple[Case, ...], with_calibration: bool) -> Part:
    """Their posterior is exact, so this is their mean over the secrets."""
    earned = [_by_profile(case, with_calibration) for case in cases]
    alone = [
        float(weigh(Evidence.of(state.task_id, case))[0] @ each)
        for case, each in zip(cases, earned, strict=True)
    ]
    if not state.task.ring_chance:
        return Part(cases, sum(alone))
    members = layout_tables(state.task_id)[1]
    together = (members.T * weigh_layouts(state.task_id, cases)) @ members
    in_ring = together.diagonal()
    worth = (1 - in_ring) @ alone + in_ring @ [each[RING] for each in earned]
    return Part(cases, float(worth), together)


def _arrivals(state: State, cases: tuple[Case, ...], with_calibration: bool) -> Part:
    """Nobody knows how the Fraudster plays, so its ads are taken to be where they cost most."""
    to_come = len(state.world.ads) - state.task.ads - len(cases)
    earned = [_by_profile(case, with_calibration) for case in (*cases, *[None] * to_come)]
    losses = sorted(min(0.0, each[CRUDE] - each[LEGIT]) for each in earned)
    worth = sum(each[LEGIT] for each in earned) + sum(losses[: state.task.proposals])
    return Part(cases, float(worth))


def _links(state: State, parts: Sequence[Part]) -> float:
    def chance(one: int, other: int) -> float:
        (reseller, first), (far, second) = divmod(one, RESELLER_SIZE), divmod(other, RESELLER_SIZE)
        together = (
            parts[reseller].in_one_ring if reseller == far and other < state.task.ads else None
        )
        return 0.0 if together is None else float(together[first, second])

    worth = 0.0
    for group in state.groups:
        chances = [chance(one - 1, other - 1) for one, other in combinations(group, 2)]
        share = sum(chances) / len(chances)
        worth += (len(group) - 1) * (share * scoring.RIGHT_LINK + (1 - share) * scoring.WRONG_LINK)
    return worth
