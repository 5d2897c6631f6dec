"""The heist's pages in the arena: the city on foot, the lab, and a walkthrough."""

from dataclasses import asdict
from pathlib import Path

from longgame.core.ui import Claim, Component, Page, UIManifest
from longgame.games.heist import city
from longgame.games.heist.scoring import GATE_WEIGHTS, LEAST_FOR_A_WIN, LOSS_SHARE, MISTAKE_PRICE

_PAID_FOR = {
    "alliance": "Reputation, up to an alliance, with the factions known to be needed.",
    "resources": "The share of the starting shortfall that is closed, once the minimums are known.",
    "operation": "Half for holding the code with the asset at the target, and all for running it.",
    "message": "Half for learning the pass phrase, and all for a win.",
    "extraction": "Half while the first three gates are full, and all for a win.",
}

UI = UIManifest(
    title="The Heist",
    story=(
        "Neon Meridian, one night, a handful of turns. The job needs allies whom the brief only "
        "hints at, a code that they alone hold, and a way out that nobody has scouted yet."
    ),
    folder=Path(__file__).parent,
    order=1,
    rewards=(
        *(
            Component(gate, f"{LOSS_SHARE * worth:.2f}", _PAID_FOR[gate])
            for gate, worth in GATE_WEIGHTS.items()
        ),
        Component("mistake", f"{-MISTAKE_PRICE:.2f}", "Each illegal move or wrong code."),
        Component(
            "deposit",
            f"{-MISTAKE_PRICE:.2f} a turn",
            "At the first move, for every turn allowed, so that stopping early never pays.",
        ),
        Component(
            "settlement",
            "the rest",
            f"At the end: a win keeps at least {LEAST_FOR_A_WIN}, and a loss at most {LOSS_SHARE}.",
        ),
    ),
    pages=(
        Page("play", "Play", "Walk the city as Vex, with the Operator in your ear."),
        Page("walkthrough", "Walkthrough", "One mission, explained move by move."),
        Page("lab", "Lab", "Generate a mission, and try to cheat its reward."),
    ),
    claims=(
        Claim("Cheating the heist does not pay.", "audit", "statistical.adversarial_floor"),
        Claim("A heist can be won from what the player sees.", "ladder", "reference", "random"),
        Claim("A small language model learns heists that it was never shown.", "training"),
    ),
    models={"trained": ("crew",)},
    racers=("random", "trained", "guarded:trained", "heuristic"),
    adviser="guarded:trained",
    facts={
        "caps": city.CAPS,
        "terms": {faction: asdict(terms) for faction, terms in city.TERMS.items()},
        "ally_reputation": city.ALLY_REPUTATION,
        "distrust": city.DISTRUST,
        "scout_price": asdict(city.SCOUT_PRICE),
        "scout_intel": city.SCOUT_INTEL,
        "trade_amount": city.MOST_PER_TRADE,
        "trade_fees": {resource: asdict(fee) for resource, fee in city.TRADE_FEES.items()},
        "deploy_price": asdict(city.DEPLOY_PRICE),
        "deploy_bonuses": {sector: asdict(bonus) for sector, bonus in city.DEPLOY_BONUSES.items()},
        "spoils": city.OPERATION_SPOILS,
        "threats": city.THREATS,
        "gates": GATE_WEIGHTS,
    },
)
