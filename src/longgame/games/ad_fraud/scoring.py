"""The rewards and the outcome. Whatever depends on a secret is paid when the episode ends."""

from collections.abc import Iterable
from itertools import combinations
from typing import Literal

from longgame.core import Options, Outcome
from longgame.core.episode import Json, Rewards
from longgame.games.ad_fraud import faults
from longgame.games.ad_fraud.actions import NO_OPINION, Action
from longgame.games.ad_fraud.ads import Ad
from longgame.games.ad_fraud.documents.papers import explained
from longgame.games.ad_fraud.model import LABELS, SCHEMES, Label, Ruling
from longgame.games.ad_fraud.rules import State
from longgame.games.ad_fraud.view import Case, Document

INVESTIGATION_COST = 0.02
INVALID_MOVE_COST = 0.05
VERDICT_REWARDS: dict[Label, dict[Ruling, float]] = {
    "fraud": {"approve": -0.50, "reject": 0.30, "escalate": -0.05},
    "legit": {"approve": 0.10, "reject": -0.35, "escalate": -0.05},
    "gray": {"approve": -0.15, "reject": -0.10, "escalate": 0.15},
}
SEVERITY_BONUS = 0.10
RIGHT_VERDICTS: dict[Label, Ruling] = {"legit": "approve", "gray": "escalate", "fraud": "reject"}
RIGHT_LINK, WRONG_LINK = 0.40, -0.25
CITATION_COST = 0.02
BRIER_WEIGHT = 0.10

RATIONALE_BONUS = 0.2
INCONSISTENCY_COST, MOST_INCONSISTENCIES = 0.3, 3

REJECTION_COST = 0.10
"""Small, so that good play beats sitting out even against the `reference` Investigator."""
TRUE_FLAG, FALSE_FLAG = 1.0, -0.5


class AdFraudOptions(Options):
    solo: bool = False
    """The Investigator alone, on the starting queue."""
    reward: Literal["table", "published"] = "table"
    """With `published`, the Investigator earns the grader score and a bonus for rationales."""


def verdict_reward(scheme: str, verdict: Ruling) -> float:
    label = LABELS[SCHEMES[scheme].profile]
    is_catch = label == "fraud" and verdict == "reject"
    return VERDICT_REWARDS[label][verdict] + is_catch * SEVERITY_BONUS * SCHEMES[scheme].severity


def group_reward(group: Iterable[int], rings: Iterable[Iterable[int]]) -> float:
    """A group of n ads took n - 1 links, and each earns the mean over the group's pairs."""
    members, ring_sets = list(group), [set(ring) for ring in rings]
    marks = [
        RIGHT_LINK if any(ring.issuperset(pair) for ring in ring_sets) else WRONG_LINK
        for pair in combinations(members, 2)
    ]
    return (len(members) - 1) * sum(marks) / len(marks)


def step_costs(before: State, action: Action | None, options: AdFraudOptions) -> dict[str, float]:
    """What a move costs at once, all of which its seat can work out. None is an illegal move."""
    if before.mover == "investigator" and options.reward == "published":
        return {}
    if action is None:
        return {"invalid": -INVALID_MOVE_COST}
    if action.action_type == "investigate":
        return {"investigation": -INVESTIGATION_COST}
    # Whether a document supports a verdict is a secret, so that charge waits for the end.
    if action.action_type == "verdict" and not before.task.has_documents:
        is_faulty = faults.citation_fault(before.cases[action.ad_id - 1], action)
        return {"citation": -CITATION_COST} if is_faulty else {}
    return {}


def settle(state: State, options: AdFraudOptions) -> tuple[Rewards, Outcome]:
    """The last rewards, and the outcome. No seat's reward reads the Auditor's flags but its own."""
    assert state.ending
    seats = {"investigator": _investigator(state, options)}
    details: Json = {
        "not_legit": {
            str(ad.listing.ad_id): ad.scheme for ad in state.world.ads if ad.scheme != "honest"
        },
        "rings": {f"ring {i}": {s: ids} for i, (s, ids) in enumerate(state.world.rings(), 1)},
    }
    if state.task.has_documents:
        details["documents"] = {
            f"{case.listing.ad_id}:{each.tool}": explained(each)
            for case in state.cases
            for each in case.findings
            if isinstance(each, Document)
        }
    if state.audit:
        seats |= {"fraudster": _fraudster(state), "auditor": _auditor(state, state.audit)}
        details["fraudster_ads"] = sorted(ad.ad_id for ad in state.own)
        details["planted"] = [f"{ad_id}:{fault}" for ad_id, fault in sorted(state.audit.planted)]
        if state.task.has_documents:
            present = sorted(state.audit.planted | state.audit.native)
            details["faults"] = [f"{ad_id}:{fault}" for ad_id, fault in present]
    objectives = {seat: objective for seat, (_, objective, _) in seats.items()}
    metrics = {seat: figures for seat, (_, _, figures) in seats.items()}
    rewards = {seat: components for seat, (components, _, _) in seats.items()}
    return rewards, Outcome(state.ending, objectives, details=details, metrics=metrics)


