"""The Investigator's score with the luck of the secrets taken out."""

from longgame.games.ad_fraud import scoring
from longgame.games.ad_fraud.model import RULINGS
from longgame.games.ad_fraud.posterior import layout_tables, profile_chances, weigh_layouts
from longgame.games.ad_fraud.provisional import PAYOFFS, links_worth
from longgame.games.ad_fraud.rings import resellers
from longgame.games.ad_fraud.rules import State


def expected_score(state: State) -> float:
    """Its mean over the posterior of the starting queue, which is exact.

    An arrival counts as it really was, since no posterior fits every Fraudster.
    """
    start, members = state.cases[: state.task.ads], layout_tables(state.task_id)[1]
    rulings = [case.verdict.verdict if case.verdict else "approve" for case in state.cases]
    worths = profile_chances(state.task_id, start) @ PAYOFFS
    review = sum(row[RULINGS.index(ruling)] for row, ruling in zip(worths, rulings, strict=False))
    for ad, ruling in zip(state.world.ads[len(start) :], rulings[len(start) :], strict=True):
        review += scoring.verdict_reward(ad.scheme, ruling)
    in_one_ring = [
        ((members.T * weigh_layouts(state.task_id, start[s.start : s.stop])) @ members).tolist()
        for s in resellers(state.task)
    ]
    review += links_worth(state.groups, in_one_ring)
    review -= scoring.INVESTIGATION_COST * sum(len(case.findings) for case in state.cases)
    return scoring.grader_score(state, float(review))
