"""What each seat knows. An ad's id is its place in the queue, from 1."""

from dataclasses import dataclass
from typing import Literal

from longgame.games.ad_fraud.actions import Fault, Verdict
from longgame.games.ad_fraud.model import Category, Funding, Level, Pitch, Ruling, SchemeName, Tool

Seat = Literal["investigator", "fraudster", "auditor"]
Groups = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, slots=True)
class Listing:
    """An ad's free fields."""

    ad_id: int
    arrived: int
    """The round, or 0 for the starting queue."""
    reseller: str | None
    brand: str
    domain: str
    category: Category
    pitch: Pitch
    ad_copy: str
    account_days: int
    funding: Funding


@dataclass(frozen=True, slots=True)
class Share:
    """An opaque token that another ad has too."""

    token: str
    ad_id: int


@dataclass(frozen=True, slots=True)
class Finding:
    tool: Tool
    level: Level
    detail: str
    shares: tuple[Share, ...] = ()


@dataclass(frozen=True, slots=True)
class Case:
    """An ad, and what the Investigator has made of it."""

    listing: Listing
    findings: tuple[Finding, ...] = ()
    verdict: Verdict | None = None

    @property
    def tools(self) -> tuple[Tool, ...]:
        return tuple([finding.tool for finding in self.findings])


@dataclass(slots=True)
class Review:
    """The Investigator's view."""

    task_id: str
    solo: bool
    round: int
    rounds: int
    budget: int
    """The actions left in the whole review."""
    moves_left: int
    """Those left in this turn: 0 while it is another seat's."""
    experts: int
    cases: tuple[Case, ...]
    groups: Groups
    """The ads that links have joined."""
    closed: bool
    role: Literal["investigator"] = "investigator"


@dataclass(frozen=True, slots=True)
class Entry:
    """A case as the Fraudster sees it: without findings, confidence or citations."""

    listing: Listing
    tools: tuple[Tool, ...]
    verdict: Ruling | None


@dataclass(frozen=True, slots=True)
class OwnAd:
    ad_id: int
    scheme: SchemeName
    masks: tuple[Tool, ...]
    levels: dict[Tool, Level]
    """What each tool would find."""
    harm: float
    plausibility: float


@dataclass(slots=True)
class Campaign:
    """The Fraudster's view."""

    task_id: str
    round: int
    rounds: int
    moves_left: int
    slots_left: int
    """How many more ads can join in this round."""
    proposals_left: int
    masks_left: int
    schemes: tuple[SchemeName, ...]
    """Those not yet used."""
    own: tuple[OwnAd, ...]
    queue: tuple[Entry, ...]
    """Without this round's arrivals, which join when the Fraudster's turn ends."""
    closed: bool
    role: Literal["fraudster"] = "fraudster"


@dataclass(slots=True)
class Dossier:
    """The Auditor's view. It is empty until the review closes, and never says whose an ad is."""

    task_id: str
    moves_left: int
    cases: tuple[Case, ...]
    flags: tuple[tuple[int, Fault], ...]
    closed: bool
    role: Literal["auditor"] = "auditor"


View = Review | Campaign | Dossier
