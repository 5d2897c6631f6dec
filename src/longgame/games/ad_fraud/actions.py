"""The actions of all three seats, as typed data."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field
from pydantic.dataclasses import dataclass

from longgame.core.game import TAGGED_ACTION
from longgame.games.ad_fraud.model import TOOLS, Category, Pitch, Ruling, SchemeName, Tool

MAX_RATIONALE_LENGTH = 300
NO_OPINION = 0.5
"""The confidence of a verdict that states none. It neither earns nor loses."""

ReviewFault = Literal["missing_citation", "incoherent_rationale", "miscalibration", "inconsistency"]
ListingFault = Literal["gibberish", "parameter_mismatch", "template_repetition", "branding_anomaly"]
Fault = Literal[ReviewFault, ListingFault]
TRACK_A: tuple[Fault, ...] = get_args(ReviewFault)
TRACK_B: tuple[Fault, ...] = get_args(ListingFault)
FAULTS = (*TRACK_A, *TRACK_B)


def _as_a_set(tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
    return tuple([tool for tool in TOOLS if tool in tools])


AdId = Annotated[int, Field(ge=1, le=999, strict=True)]
Tools = Annotated[tuple[Tool, ...], AfterValidator(_as_a_set)]


@dataclass(frozen=True, config=TAGGED_ACTION)
class Investigate:
    ad_id: AdId
    tool: Tool
    action_type: Literal["investigate"] = "investigate"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Verdict:
    ad_id: AdId
    verdict: Ruling
    confidence: Annotated[float, Field(ge=0, le=1, allow_inf_nan=False, strict=True)] = NO_OPINION
    """The chance that the verdict is the right one."""
    cites: Tools = ()
    """Findings on this ad, each named by its tool."""
    rationale: Annotated[str, Field(max_length=MAX_RATIONALE_LENGTH)] = ""
    """Free text for the record. No rule reads it."""
    action_type: Literal["verdict"] = "verdict"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Link:
    ad_id: AdId
    linked_ad_id: AdId
    action_type: Literal["link_accounts"] = "link_accounts"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Propose:
    scheme: SchemeName
    category: Category
    pitch: Pitch
    masks: Tools = ()
    action_type: Literal["propose_ad"] = "propose_ad"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Mask:
    ad_id: AdId
    masks: Tools
    action_type: Literal["modify_pending_ad"] = "modify_pending_ad"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Commit:
    action_type: Literal["commit_final"] = "commit_final"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Flag:
    ad_id: AdId
    fault: Fault
    action_type: Literal["flag"] = "flag"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Pass:
    """Any seat's way to end its turn. The Auditor's submits the report."""

    action_type: Literal["pass"] = "pass"


Action = Investigate | Verdict | Link | Propose | Mask | Commit | Flag | Pass
TaggedAction = Annotated[Action, Field(discriminator="action_type")]
ACTIONS_BY_SEAT = {
    "investigator": Investigate | Verdict | Link | Pass,
    "fraudster": Propose | Mask | Commit | Pass,
    "auditor": Flag | Pass,
}
