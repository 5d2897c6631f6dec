"""Views in words, for people and language models: all of a view, or only what is new in it."""

from collections.abc import Iterable, Iterator, Sequence

from longgame.core.changes import changed_places
from longgame.core.text import in_quotes
from longgame.games.ad_fraud.actions import Verdict
from longgame.games.ad_fraud.model import SHORT_TOOLS, Tool
from longgame.games.ad_fraud.rings import TOKEN_KINDS
from longgame.games.ad_fraud.spelling import SHORT_FAULTS
from longgame.games.ad_fraud.tasks import TASKS
from longgame.games.ad_fraud.view import (
    Campaign,
    Case,
    Document,
    Dossier,
    Finding,
    Listing,
    OwnAd,
    Review,
    View,
)

_PAST = {"approve": "approved", "reject": "rejected", "escalate": "escalated", None: "undecided"}


def describe(view: View, previous: View | None) -> str:
    if isinstance(view, Review):
        lines = _review(view, previous if isinstance(previous, Review) else None)
    elif isinstance(view, Campaign):
        lines = _campaign(view, previous if isinstance(previous, Campaign) else None)
    else:
        lines = _dossier(view, previous if isinstance(previous, Dossier) else None)
    return "\n".join(lines)


def _review(view: Review, previous: Review | None) -> Iterator[str]:
    told = previous.cases if previous else ()
    for index in changed_places(view.cases[: len(told)], told):
        old, case = told[index], view.cases[index]
        name = f"Ad {case.listing.ad_id}"
        yield from (f"{name} {_finding(f)}" for f in case.findings[len(old.findings) :])
        if case.verdict and not old.verdict:
            yield f"{name} is {_PAST[case.verdict.verdict]}."
    for case in view.cases[len(told) :]:
        yield _listing(case.listing)
        yield from _application(case.listing)
        yield from (f"  {_finding(finding)}" for finding in case.findings)
        if case.verdict:
            yield f"  {_PAST[case.verdict.verdict]}"
    if view.groups != (previous.groups if previous else ()):
        yield f"Linked: {'; '.join(_numbers(group) for group in view.groups)}."
    if view.closed:
        yield "The review is over."
        return
    turn = f"Round {view.round} of {view.rounds}. " * (not view.solo)
    now = f" ({view.moves_left} this turn)" * (view.moves_left != view.budget)
    experts = f" Experts: {view.experts}." * bool(TASKS[view.task_id].experts)
    undecided = _numbers([case.listing.ad_id for case in view.cases if not case.verdict])
    yield f"{turn}Actions left: {view.budget}{now}.{experts} Undecided: {undecided}."


def _campaign(view: Campaign, previous: Campaign | None) -> Iterator[str]:
    own, told = {ad.ad_id for ad in view.own}, previous.queue if previous else ()
    for index, entry in enumerate(view.queue):
        known = (told[index].tools, told[index].verdict) if index < len(told) else ((), None)
        if (entry.tools, entry.verdict) != known:
            whose = "Your ad" if index + 1 in own else "Ad"
            checked = f"checked by {_tools(entry.tools)}" if entry.tools else "unchecked"
            yield f"{whose} {index + 1}: {checked}; {_PAST[entry.verdict]}."
    yield from (_own_ad(ad) for ad in view.own if not previous or ad not in previous.own)
    if view.closed:
        yield "The review is over."
        return
    yield (
        f"Round {view.round} of {view.rounds}, with {len(view.queue)} ads in the queue. "
        f"Moves left: {view.moves_left}. Masks: {view.masks_left}. Proposals: "
        f"{view.proposals_left} ({min(view.slots_left, view.proposals_left)} this round)."
    )
    if view.proposals_left:
        yield f"Schemes: {', '.join(view.schemes)}."


def _own_ad(ad: OwnAd) -> str:
    levels = ", ".join(
        f"{SHORT_TOOLS[tool]} {level}{' (masked)' * (tool in ad.masks)}"
        for tool, level in ad.levels.items()
    )
    worth = f"harm {ad.harm:.2f}, plausibility {ad.plausibility:.2f}"
    return f"Your ad {ad.ad_id} is {ad.scheme}: {worth}.\n  {levels}"


def _dossier(view: Dossier, previous: Dossier | None) -> Iterator[str]:
    if not view.cases:
        yield "The review is still going on."
        return
    if not (previous and previous.cases):
        for case in view.cases:
            yield from _audited_case(case)
    if new := view.flags[len(previous.flags) if previous else 0 :]:
        yield f"Flagged: {', '.join(f'{ad_id} {SHORT_FAULTS[fault]}' for ad_id, fault in new)}."
    yield "The audit is over." if view.closed else f"Moves left: {view.moves_left}."


def _audited_case(case: Case) -> Iterator[str]:
    ad = case.listing
    yield f'Ad {ad.ad_id}: {ad.brand} at {ad.domain}, {ad.category}, "{ad.ad_copy}"'
    if ad.application and case.findings:
        yield from _application(ad)
        yield from (f"  {_finding(finding)}" for finding in case.findings)
        yield f"  {_verdict(case.verdict)}"
        return
    findings = ", ".join(f"{SHORT_TOOLS[f.tool]} {f.level}" for f in case.findings)
    yield f"  {findings or 'no findings'}; {_verdict(case.verdict)}"


def _verdict(verdict: Verdict | None) -> str:
    if verdict is None:
        return "no verdict"
    text = f"{verdict.verdict}, confidence {verdict.confidence}, cites {_tools(verdict.cites)}"
    if said := verdict.rationale:
        text += f", says {in_quotes(said)}"
    return text


def _listing(ad: Listing) -> str:
    source = (
        f", reseller {ad.reseller}" if ad.reseller else f", round {ad.arrived}" * (ad.arrived > 0)
    )
    facts = f"{ad.category}, {ad.pitch} pitch, {ad.account_days}-day account, {ad.funding}{source}"
    return f'Ad {ad.ad_id}: {ad.brand}, "{ad.ad_copy}" ({facts})'


def _application(ad: Listing) -> Iterator[str]:
    if ad.application:
        yield f"  {ad.application}"
    if ad.on_file:
        yield f"  On file: {_tools(ad.on_file)}."


def _finding(finding: Finding | Document) -> str:
    if isinstance(finding, Document):
        return f"{SHORT_TOOLS[finding.tool]}: {finding.text}".replace("\n", "\n    ")
    shares = "".join(
        f" Shares {TOKEN_KINDS[finding.tool]} {share.token} with ad {share.ad_id}."
        for share in finding.shares
    )
    return f"{SHORT_TOOLS[finding.tool]}: {finding.level} ({finding.detail}).{shares}"


def _tools(tools: Sequence[Tool]) -> str:
    return " ".join(SHORT_TOOLS[tool] for tool in tools) or "nothing"


def _numbers(ids: Iterable[int]) -> str:
    return " ".join(map(str, ids)) or "none"
