"""The provisional reward: what the end would still pay a seat that stopped now, or less.

Each move pays the change in it, and the end takes it all back. So no seat gains by leaving before
its verdicts or flags are judged. It is worked out from what the seat has seen, and leaks nothing.
Where findings are documents, even that would say what they mean, so the amount is fixed.
"""

from functools import lru_cache
from itertools import combinations
from operator import mul
from typing import NamedTuple

import numpy as np

from longgame.core.changes import changed_places
from longgame.games.ad_fraud import scoring
from longgame.games.ad_fraud.actions import NO_OPINION
from longgame.games.ad_fraud.model import CRUDE, LABELS, LEGIT, RING, RULINGS, SCHEMES_OF, Ruling
from longgame.games.ad_fraud.posterior import Evidence, layout_tables, weigh, weigh_layouts
from longgame.games.ad_fraud.rings import RESELLER_SIZE, resellers
from longgame.games.ad_fraud.rules import State
from longgame.games.ad_fraud.scoring import AdFraudOptions
from longgame.games.ad_fraud.view import Case, Groups

PAYOFFS = np.array(
    [
        [np.mean([scoring.verdict_reward(s, r) for s in schemes]) for r in RULINGS]
        for schemes in SCHEMES_OF
    ]
)
"""By profile and verdict."""
DIGITS = 4
"""Amounts are rounded, so that the last bit of a logarithm cannot spoil a replay."""


class Working(NamedTuple):
    """The Investigator's amount, with its parts. A move changes few, and the rest are kept."""

    cases: tuple[Case, ...]
    groups: Groups
    ads: list[tuple[float, float]]
    """What each is expected to earn if it is in no ring or, for an arrival, if it is legit. Then
    how much more it earns if it is in a ring or, for an arrival, if it is the Fraudster's."""
    in_one_ring: list[list[list[float]]]
    """For each reseller, the chance for each pair of its ads."""
    amount: float


def provisional(state: State, options: AdFraudOptions) -> tuple[dict[str, float], Working]:
    """The amount for each seat, and the working to keep for the next move."""
    working: Working | None = state.working
    if options.reward == "published":
        working = working or Working((), (), [], [], _least_published(state))
    elif state.task.has_documents:
        working = working or Working((), (), [], [], _least_table(state))
    elif working is None or working.cases is not state.cases or working.groups is not state.groups:
        working = _worked_out(state, working)
    amounts = {
        "investigator": working.amount,
        "fraudster": -scoring.REJECTION_COST * len(state.own),
        "auditor": scoring.FALSE_FLAG * len(state.flags),
    }
    return amounts, working


def _least_published(state: State) -> float:
    """A fixed amount, so that the steps say no more about good play than the published ones did."""
    review = (
        float(PAYOFFS.min()) * len(state.world.ads) + scoring.WRONG_LINK * state.task.match_budget
    )
    most_lost = scoring.INCONSISTENCY_COST * scoring.MOST_INCONSISTENCIES
    return round(scoring.grader_score(state, review) - most_lost, DIGITS)


def _least_table(state: State) -> float:
    """Every ad with the worst verdict, wrongly certain, badly cited and wrongly linked."""
    brier = scoring.BRIER_WEIGHT * (NO_OPINION**2 - 1)
    link = scoring.WRONG_LINK * bool(state.task.ring_chance)
    worst = float(PAYOFFS.min()) + brier - scoring.CITATION_COST + link
    return round(worst * len(state.world.ads), DIGITS)


def _worked_out(state: State, kept: Working | None) -> Working:
    task, cases, old = state.task, state.cases, kept.cases if kept else ()
    waiting = _earned("approve", None)
    ads = kept.ads.copy() if kept else [_as_arrival(waiting)] * len(state.world.ads)
    spans = resellers(task)
    in_one_ring = kept.in_one_ring.copy() if kept else [[] for _ in spans]
    stale = set()
    for index in changed_places(cases, old):
        case = cases[index]
        verdict, earned = case.verdict, waiting
        if verdict:
            earned = _earned(verdict.verdict, verdict.confidence)
        if index >= task.ads:
            ads[index] = _as_arrival(earned)
            continue
        # The posterior of the starting queue is exact, so this is its mean over the secrets.
        alone = sum(map(mul, weigh(Evidence.of(state.task_id, case))[0].tolist(), earned))
        ads[index] = alone, earned[RING] - alone
        if spans and not (old and case.findings is old[index].findings):
            stale.add(index // RESELLER_SIZE)
    for reseller in stale:
        span, members = spans[reseller], layout_tables(state.task_id)[1]
        chances = weigh_layouts(state.task_id, cases[span.start : span.stop])
        in_one_ring[reseller] = ((members.T * chances) @ members).tolist()
    in_ring = [row[at] for pairs in in_one_ring for at, row in enumerate(pairs)]
    usual, more = zip(*ads, strict=True)
    # Nobody knows how the Fraudster plays, so its ads are taken to be where they cost most.
    worst = sum(sorted(more[task.ads :])[: task.proposals])
    worth = (
        sum(usual) + sum(map(mul, in_ring, more)) + worst + links_worth(state.groups, in_one_ring)
    )
    return Working(cases, state.groups, ads, in_one_ring, round(worth - 10**-DIGITS / 2, DIGITS))


@lru_cache(maxsize=1024)
def _earned(ruling: Ruling, confidence: float | None) -> tuple[float, ...]:
    """What an ad earns if it has each profile, with its calibration if it has a verdict."""
    earned = PAYOFFS[:, RULINGS.index(ruling)]
    if confidence is not None:
        is_right = np.array([scoring.RIGHT_VERDICTS[label] == ruling for label in LABELS])
        earned = earned + scoring.BRIER_WEIGHT * (NO_OPINION**2 - (confidence - is_right) ** 2)
    return tuple(earned.tolist())


def _as_arrival(earned: tuple[float, ...]) -> tuple[float, float]:
    return earned[LEGIT], min(0.0, earned[CRUDE] - earned[LEGIT])


def links_worth(groups: Groups, in_one_ring: list[list[list[float]]]) -> float:
    def chance(one: int, other: int) -> float:
        (reseller, first), (far, second) = divmod(one, RESELLER_SIZE), divmod(other, RESELLER_SIZE)
        return in_one_ring[reseller][first][second] if reseller == far < len(in_one_ring) else 0.0

    worth = 0.0
    for group in groups:
        chances = [chance(one - 1, other - 1) for one, other in combinations(group, 2)]
        share = sum(chances) / len(chances)
        worth += (len(group) - 1) * (share * scoring.RIGHT_LINK + (1 - share) * scoring.WRONG_LINK)
    return worth
