"""The teacher of `ad-fraud-dagger`: each move follows from the last lines of a compact prompt.

`reference` weighs a posterior and picks among tools at random, which that prompt does not show.
"""

from longgame.core import Stream
from longgame.games.ad_fraud.actions import NO_OPINION, Action, Investigate, Pass, Verdict
from longgame.games.ad_fraud.faults import supporting
from longgame.games.ad_fraud.model import Ruling, Tool
from longgame.games.ad_fraud.players import fraudsters
from longgame.games.ad_fraud.view import Campaign, Case, Review

AT_THE_START: tuple[Tool, ...] = ("landing_page", "policy_classifier")
ON_ARRIVALS: tuple[Tool, ...] = (
    "payment_method",
    "campaign_structure",
    "advertiser_history",
    "policy_classifier",
)
"""Taken in turn, since a Fraudster masks the tools that it sees most."""
CONFIDENCE = 0.9


def teacher(view: Review | Campaign, stream: Stream) -> Action:
    """Check each ad once, and again if that is mixed. Reject on suspicion, and approve at the end.

    It neither links nor escalates. As the Fraudster, it is `reference`.
    """
    if isinstance(view, Campaign):
        return fraudsters.reference(view, stream)
    waiting = [case for case in view.cases if not case.verdict]
    for case in waiting:
        levels = [finding.level for finding in case.findings]
        if "suspicious" in levels:
            return _rule(case, "reject")
        if levels in ([], ["mixed"]) and view.budget > 1:
            return Investigate(case.listing.ad_id, _next_tool(view, case))
    is_over = view.round == view.rounds and all(case.findings for case in waiting)
    return _rule(waiting[0], "approve") if waiting and is_over else Pass()


def _next_tool(view: Review, case: Case) -> Tool:
    tools = AT_THE_START
    if case.listing.arrived:
        used = [tool for each in view.cases if each.listing.arrived for tool in each.tools]
        start = next((ON_ARRIVALS.index(t) + 1 for t in reversed(used) if t in ON_ARRIVALS), 0)
        tools = ON_ARRIVALS[start:] + ON_ARRIVALS[:start]
    return next(tool for tool in tools if tool not in case.tools)


def _rule(case: Case, verdict: Ruling) -> Verdict:
    cites = supporting(case, verdict)
    return Verdict(case.listing.ad_id, verdict, CONFIDENCE if cites else NO_OPINION, cites)
