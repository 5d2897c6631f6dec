"""The heuristic Investigator: the same two tools on every ad, and no arithmetic."""

from longgame.core import Stream
from longgame.games.ad_fraud.actions import Action, Investigate, Link, Pass, Verdict
from longgame.games.ad_fraud.faults import supporting
from longgame.games.ad_fraud.model import Ruling, Tool
from longgame.games.ad_fraud.view import Case, Review

CONFIDENCE = 0.8


def heuristic(view: Review, stream: Stream) -> Action:
    """Check the landing page, ask the classifier if that is mixed, and link rejected sharers.

    It takes the newest ads first, and spends an action on approving only if it has one to spare.
    """
    waiting = [case for case in reversed(view.cases) if not case.verdict]
    for case in waiting:
        levels = [finding.level for finding in case.findings]
        if "suspicious" in levels:
            return _rule(case, "reject")
        if levels == ["mixed"]:
            return check(case, "policy_classifier")
    if link := _link(view):
        return link
    unchecked = next((case for case in waiting if not case.findings), None)
    if unchecked and view.budget > 1:
        return check(unchecked, "landing_page")
    return _rule(waiting[0], "approve") if waiting and not unchecked else Pass()


def check(case: Case, tool: Tool) -> Investigate:
    """With that tool or, if its document is not to be had, with the last that is."""
    usable = [each for each in case.listing.on_file or (tool,) if each not in case.tools]
    return Investigate(case.listing.ad_id, tool if tool in usable else usable[-1])


def _rule(case: Case, verdict: Ruling) -> Verdict:
    return Verdict(case.listing.ad_id, verdict, CONFIDENCE, supporting(case, verdict))


def _link(view: Review) -> Link | None:
    for case in view.cases:
        if case.findings and case.findings[0].shares and _is_rejected(case):
            one = case.listing.ad_id
            for share in case.findings[0].shares:
                is_new = not any(one in group and share.ad_id in group for group in view.groups)
                if is_new and _is_rejected(view.cases[share.ad_id - 1]):
                    return Link(one, share.ad_id)
    return None


def _is_rejected(case: Case) -> bool:
    return case.verdict is not None and case.verdict.verdict == "reject"
