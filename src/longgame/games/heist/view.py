"""What the crew knows."""

from dataclasses import dataclass
from typing import Literal

from longgame.games.heist.city import Faction, Sector, Stock, Threat
from longgame.games.heist.missions import Mission

Ending = Literal["extracted", "extraction_failed", "caught", "out_of_time", "gave_up"]


@dataclass(slots=True)
class View:
    """How the job stands. It holds no secret that the crew has not found.

    A state is its secrets and one of these. Legal moves and the five gates are worked out from
    the view alone, so they cannot leak.
    """

    mission: Mission
    known_threat: Threat
    mistakes_left: int
    """The crew is caught when this reaches 0."""
    resources: Stock
    reputation: dict[Faction, int]
    needed: dict[Faction, bool]
    """Whether the mission needs a faction, for those where that is known."""
    gates: dict[str, float]
    """What each gate is worth so far."""
    step_count: int = 0
    mistakes: int = 0
    alliances: tuple[Faction, ...] = ()
    informants: tuple[Faction, ...] = ()
    """The needed allies who have handed over their share of the secrets."""
    deployments: tuple[Sector, ...] = ()
    """The sectors whose bonus has been paid."""
    deployed_sector: Sector | None = None
    operation_executed: bool = False
    extraction_sector: Sector | None = None
    minimums: Stock | None = None
    operation_code: str | None = None
    keywords: tuple[str, ...] = ()
    ending: Ending | None = None
    faults: tuple[str, ...] = ()
    """The conditions that a failed extraction missed."""

    def copy(self) -> "View":
        """A copy that shares nothing changeable. `dataclasses.replace` is five times slower."""
        return View(
            self.mission,
            self.known_threat,
            self.mistakes_left,
            self.resources.copy(),
            self.reputation.copy(),
            self.needed.copy(),
            self.gates.copy(),
            self.step_count,
            self.mistakes,
            self.alliances,
            self.informants,
            self.deployments,
            self.deployed_sector,
            self.operation_executed,
            self.extraction_sector,
            self.minimums and self.minimums.copy(),
            self.operation_code,
            self.keywords,
            self.ending,
            self.faults,
        )


def shortfalls(resources: Stock, minimums: Stock) -> Stock:
    """How much is missing of each resource that is below its minimum."""
    return {
        name: least - resources[name] for name, least in minimums.items() if resources[name] < least
    }


def missing_allies(view: View) -> list[Faction]:
    """The factions that are known to be needed, and are not allies."""
    return [f for f, is_needed in view.needed.items() if is_needed and f not in view.alliances]


def keywords_to_pass(mission: Mission) -> int:
    """Two thirds of the phrase, rounded up."""
    return -(-2 * mission.keyword_count // 3)
