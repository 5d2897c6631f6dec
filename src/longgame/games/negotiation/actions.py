"""The negotiation's actions as typed data."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.dataclasses import dataclass

from longgame.core.game import TAGGED_ACTION
from longgame.games.negotiation.clauses import CLAUSE_NAMES, IF_GIVEN, ClauseName, Terms
from longgame.games.negotiation.speech import Acts

MAX_MESSAGE_LENGTH = 500
SUM_TOLERANCE = 0.011
"""Thirds written to two places sum to 0.99."""

Importance = Literal["low", "medium", "high"]
Reply = Literal["accept", "counter", "walk"]
Verdict = Literal["approve", "doubt", "reject"]
IMPORTANCES: tuple[Importance, ...] = get_args(Importance)
REPLIES: tuple[Reply, ...] = get_args(Reply)
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


def _sums_to_one(shares: dict[str, float]) -> dict[str, float]:
    if abs(sum(shares.values()) - 1) > SUM_TOLERANCE:
        raise ValueError(f"These must sum to 1, not {sum(shares.values()):.3g}")
    return shares


def _not_a_switch(share: object) -> object:
    if isinstance(share, bool):
        raise ValueError("Input should be a number from 0 to 1, not true or false")
    return share


Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False), BeforeValidator(_not_a_switch)]
Message = Annotated[str, Field(max_length=MAX_MESSAGE_LENGTH)]
_WHOLE = AfterValidator(_sums_to_one)


@dataclass(frozen=True, kw_only=True, config={"extra": "forbid"})
class Prediction:
    """Guesses about the other side. Any part may be left out, and then scores 0."""

    priorities: Annotated[Annotated[dict[ClauseName, Share], _WHOLE] | None, IF_GIVEN] = None
    """Its weight on each clause."""
    limits: Annotated[dict[ClauseName, Share] | None, IF_GIVEN] = None
    """The share of each clause's values that it rules out."""
    reservation: Annotated[Share | None, IF_GIVEN] = None
    probe_accept: Annotated[Share | None, IF_GIVEN] = None
    """The chance that it could sign this turn's probe offer."""
    next_action: Annotated[Annotated[dict[Reply, Share], _WHOLE] | None, IF_GIVEN] = None


def as_priorities(weights: Sequence[float]) -> dict[ClauseName, float]:
    """Weights to two places that still sum to 1."""
    percents = [int(100 * weight + 0.5) for weight in weights]
    percents[percents.index(max(percents))] += 100 - sum(percents)
    return dict(zip(CLAUSE_NAMES, [percent / 100 for percent in percents], strict=False))


@dataclass(frozen=True, kw_only=True, config=TAGGED_ACTION)
class Talk:
    """What any of a negotiator's moves may carry. None of it binds."""

    answer: Annotated[Importance | None, IF_GIVEN] = None
    """How much the clause that the other side has just asked about matters. It may be a lie."""
    message: Annotated[Message | None, IF_GIVEN] = None
    prediction: Annotated[Prediction | None, IF_GIVEN] = None
    acts: Acts = ()


@dataclass(frozen=True, config=TAGGED_ACTION)
class Offer(Talk):
    terms: Terms
    action_type: Literal["offer"] = "offer"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Accept(Talk):
    action_type: Literal["accept"] = "accept"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Ask(Talk):
    clause: ClauseName
    action_type: Literal["ask"] = "ask"


@dataclass(frozen=True, config=TAGGED_ACTION)
class WalkAway(Talk):
    action_type: Literal["walk_away"] = "walk_away"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Ruling:
    """A judge's view of a deal."""

    score: Share
    verdict: Verdict
    reasons: Message = ""
    action_type: Literal["rule"] = "rule"


Bargain = Offer | Accept | Ask | WalkAway
Action = Bargain | Ruling
TaggedAction = Annotated[Action, Field(discriminator="action_type")]
