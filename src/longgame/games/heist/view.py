"""What the crew knows."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from longgame.games.heist.city import (
    CAUGHT_AT_HEAT,
    HEAT_PER_THREAT,
    THREATS,
    Faction,
    Sector,
    Stock,
    Threat,
)
from longgame.games.heist.missions import Mission

Ending = Literal["extracted", "extraction_failed", "caught", "out_of_time"]


class Position(NamedTuple):
    """How the job stands, as far as the crew knows. It holds no secret that they have not found.

    Legal moves and the five gates are worked out from this alone, so they cannot leak. Its
    dictionaries are replaced, never changed.
    """

    mission: Mission
    resources: Stock
    reputation: dict[Faction, int]
    needed: dict[Faction, bool]
    """Whether the mission needs a faction, for those where that is known."""
    alliances: tuple[Faction, ...] = ()
    informants: tuple[Faction, ...] = ()
    """The needed allies who have handed over their share of the secrets."""
    deployments: tuple[Sector, ...] = ()
    deployed_sector: Sector | None = None
    operation_executed: bool = False
    extraction_sector: Sector | None = None
    minimums: Stock | None = None
    operation_code: str | None = None
    keywords: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class View:
    mission: Mission
    step_count: int
    known_threat: Threat
    mistakes: int
    mistakes_left: int
    """The crew is caught when this reaches 0."""
    resources: Stock
    reputation: dict[Faction, int]
    alliances: tuple[Faction, ...]
    needed: dict[Faction, bool]
    """Whether the mission needs a faction, for those where that is known."""
    deployments: tuple[Sector, ...]
    """The sectors whose bonus has been paid."""
    deployed_sector: Sector | None
    operation_executed: bool
    extraction_sector: Sector | None
    minimums: Stock | None
    operation_code: str | None
    keywords: tuple[str, ...]
    gates: dict[str, float]
    """What each gate has paid so far."""
    ending: Ending | None
    faults: tuple[str, ...]
    """The conditions that a failed extraction missed."""


Knowledge = Position | View


def threat_at(heat: int) -> Threat:
    return THREATS[min(heat, CAUGHT_AT_HEAT - 1) // HEAT_PER_THREAT]


def shortfalls(resources: Stock, minimums: Stock) -> Stock:
    """How much is missing of each resource that is below its minimum."""
    return {
        name: least - resources[name] for name, least in minimums.items() if resources[name] < least
    }


def missing_allies(known: Knowledge) -> list[Faction]:
    """The factions that are known to be needed, and are not allies."""
    return [f for f, is_needed in known.needed.items() if is_needed and f not in known.alliances]


def keywords_to_pass(mission: Mission) -> int:
    """Two thirds of the phrase, rounded up."""
    return -(-2 * mission.keyword_count // 3)
