"""The reward: five gates, a price for mistakes, and a final settlement.

A step pays the signed change in each gate, so nothing can be earned twice. Gates are measured
from the starting state, on discovered facts alone: a discovery brings its back pay.

Until the end, the crew holds only what the worst loss would leave it, so stopping never pays.
Steps pay a loss's share of the gates, and the first takes a deposit for the turns that a loss
might throw away.
"""

from collections.abc import Iterable

from longgame.games.heist.city import ALLY_REPUTATION, STARTING_STOCK
from longgame.games.heist.view import View

Components = dict[str, float]

GATE_WEIGHTS = {
    "alliance": 0.30,
    "resources": 0.25,
    "operation": 0.20,
    "message": 0.15,
    "extraction": 0.10,
}
READINESS = 0.5
"""The share of the last three gates that being ready earns."""

MISTAKE_PRICE = 0.01
LOSS_SHARE = 0.4
"""A loss keeps this share of its gates, so it returns at most this much."""
LEAST_FOR_A_WIN = 0.7
SLOWNESS_PRICE = 0.2
"""What a win gives up for using all of its turns."""


def pay_gates(view: View) -> Components:
    """Bring the view's gates up to date, and return a loss's share of their changes."""
    paid, changes = view.gates, {}
    for gate, share in _shares_open(view):
        worth = GATE_WEIGHTS[gate] * share
        if worth != paid[gate]:
            changes[gate] = LOSS_SHARE * (worth - paid[gate])
            paid[gate] = worth
    return changes


def _shares_open(view: View) -> Iterable[tuple[str, float]]:
    if view.ending == "extracted":
        return dict.fromkeys(GATE_WEIGHTS, 1.0).items()
    mission = view.mission
    alliance = _goodwill(view) / (ALLY_REPUTATION * mission.allies_needed)
    resources = _shortfall_closed(view)
    is_primed = view.operation_code and view.deployed_sector == mission.target
    operation = 1.0 if view.operation_executed else READINESS if is_primed else 0.0
    return (
        ("alliance", alliance),
        ("resources", resources),
        ("operation", operation),
        ("message", READINESS * len(view.keywords) / mission.keyword_count),
        ("extraction", READINESS if alliance == resources == operation == 1.0 else 0.0),
    )


def _goodwill(view: View) -> int:
    """The reputation, up to an alliance, with the factions known to be needed."""
    goodwill = 0
    for faction, is_needed in view.needed.items():
        if is_needed:
            goodwill += ALLY_REPUTATION if faction in view.alliances else view.reputation[faction]
    return goodwill


def _shortfall_closed(view: View) -> float:
    if view.minimums is None:
        return 0.0
    held = view.resources
    at_start = now = 0
    for resource, least in view.minimums.items():
        if least > STARTING_STOCK[resource]:
            at_start += least - STARTING_STOCK[resource]
        if least > held[resource]:
            now += least - held[resource]
    return 1.0 - now / at_start if now < at_start else 0.0


def deposit(view: View) -> float:
    return MISTAKE_PRICE * view.mission.max_steps


def settlement(view: View) -> float:
    """The last component of an episode, which sets every win above every loss."""
    used, max_steps = view.step_count, view.mission.max_steps
    if view.ending == "extracted":
        mistakes = MISTAKE_PRICE * view.mistakes
        score = max(LEAST_FOR_A_WIN, 1 - mistakes - SLOWNESS_PRICE * used / max_steps)
        return score - (LOSS_SHARE - mistakes - deposit(view))
    # Only the turns that were played are paid back, so one thrown away costs what a mistake does.
    return MISTAKE_PRICE * used
