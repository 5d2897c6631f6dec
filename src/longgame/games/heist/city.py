"""Neon Meridian: its factions, sectors, resources and prices."""

from dataclasses import dataclass
from typing import Literal, get_args

Faction = Literal["ghostwire", "iron_vultures", "civic_shield", "black_orchid"]
Sector = Literal["docklands", "data_spire", "undergrid", "citadel_gate"]
Resource = Literal["credits", "intel", "influence", "energy"]
Threat = Literal["low", "medium", "high", "critical"]

FACTIONS: tuple[Faction, ...] = get_args(Faction)
SECTORS: tuple[Sector, ...] = get_args(Sector)
RESOURCES: tuple[Resource, ...] = get_args(Resource)
THREATS: tuple[Threat, ...] = get_args(Threat)

Stock = dict[Resource, int]


@dataclass(frozen=True, slots=True)
class Amount:
    resource: Resource
    units: int

    def __str__(self) -> str:
        return f"{self.units} {self.resource}"


@dataclass(frozen=True, slots=True)
class Terms:
    """How a faction deals."""

    home: Sector
    """Scouting here shows whether the mission needs the faction."""
    price: Amount
    reputation: int
    """What one pact earns."""
    distrusted_by: Faction
    """Who thinks less of the crew for each pact."""


STARTING_STOCK: Stock = {"credits": 30, "intel": 20, "influence": 20, "energy": 20}
CAPS: Stock = {"credits": 130, "intel": 130, "influence": 100, "energy": 100}

TERMS: dict[Faction, Terms] = {
    "ghostwire": Terms("data_spire", Amount("intel", 8), 18, "iron_vultures"),
    "iron_vultures": Terms("docklands", Amount("credits", 12), 20, "black_orchid"),
    "civic_shield": Terms("citadel_gate", Amount("influence", 8), 18, "ghostwire"),
    "black_orchid": Terms("undergrid", Amount("influence", 20), 35, "civic_shield"),
}
RESIDENT: dict[Sector, Faction] = {terms.home: faction for faction, terms in TERMS.items()}
ALLY_REPUTATION = 35
DISTRUST = 10

SCOUT_PRICE = Amount("energy", 2)
SCOUT_INTEL = 12

MOST_PER_TRADE = 25
TRADE_FEES: dict[Resource, Amount] = {
    "credits": Amount("energy", 4),
    "intel": Amount("credits", 5),
    "influence": Amount("credits", 6),
    "energy": Amount("credits", 4),
}

DEPLOY_PRICE = Amount("energy", 10)
DEPLOY_BONUSES: dict[Sector, Amount] = {
    "docklands": Amount("credits", 30),
    "data_spire": Amount("intel", 30),
    "undergrid": Amount("energy", 30),
    "citadel_gate": Amount("influence", 30),
}
"""Paid the first time that an asset is deployed in each sector."""

OPERATION_SPOILS: Stock = {"intel": 15, "credits": 10}

# The threat rises a level with every few mistakes. Past its last level, the crew is caught.
MISTAKES_PER_THREAT = 3
MOST_MISTAKES = MISTAKES_PER_THREAT * len(THREATS)
