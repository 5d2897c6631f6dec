"""The reward: five gates, a price for mistakes, and a final settlement.

A step pays the signed change in each gate, so nothing can be earned twice. Gates are measured
from the starting state, on discovered facts alone: a discovery brings its back pay.
"""

from typing import NamedTuple

from longgame.games.heist.city import ALLY_REPUTATION, STARTING_STOCK
from longgame.games.heist.view import Position


class Gates(NamedTuple):
    alliance: float = 0.0
    resources: float = 0.0
    operation: float = 0.0
    message: float = 0.0
    extraction: float = 0.0


FULL_GATES = Gates(alliance=0.30, resources=0.25, operation=0.20, message=0.15, extraction=0.10)
READINESS = 0.5
"""The share of the last three gates that being ready earns."""

MISTAKE_PRICE = 0.01
LOSS_SHARE = 0.4
"""A loss keeps this share of its gates, so it returns at most this much."""
LEAST_FOR_A_WIN = 0.7
SLOWNESS_PRICE = 0.2
"""What a win gives up for using all of its turns."""


def measure_gates(position: Position) -> Gates:
    mission = position.mission
    goodwill = 0
    for faction, is_needed in position.needed.items():
        if is_needed:
            reputation = position.reputation[faction]
            goodwill += reputation if reputation < ALLY_REPUTATION else ALLY_REPUTATION
    alliance = goodwill / (ALLY_REPUTATION * mission.allies_needed)
    resources = _shortfall_closed(position)
    is_primed = position.operation_code and position.deployed_sector == mission.target
    operation = 1 if position.operation_executed else READINESS if is_primed else 0
    message = READINESS * len(position.keywords) / mission.keyword_count
    extraction = READINESS if alliance == resources == operation == 1 else 0
    return Gates(
        FULL_GATES.alliance * alliance,
        FULL_GATES.resources * resources,
        FULL_GATES.operation * operation,
        FULL_GATES.message * message,
        FULL_GATES.extraction * extraction,
    )


def _shortfall_closed(position: Position) -> float:
    if position.minimums is None:
        return 0
    held = position.resources
    at_start = now = 0
    for resource, least in position.minimums.items():
        if least > STARTING_STOCK[resource]:
            at_start += least - STARTING_STOCK[resource]
        if least > held[resource]:
            now += least - held[resource]
    return 1 - now / at_start if now < at_start else 0


def gate_changes(before: Gates, after: Gates) -> dict[str, float]:
    if before == after:
        return {}
    return {
        gate: new - old
        for gate, old, new in zip(Gates._fields, before, after, strict=True)
        if new != old
    }


def settle_win(mistakes: int, turns_used: int, max_steps: int) -> float:
    """The last component of a win, whose gates sum to 1."""
    so_far = 1 - MISTAKE_PRICE * mistakes
    return max(LEAST_FOR_A_WIN - so_far, -SLOWNESS_PRICE * turns_used / max_steps)


def settle_loss(gates: Gates, turns_left: int) -> float:
    """The last component of a loss. Turns thrown away cost as mistakes do, so quitting never pays."""
    return (LOSS_SHARE - 1) * sum(gates) - MISTAKE_PRICE * turns_left
