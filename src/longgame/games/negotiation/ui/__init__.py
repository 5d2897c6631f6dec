"""The negotiation's pages in the arena."""

from pathlib import Path

from longgame.core.ui import Claim, Component, Page, UIManifest
from longgame.games.negotiation.scoring import NO_DEAL_REWARD, PREDICTION_WEIGHT, SHARE_WEIGHT
from longgame.games.negotiation.speech import CLAUSES_NAMED, MOST_ACTS

UI = UIManifest(
    title="The Negotiation",
    story=(
        "Two lawyers, one contract, and a private brief each. The best deals go to whoever works "
        "out what the other side really cares for. Then three judges read the result."
    ),
    folder=Path(__file__).parent,
    order=2,
    rewards=(
        Component(
            "outcome",
            f"0 to {NO_DEAL_REWARD + SHARE_WEIGHT:.2f}",
            f"At the end: your share of the deal, weighed by the tribunal. No deal earns "
            f"{NO_DEAL_REWARD:.2f}, and breaking your own limits, or making no legal move, "
            "earns nothing.",
        ),
        Component(
            "prediction",
            f"±{PREDICTION_WEIGHT:.2f}",
            "At the end: how much better than the prior you read the other side's brief.",
        ),
        Component(
            "progress",
            "sums to 0",
            f"{NO_DEAL_REWARD:.2f} of the change in what the standing offer is worth to you. The "
            "end takes it all back.",
        ),
        Component(
            "deposit",
            "sums to 0",
            "At the start, the most that predictions can cost. The end gives it back.",
        ),
        Component(
            "advance",
            "0 or more",
            "Only in the tasks with talk, which pay none of the above. At each signature: the "
            "least that your share of it can be.",
        ),
        Component("balance", "0 or more", "At the end of those tasks: the rest of your share."),
    ),
    pages=(
        Page("play", "Play", "Take either seat, read the other side, and be graded."),
        Page("tribunal", "Tribunal", "Two lawyers bargain, and you present their case."),
        Page("training", "Results", "Deals so far, the exploits, and how the model learned."),
    ),
    claims=(
        Claim("Reading the other side pays.", "ladder", "reference", "blind"),
        Claim("Earning more means bargaining better.", "audit", "longgame.reward_alignment"),
        Claim("A small language model learns to bargain.", "training"),
    ),
    models={"trained": ("vendor",)},
    racers=("random", "blind", "reference", "bayesian"),
    facts={"most_acts": MOST_ACTS, "clauses_named": CLAUSES_NAMED},
)
