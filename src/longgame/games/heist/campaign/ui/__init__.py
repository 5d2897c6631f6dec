"""The campaign's pages in the arena."""

from pathlib import Path

from longgame.core.episode import Json
from longgame.core.ui import Claim, Component, Page, UIManifest
from longgame.games.heist.campaign import city, legality
from longgame.games.heist.campaign.actions import spell
from longgame.games.heist.campaign.view import View


def _terms(view: View) -> Json:
    """Every move's price, why it is illegal, and why the guardrails would object."""
    return {
        spell(move): {
            "price": legality.price(view, move),
            "refusal": legality.refusal(view, move),
            "objection": legality.objection(view, move),
        }
        for move in legality.all_moves(view.city)
    }


UI = UIManifest(
    title="The Campaign",
    story=(
        "One crew, a board of jobs, and one budget of turns. Every job robs a faction that a later "
        "one may need, and all that you know of it comes from informants. Some of them are bought."
    ),
    folder=Path(__file__).parent,
    order=5,
    rewards=(
        Component(
            "haul",
            "0 or more",
            "At each extraction: what is banked, over the worth of the whole board.",
        ),
        Component(
            "settlement",
            "the rest",
            "At the end: what makes the return your share of the most that could have been banked.",
        ),
    ),
    pages=(Page("play", "Play", "Plan the jobs, and choose whom to believe."),),
    claims=(Claim("Weighing the informants' word pays.", "ladder", "reference", "credulous"),),
    racers=("heuristic", "credulous", "myopic", "reference"),
    facts={
        "goods": city.GOODS,
        "routes": city.ROUTES,
        "ally_reputation": city.ALLY_REPUTATION,
        "most_reputation": city.MOST_REPUTATION,
        "caught_at": city.CAUGHT_AT,
        "bonus": city.BONUS,
        "hide_energy": city.HIDE_ENERGY,
        "hide_cooling": city.HIDE_COOLING,
    },
    details=_terms,
)
