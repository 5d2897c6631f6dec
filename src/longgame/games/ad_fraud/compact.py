"""Views in few tokens. The Investigator's leaves out the ads' prose, which holds no evidence."""

from collections.abc import Iterator
from dataclasses import replace

from longgame.games.ad_fraud.actions import Action, Verdict
from longgame.games.ad_fraud.legality import TOOLS_PER_AD
from longgame.games.ad_fraud.model import CATEGORIES, PITCHES, SHORT_TOOLS
from longgame.games.ad_fraud.spelling import SHORT_FAULTS, spell
from longgame.games.ad_fraud.tasks import TASKS
from longgame.games.ad_fraud.text import describe
from longgame.games.ad_fraud.view import Case, Document, Finding, Review, View

_TOOLS = f"Tools: {' '.join(SHORT_TOOLS.values())}"
_MOVES = {
    "fraudster": "Fraudster. Moves: propose SCHEME CATEGORY PITCH TOOLS, mask AD TOOLS, pass, "
    f"commit. {_TOOLS}. Categories: {' '.join(CATEGORIES)}. Pitches: {' '.join(PITCHES)}",
    "auditor": f"Auditor. Moves: flag AD FAULT, pass. Faults: {' '.join(SHORT_FAULTS.values())}",
}


def condense(view: View, previous: View | None) -> str:
    if isinstance(view, Review):
        return "\n".join(_review(view, previous if isinstance(previous, Review) else None))
    news = describe(view, previous)
    return news if previous else f"{_MOVES[view.role]}\n{news}"


def abbreviate(action: Action) -> str:
    """A verdict keeps one citation, and its confidence in tenths that stop short of certainty."""
    if isinstance(action, Verdict):
        confidence = min(0.9, round(action.confidence, 1))
        action = replace(action, confidence=confidence, cites=action.cites[:1])
    return spell(action)


def _review(view: Review, previous: Review | None) -> Iterator[str]:
    task, told = TASKS[view.task_id], previous.cases if previous else ()
    if not previous:
        verdicts = "approve|reject" + "|escalate" * bool(task.experts)
        link = "link AD AD, " * bool(task.ring_chance)
        yield f"Moves: check AD TOOL, {verdicts} AD CONFIDENCE TOOLS, {link}pass. {_TOOLS}"
    for ad_id, case in enumerate(view.cases, 1):
        if ad_id > len(told):
            yield _listing(case)
        known = len(told[ad_id - 1].findings) if ad_id <= len(told) else 0
        if len(case.findings) > known:
            yield f"{ad_id} {' '.join(map(_finding, case.findings))}"
        if case.verdict and not previous:
            yield f"{ad_id} {case.verdict.verdict}"
    known_facts = [f for f in _facts(previous) if f != _budget(view)] if previous else []
    if previous and previous.round == view.round and not _is_short(view):
        known_facts.append(_budget(view))
    news = [fact for fact in _facts(view) if fact not in known_facts]
    yield ", ".join(news if view.closed else [*_to_do(view), *news]) or "no change"


def _to_do(view: Review) -> Iterator[str]:
    """Small models lose track of a list, so each turn sorts the open ads by what they have shown.

    A suspect has a suspicious finding. A thin one has none, is this round's, and has a check left.
    """
    undecided = [case for case in view.cases if not case.verdict]
    piles: dict[str, list[str]] = {"unchecked": [], "thin": [], "suspect": []}
    for case in undecided:
        if pile := _pile(case, view.round):
            piles[pile].append(str(case.listing.ad_id))
    yield from (f"{name} {' '.join(ids)}" for name, ids in piles.items() if ids)
    if not undecided:
        yield "none open"
    elif not piles["unchecked"] and view.round == view.rounds:
        found = (f"{SHORT_TOOLS[each.tool]} {each.level}" for each in undecided[0].findings)
        yield f"next {undecided[0].listing.ad_id} {' '.join(found)}"


def _pile(case: Case, now: int) -> str | None:
    if not case.findings:
        return "unchecked"
    if any(finding.level == "suspicious" for finding in case.findings):
        return "suspect"
    return "thin" if case.listing.arrived == now and len(case.findings) < TOOLS_PER_AD else None


def _facts(view: Review) -> list[str]:
    if view.closed:
        return ["over"]
    facts = [f"linked {' '.join(map(str, group))}" for group in view.groups]
    facts += [f"round {view.round} of {view.rounds}"] * (not view.solo)
    facts += [f"experts {view.experts}"] * bool(TASKS[view.task_id].experts)
    return [*facts, _budget(view), *[f"{view.moves_left} now"] * (view.moves_left != view.budget)]


def _budget(view: Review) -> str:
    return f"{view.budget} left"


def _is_short(view: Review) -> bool:
    """Of actions for two checks and a verdict on each open ad, with no round's cap to come first.

    Until then, they are told only as a round begins.
    """
    return view.moves_left == view.budget < 3 * sum(not case.verdict for case in view.cases)


def _listing(case: Case) -> str:
    ad = case.listing
    source = f" reseller {ad.reseller}" if ad.reseller else " new" * (ad.arrived > 0)
    return f"{ad.ad_id} {ad.category} {ad.pitch} {ad.account_days}d {ad.funding}{source}"


def _finding(finding: Finding | Document) -> str:
    others = " ".join(str(share.ad_id) for share in finding.shares)
    return f"{SHORT_TOOLS[finding.tool]} {finding.level}{others and f' shares {others}'}"
