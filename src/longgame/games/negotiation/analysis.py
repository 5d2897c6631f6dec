"""What could have been signed, and how near the talks came to it."""

from dataclasses import asdict
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from longgame.core import Episode
from longgame.core.episode import Json
from longgame.games.negotiation.actions import Prediction
from longgame.games.negotiation.briefs import Brief, Side
from longgame.games.negotiation.clauses import (
    CLAUSE_NAMES,
    CLIENT,
    ROLES,
    VENDOR,
    Contract,
    Terms,
    contract_of,
    terms_of,
)
from longgame.games.negotiation.grading import Guess, grade
from longgame.games.negotiation.stakes import (
    Sides,
    Stakes,
    contract_at,
    gains_of_all,
    measure_stakes,
)

_BRIEF, _TERMS = TypeAdapter(Brief), TypeAdapter(Terms)


class Solutions(NamedTuple):
    nash: Contract
    """The greatest product of gains."""
    kalai_smorodinsky: Contract
    """The greatest lesser share."""


def pareto_frontier(sides: Sides) -> list[Contract]:
    """Of the contracts that suit both, one for each unbeaten pair of utilities, vendor's first."""
    gains, suits_both = gains_of_all(sides)
    indices = np.flatnonzero(suits_both)
    indices = indices[np.lexsort((-gains[CLIENT, indices], -gains[VENDOR, indices]))]
    client_gains = gains[CLIENT, indices]
    best_before = np.maximum.accumulate(np.concatenate([[-1], client_gains]))[:-1]
    return [
        contract_at(i, len(sides[VENDOR].tops))
        for i in indices[client_gains > best_before].tolist()
    ]


def solve(stakes: Stakes, frontier: list[Contract]) -> Solutions:
    return Solutions(
        max(frontier, key=stakes.quality),
        max(frontier, key=lambda c: sorted([stakes.share(VENDOR, c), stakes.share(CLIENT, c)])),
    )


def analyse(episode: Episode) -> Json:
    """The frontier and its two fair points, and the contract on the table after each move."""
    assert episode.outcome is not None
    vendor, client = (
        Side.of(_BRIEF.validate_python(episode.outcome.details["briefs"][r])) for r in ROLES
    )
    stakes, frontier = measure_stakes((vendor, client)), pareto_frontier((vendor, client))

    def point(contract: Contract) -> Json:
        return {
            "terms": _TERMS.dump_python(terms_of(contract)),
            "vendor": vendor.utility(contract),
            "client": client.utility(contract),
            "quality": stakes.quality(contract),
        }

    path = []
    latest: dict[str, Contract] = {}
    on_table = None
    for turn in episode.turns:
        action = turn.action if turn.action and turn.error is None else {}
        if action.get("action_type") == "offer":
            terms = _TERMS.validate_python(action["terms"])
            on_table = latest[turn.seat] = contract_of(terms, len(vendor.tops))
        elif action.get("action_type") == "accept":
            on_table = latest[ROLES[turn.seat == ROLES[VENDOR]]]
        path.append(on_table and point(on_table))
    solutions = map(point, solve(stakes, frontier)) if frontier else (None, None)
    return {
        "frontier": [point(contract) for contract in frontier],
        **dict(zip(Solutions._fields, solutions, strict=True)),
        "turns": path,
        "best_skills": {
            own.brief.role: _best_skills(episode, own, other)
            for own, other in ((vendor, client), (client, vendor))
        },
    }


def _best_skills(episode: Episode, own: Side, other: Side) -> Json:
    """The grades of the exact truth on each of a side's moves. They are 1 only on average."""
    guesses = []
    for turn in episode.turns:
        if turn.seat == own.brief.role and not turn.gave_up:
            terms = _TERMS.validate_python(turn.saw.view["probe_offer"])
            probe = contract_of(terms, len(own.tops))
            truth = Prediction(
                priorities=dict(zip(CLAUSE_NAMES, other.brief.weights, strict=False)),
                limits=dict(zip(CLAUSE_NAMES, other.ruled_out_shares(), strict=False)),
                reservation=other.brief.reservation_utility,
                probe_accept=float(other.can_sign(probe)),
            )
            guesses.append(Guess(truth, probe, None))
    skills = asdict(grade(episode.task, own, other, guesses, len(guesses)))
    return {name: skill for name, skill in skills.items() if name != "next_action"}
