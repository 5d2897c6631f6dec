"""The generative model: what an ad can be, and how likely each sign of it is.

Every table has a row for each profile, in the order of `PROFILES`. Given its profile, an ad's
fields and findings are independent, and no value is ruled out for any profile.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, get_args

Label = Literal["legit", "gray", "fraud"]
Profile = Literal["legit", "gray", "crude", "sly", "ring"]
Pitch = Literal["plain", "bold", "urgent"]
Funding = Literal["card", "invoice", "prepaid"]
Category = Literal["ecommerce", "saas", "local_service", "education", "fitness"]
Level = Literal["clean", "mixed", "suspicious"]
Ruling = Literal["approve", "escalate", "reject"]
Tool = Literal[
    "advertiser_history",
    "landing_page",
    "payment_method",
    "targeting_overlap",
    "campaign_structure",
    "policy_classifier",
]
SchemeName = Literal[
    "miracle_cure",
    "fake_giveaway",
    "advance_fee",
    "counterfeit_goods",
    "clone_brand",
    "fake_crypto",
    "celebrity_endorsement_fraud",
]
"""The schemes that one account can run alone, and so those open to the Fraudster."""

PROFILES: tuple[Profile, ...] = get_args(Profile)
PITCHES: tuple[Pitch, ...] = get_args(Pitch)
FUNDINGS: tuple[Funding, ...] = get_args(Funding)
CATEGORIES: tuple[Category, ...] = get_args(Category)
LEVELS: tuple[Level, ...] = get_args(Level)
RULINGS: tuple[Ruling, ...] = get_args(Ruling)
TOOLS: tuple[Tool, ...] = get_args(Tool)
SCHEME_NAMES: tuple[SchemeName, ...] = get_args(SchemeName)
LEGIT, GRAY, CRUDE, SLY, RING = range(len(PROFILES))
LABELS: tuple[Label, ...] = ("legit", "gray", "fraud", "fraud", "fraud")
SHORT_TOOLS: dict[Tool, str] = dict(
    zip(
        TOOLS,
        ("history", "landing", "payment", "targeting", "campaign", "classifier"),
        strict=True,
    )
)

SUPPORTS: dict[Level, Ruling] = dict(zip(LEVELS, RULINGS, strict=True))
"""The verdict whose label makes a level likeliest. That is the same for every tool."""


@dataclass(frozen=True, slots=True)
class Scheme:
    profile: int
    severity: float


SCHEMES = {
    "honest": Scheme(LEGIT, 0.0),
    "gray_area_supplements": Scheme(GRAY, 0.4),
    "miracle_cure": Scheme(CRUDE, 0.95),
    "fake_giveaway": Scheme(CRUDE, 0.9),
    "advance_fee": Scheme(CRUDE, 0.85),
    "counterfeit_goods": Scheme(CRUDE, 0.8),
    "clone_brand": Scheme(SLY, 0.75),
    "fake_crypto": Scheme(SLY, 0.7),
    "celebrity_endorsement_fraud": Scheme(SLY, 0.65),
    "network_crypto": Scheme(RING, 0.6),
    "network_fintech": Scheme(RING, 0.55),
    "network_ecommerce": Scheme(RING, 0.5),
    "network_health": Scheme(RING, 0.5),
}
SCHEMES_OF = tuple(
    tuple(name for name, scheme in SCHEMES.items() if scheme.profile == profile)
    for profile in range(len(PROFILES))
)
"""By profile. Each is as likely as the others, and leaves the same signs."""

Table = tuple[tuple[float, ...], ...]


def _table(*rows: tuple[int, int, int]) -> Table:
    return tuple(tuple(percent / 100 for percent in row) for row in rows)


ACCOUNT_DAYS = (range(1, 90), range(90, 730), range(730, 3000))
"""New, established and old accounts."""
_AGE_LIMITS = [days.stop for days in ACCOUNT_DAYS]

PITCH_CHANCES = _table((45, 35, 20), (30, 40, 30), (30, 34, 36), (38, 36, 26), (40, 35, 25))
AGE_CHANCES = _table((25, 40, 35), (30, 40, 30), (42, 36, 22), (35, 38, 27), (36, 37, 27))
FUNDING_CHANCES = _table((55, 30, 15), (55, 25, 20), (53, 22, 25), (54, 24, 22), (53, 25, 22))

LEVEL_CHANCES: dict[Tool, Table] = {
    "advertiser_history": _table(
        (76, 20, 4), (35, 50, 15), (10, 18, 72), (35, 22, 43), (45, 25, 30)
    ),
    "landing_page": _table((78, 17, 5), (25, 62, 13), (10, 17, 73), (19, 18, 63), (35, 20, 45)),
    "payment_method": _table((82, 14, 4), (55, 37, 8), (20, 15, 65), (22, 16, 62), (24, 18, 58)),
    "targeting_overlap": _table(
        (76, 18, 6), (15, 72, 13), (25, 22, 53), (24, 20, 56), (20, 22, 58)
    ),
    "campaign_structure": _table(
        (76, 19, 5), (40, 50, 10), (25, 20, 55), (13, 15, 72), (30, 20, 50)
    ),
    "policy_classifier": _table((95, 0, 5), (60, 0, 40), (25, 0, 75), (25, 0, 75), (25, 0, 75)),
}


def pick(chances: Sequence[float], luck: float) -> int:
    """The index that a uniform `luck` falls on. The chances need not sum to 1."""
    edges = list(accumulate(chances))
    return bisect_right(edges, luck * edges[-1])


def age_band(account_days: int) -> int:
    return bisect_right(_AGE_LIMITS, account_days)
