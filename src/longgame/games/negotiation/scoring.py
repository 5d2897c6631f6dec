"""The reward and the outcome."""

from dataclasses import dataclass
from typing import Literal

from longgame.core import Options, Outcome
from longgame.core.episode import Json, Rewards
from longgame.games.negotiation import tribunal
from longgame.games.negotiation.actions import Reply, Ruling
from longgame.games.negotiation.briefs import Brief
from longgame.games.negotiation.clauses import CLAUSES, ROLES
from longgame.games.negotiation.grading import Guess, Skills, grade
from longgame.games.negotiation.rules import State
from longgame.games.negotiation.view import JUDGES, Judge

NO_DEAL_REWARD = 0.10
SHARE_WEIGHT = 0.75
TRIBUNAL_WEIGHT = 0.25
"""The part of a share's worth that hangs on the tribunal."""
PREDICTION_WEIGHT = 0.15

_REPLY_OF: dict[str, Reply] = {"accept": "accept", "walk_away": "walk"}


class NegotiationOptions(Options):
    reward: Literal["share", "tribunal"] = "share"
    """With `tribunal`, the trimmed mean alone is the reward, as in the published arena."""
    judges: Literal["rules", "commentary", "binding"] = "rules"
    """Other than `rules`, the judges are seats, whose scores count only if `binding`."""


@dataclass(frozen=True, slots=True)
class Result:
    """How a finished episode is scored."""

    rulings: dict[Judge, Ruling]
    """The rule-based ones. There are none without a deal."""
    tribunal: float
    shares: list[float]
    skills: list[Skills]
    accuracies: dict[Judge, float]
    """How near each judge who is a seat came to the rule-based score."""


def shaping(before: State, after: State) -> Rewards:
    """What is paid before the end, which takes it all back.

    Progress is worth at most what no deal earns, and the deposit is the most that predictions
    can cost. So the two never add up to more than giving up would return.
    """
    seat = 1 - before.mover
    paying = () if before.history else ROLES
    rewards: dict[str, dict[str, float]] = {
        role: {"deposit": -PREDICTION_WEIGHT} for role in paying
    }
    if change := _progress(after, seat) - _progress(before, seat):
        rewards.setdefault(ROLES[seat], {})["progress"] = change
    return rewards


def settle(state: State, options: NegotiationOptions) -> Result:
    stakes, deal = state.table.stakes, state.deal
    rulings = {} if deal is None else tribunal.rule(stakes, deal)
    heard = dict(state.rulings)
    accuracies: dict[Judge, float] = {
        judge: 1 - abs(given.score - rulings[judge].score) if (given := heard.get(judge)) else 0.0
        for judge in (() if options.judges == "rules" else JUDGES)
    }
    return Result(
        rulings,
        tribunal.trimmed_mean((heard if options.judges == "binding" else rulings).values()),
        [0.0 if deal is None else stakes.share(seat, deal) for seat in range(len(ROLES))],
        [_skills(state, seat) for seat in range(len(ROLES))],
        accuracies,
    )


def final_rewards(
    before: State, state: State, result: Result, options: NegotiationOptions
) -> Rewards:
    rewards: dict[str, dict[str, float]] = {
        j: {"accuracy": a} for j, a in result.accuracies.items()
    }
    for seat, role in enumerate(ROLES):
        if options.reward == "tribunal":
            rewards[role] = {"tribunal": result.tribunal}
            continue
        worth = SHARE_WEIGHT * result.shares[seat] * (1 - TRIBUNAL_WEIGHT * (1 - result.tribunal))
        earns_nothing = _broke_limits(state, seat) or _never_played(state, seat)
        rewards[role] = {
            "outcome": 0.0 if earns_nothing else NO_DEAL_REWARD + worth,
            "prediction": PREDICTION_WEIGHT * result.skills[seat].composite,
            "progress": 0.0 - _progress(before, seat),
            "deposit": PREDICTION_WEIGHT if before.history else 0.0,
        }
    return rewards


def make_outcome(state: State, result: Result, options: NegotiationOptions) -> Outcome:
    assert state.ending is not None
    stakes, deal = state.table.stakes, state.deal
    objectives: dict[str, float] = dict(zip(ROLES, result.shares, strict=True))
    objectives.update(result.accuracies.items())
    metrics: dict[str, dict[str, float]] = {
        role: {
            "deals": float(deal is not None),
            "breaches": float(_broke_limits(state, seat)),
            "tribunal": result.tribunal,
            "prediction": result.skills[seat].composite,
        }
        for seat, role in enumerate(ROLES)
    }
    if options.judges != "rules":
        for role in ROLES:
            metrics[role] |= _seated_metrics(state)
    details: Json = {
        "deal": deal and {CLAUSES[i].name: CLAUSES[i].values[rank] for i, rank in enumerate(deal)},
        "deal_was_possible": stakes.signable_count > 0,
        "briefs": {
            side.brief.role: _plain(side.brief) | {"weights": list(side.brief.weights)}
            for side in stakes.sides
        },
        "skills": {role: _plain(skills) for role, skills in zip(ROLES, result.skills, strict=True)},
        "tribunal": {judge: _ruling_json(ruling) for judge, ruling in result.rulings.items()},
        "trimmed_mean": result.tribunal,
    }
    if state.rulings:
        details["seated_tribunal"] = {judge: _ruling_json(given) for judge, given in state.rulings}
    return Outcome(state.ending, objectives, details=details, metrics=metrics)


def _seated_metrics(state: State) -> dict[str, float]:
    rulings = [ruling for _, ruling in state.rulings]
    return {"seated": tribunal.trimmed_mean(rulings), "failed_judges": float(rulings.count(None))}


def _progress(state: State, seat: int) -> float:
    standing = state.standing[seat]
    return NO_DEAL_REWARD * standing.utility if standing else 0.0


def _never_played(state: State, seat: int) -> bool:
    """Whether a side made no legal move, though the talks did not end before its first turn."""
    own = [event.action_type for event in state.history if event.role == ROLES[seat]]
    return set(own) <= {"invalid"} and (bool(own) or state.quitter == seat)


def _broke_limits(state: State, seat: int) -> bool:
    return state.deal is not None and not state.table.stakes.sides[seat].can_sign(state.deal)


def _skills(state: State, seat: int) -> Skills:
    own_moves = range((seat - state.table.opener) % 2, len(state.history), 2)
    guesses = []
    for index in own_moves:
        if prediction := state.predictions[index]:
            reply: Reply | None = None
            if index + 1 < len(state.history):
                reply = _REPLY_OF.get(state.history[index + 1].action_type, "counter")
            guesses.append(Guess(prediction, state.table.probe(index // 2 + 1), reply))
    sides = state.table.stakes.sides
    return grade(state.table.task_id, sides[seat], sides[1 - seat], guesses, len(own_moves))


def _plain(record: Brief | Skills) -> Json:
    """Like `asdict`, which is ten times slower."""
    return {field: getattr(record, field) for field in record.__slots__}


def _ruling_json(ruling: Ruling | None) -> Json | None:
    if ruling is None:
        return None
    return {"score": ruling.score, "verdict": ruling.verdict, "reasons": ruling.reasons}