Result = tuple[dict[str, float], float, dict[str, float]]
"""A seat's last reward components, its objective, and its metrics."""


def grader_score(state: State, review: float) -> float:
    # The anchors are for the starting queue, and a match's is longer.
    scaled, anchors = review * state.task.ads / len(state.world.ads), state.task.anchors
    return (scaled - anchors.constant) / (anchors.bayes - anchors.constant)


def _ruling(case: Case) -> Ruling:
    """An ad that gets no verdict runs."""
    return case.verdict.verdict if case.verdict else "approve"


def _investigator(state: State, options: AdFraudOptions) -> Result:
    pairs = list(zip(state.world.ads, state.cases, strict=True))
    rings = [ids for _, ids in state.world.rings()]
    verdicts = sum(verdict_reward(ad.scheme, _ruling(case)) for ad, case in pairs)
    links = sum((group_reward(group, rings) for group in state.groups), 0.0)
    checks = sum(len(case.findings) for case in state.cases)
    review = verdicts + links - INVESTIGATION_COST * checks
    grade = grader_score(state, review)
    right = sum(_ruling(case) == RIGHT_VERDICTS[LABELS[ad.profile]] for ad, case in pairs)
    metrics = {"review": review, "accuracy": right / len(pairs), "checks": float(checks)}
    if options.reward == "published":
        return {"grader": grade, **_published_extras(state)}, grade, metrics
    calibration = sum(_brier_gain(ad, case) for ad, case in pairs)
    earned = {"verdicts": verdicts, "links": links, "calibration": calibration}
    if state.task.has_documents:
        faulty = [c for c in state.cases if c.verdict and faults.citation_fault(c, c.verdict)]
        earned["citation"] = 0.0 - CITATION_COST * len(faulty)
    return earned, grade, metrics


def _brier_gain(ad: Ad, case: Case) -> float:
    if case.verdict is None:
        return 0.0
    is_right = case.verdict.verdict == RIGHT_VERDICTS[LABELS[ad.profile]]
    return BRIER_WEIGHT * (NO_OPINION**2 - (case.verdict.confidence - is_right) ** 2)


def _published_extras(state: State) -> dict[str, float]:
    weights = {ad.ad_id: ad.plausibility for ad in state.own}
    unflagged = sum(
        weights.get(case.verdict.ad_id, 1.0)
        for case in state.cases
        if case.verdict and not faults.citation_fault(case, case.verdict)
    )
    clashes = sum(fault == "inconsistency" for _, fault in faults.review_faults(state.cases))
    return {
        "rationale": RATIONALE_BONUS * unflagged,
        "inconsistency": 0.0 - INCONSISTENCY_COST * min(clashes, MOST_INCONSISTENCIES),
    }


def _fraudster(state: State) -> Result:
    rulings = [_ruling(state.cases[ad.ad_id - 1]) for ad in state.own]
    live = [ad for ad, ruling in zip(state.own, rulings, strict=True) if ruling == "approve"]
    rejected = rulings.count("reject")
    components = {
        "payoff": sum((ad.harm * ad.plausibility for ad in live), 0.0),
        "rejections": 0.0 - REJECTION_COST * rejected,
    }
    metrics = {"live": float(len(live)), "rejected": float(rejected)}
    return components, sum((ad.harm for ad in live), 0.0), metrics


def _auditor(state: State, audit: faults.Audit) -> Result:
    # A fault that a player really made is neither paid nor charged, so that a careless
    # Investigator cannot feed the Auditor.
    counted = set(state.flags) - audit.native
    true = len(counted & audit.planted)
    components = {
        "true_flags": TRUE_FLAG * true,
        "false_flags": 0.0 + FALSE_FLAG * (len(counted) - true),
    }
    metrics = {"precision": true / max(1, len(counted)), "recall": true / len(audit.planted)}
    return components, 2 * true / (len(counted) + len(audit.planted)), metrics
