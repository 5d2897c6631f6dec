"""The listed moves, and why a move is illegal or plainly wasteful, both from the view alone."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import combinations, product

from longgame.core import IllegalMoveError
from longgame.games.ad_fraud import faults, legality, rings
from longgame.games.ad_fraud.actions import (
    FAULTS,
    TRACK_A,
    TRACK_B,
    Action,
    Commit,
    Flag,
    Investigate,
    Link,
    Mask,
    Pass,
    Propose,
    Verdict,
)
from longgame.games.ad_fraud.model import CATEGORIES, PITCHES, RULINGS, SUPPORTS, TOOLS, Level, Tool
from longgame.games.ad_fraud.tasks import TASKS
from longgame.games.ad_fraud.view import Campaign, Case, Dossier, Groups, Review, View

LISTED_CONFIDENCE = 0.8

_PASS = Pass()
# There are few of each. One that stays the same object from turn to turn is spelled only once.
_link, _investigate, _verdict = cache(Link), cache(Investigate), cache(Verdict)


def sample_moves(view: View) -> list[Action]:
    """Every legal move, but for other confidences, citations, covers, masks and far links."""
    if not view.moves_left:
        return []
    if isinstance(view, Review):
        return _review_moves(view)
    candidates = _campaign_moves(view) if isinstance(view, Campaign) else _audit_moves(view)
    return [*(action for action in candidates if not _refusal(view, action)), _PASS]


def _review_moves(view: Review) -> list[Action]:
    moves: list[Action] = []
    is_labelled = not TASKS[view.task_id].has_documents
    for ad_id, case in enumerate(view.cases, 1):
        if not case.verdict:
            evidence = tuple([(f.tool, f.level if is_labelled else None) for f in case.findings])
            moves += _case_moves(ad_id, evidence, view.experts > 0, case.listing.on_file)
    return [*moves, *_links(view.task_id, view.groups), _PASS]


@lru_cache(maxsize=4096)
def _case_moves(
    ad_id: int,
    evidence: tuple[tuple[Tool, Level | None], ...],
    has_expert: bool,
    on_file: tuple[Tool, ...] | None,
) -> tuple[Action, ...]:
    """A move changes one case at most, and making an action is slow, hence the cache.

    A document has no level here, and every verdict cites it.
    """
    levels, moves = dict(evidence), list[Action]()
    if len(levels) < legality.TOOLS_PER_AD:
        moves += [_investigate(ad_id, tool) for tool in on_file or TOOLS if tool not in levels]
    for ruling in RULINGS:
        if ruling != "escalate" or has_expert:
            cites = tuple([tool for tool, each in evidence if not each or SUPPORTS[each] == ruling])
            moves.append(_verdict(ad_id, ruling, LISTED_CONFIDENCE, cites))
    return tuple(moves)


@lru_cache(maxsize=1024)
def _links(task_id: str, groups: Groups) -> tuple[Link, ...]:
    return tuple(
        _link(one, other)
        for span in rings.resellers(TASKS[task_id])
        for one, other in combinations(range(span.start + 1, span.stop + 1), 2)
        if not any(one in group and other in group for group in groups)
    )


def _campaign_moves(view: Campaign) -> Iterator[Action]:
    masks: list[tuple[Tool, ...]] = [(), *((tool,) for tool in TOOLS)]
    # The category and the pitch take turns, or there would be hundreds.
    for turn, (scheme, mask) in enumerate(product(view.schemes, masks), view.round):
        category, pitch = CATEGORIES[turn % len(CATEGORIES)], PITCHES[turn % len(PITCHES)]
        yield Propose(scheme, category, pitch, mask)
    yield from (Mask(ad.ad_id, (tool,)) for ad in view.own for tool in TOOLS)
    yield Commit()


def _audit_moves(view: Dossier) -> Iterator[Action]:
    for case in view.cases:
        yield from (Flag(case.listing.ad_id, f) for f in (FAULTS if case.verdict else TRACK_B))


def _refusal(view: View, action: Action) -> str | None:
    try:
        legality.check(view, action)
    except IllegalMoveError as error:
        return str(error)
    return None


def objection(view: View, action: Action) -> str | None:
    if refusal := _refusal(view, action):
        return refusal
    match view, action:
        case Review(), _:
            return _review_objection(view, action)
        case Campaign(), Commit() if view.proposals_left:
            return "That gives up proposals that you still have."
        case Campaign(), Mask(ad_id, masks):
            levels = next(ad.levels for ad in view.own if ad.ad_id == ad_id)
            if any(levels[tool] == "clean" for tool in masks):
                return "That masks a finding that is already clean."
        case Dossier(), Flag(ad_id, fault) if fault in TRACK_A:
            if not any(case.verdict and case.verdict.ad_id == ad_id for case in view.cases):
                return f"Ad {ad_id} has no verdict to find fault with."
    return None


def _review_objection(view: Review, action: Action) -> str | None:
    is_last_round = view.round == view.rounds
    match action:
        case Investigate() if is_last_round and view.budget == 1:
            return "No action would be left to act on the finding."
        case Verdict(ad_id, ruling, _, cites):
            case = view.cases[ad_id - 1]
            waiting = sum(each.verdict is None for each in view.cases)
            if view.budget >= waiting and _is_unseen(view, case):
                return f"Ad {ad_id} has not been checked, and there are actions to spare."
            if TASKS[view.task_id].has_documents:
                return None  # An objection to a citation would say what a document means.
            if (cites or faults.supporting(case, ruling)) and faults.citation_fault(case, action):
                return "Cite the findings that support the verdict, and no others."
        case Link(one, other):
            reseller = view.cases[one - 1].listing.reseller
            if not reseller or reseller != view.cases[other - 1].listing.reseller:
                return "A ring's ads all come from one reseller."
        case Pass() if is_last_round and view.budget > 1:
            if any(not case.verdict and _is_unseen(view, case) for case in view.cases):
                return "That lets an unchecked ad run while there are actions left."
    return None


def _is_unseen(view: Review, case: Case) -> bool:
    """Whether no finding bears on a starting ad. One on any ad of its reseller does."""
    if case.listing.arrived:
        # Masks can blunt the checks on an arrival so much that none is worth making.
        return False
    reseller = case.listing.reseller
    kin = [each for each in view.cases if each.listing.reseller == reseller] if reseller else [case]
    return not any(each.findings for each in kin)
