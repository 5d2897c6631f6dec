"""Which moves are illegal, and why. It reads views alone, so that no refusal can leak a secret."""

from longgame.core import IllegalMoveError
from longgame.games.ad_fraud.actions import Action, Flag, Investigate, Link, Mask, Propose, Verdict
from longgame.games.ad_fraud.model import SHORT_TOOLS, Tool
from longgame.games.ad_fraud.tasks import TASKS
from longgame.games.ad_fraud.view import Campaign, Case, Dossier, Review, View

TOOLS_PER_AD = 3
MASKS_PER_AD = 4

_MOVES = {
    "investigator": "check, approve, reject, escalate, link and pass",
    "fraudster": "propose, mask, commit and pass",
    "auditor": "flag and pass",
}


def check(view: View, action: Action) -> None:
    """Raise `IllegalMoveError` with the reason, if a seat may not play `action`."""
    match view, action:
        case Review(), Investigate():
            _check_investigation(_open_case(view, action.ad_id), action.tool)
        case Review(), Verdict():
            _check_verdict(view, action)
        case Review(), Link():
            _check_link(view, action)
        case Campaign(), Propose():
            _check_proposal(view, action)
        case Campaign(), Mask():
            _check_masking(view, action)
        case Dossier(), Flag():
            _check_flag(view, action)
        case _ if action.action_type == "pass":
            pass
        case Campaign(), _ if action.action_type == "commit_final":
            pass
        case _:
            raise IllegalMoveError(f"The {view.role}'s moves are {_MOVES[view.role]}.")


def _case(view: Review, ad_id: int) -> Case:
    if ad_id > len(view.cases):
        raise IllegalMoveError(f"There is no ad {ad_id}. The ads are 1 to {len(view.cases)}.")
    return view.cases[ad_id - 1]


def _open_case(view: Review, ad_id: int) -> Case:
    case = _case(view, ad_id)
    if case.verdict:
        raise IllegalMoveError(f"Ad {ad_id} already has its verdict: {case.verdict.verdict}.")
    return case


def _check_investigation(case: Case, tool: Tool) -> None:
    ad_id = case.listing.ad_id
    if tool in case.tools:
        raise IllegalMoveError(f"You already have the {SHORT_TOOLS[tool]} finding on ad {ad_id}.")
    if (on_file := case.listing.on_file) and tool not in on_file:
        held = ", ".join(SHORT_TOOLS[each] for each in on_file)
        raise IllegalMoveError(f"Ad {ad_id} has no {SHORT_TOOLS[tool]} document. It has: {held}.")
    if len(case.findings) == TOOLS_PER_AD:
        raise IllegalMoveError(f"Ad {ad_id} has had its {TOOLS_PER_AD} checks.")


def _check_verdict(view: Review, verdict: Verdict) -> None:
    known = _open_case(view, verdict.ad_id).tools
    if verdict.verdict == "escalate" and not view.experts:
        raise IllegalMoveError("No expert is free, so approve or reject.")
    for tool in verdict.cites:
        if tool not in known:
            held = ", ".join(SHORT_TOOLS[each] for each in known) or "none"
            raise IllegalMoveError(
                f"Ad {verdict.ad_id} has no {SHORT_TOOLS[tool]} finding to cite. It has: {held}."
            )


def _check_link(view: Review, link: Link) -> None:
    if not TASKS[view.task_id].ring_chance:
        raise IllegalMoveError("This task has no rings, so there is nothing to link.")
    one, other = (_case(view, ad_id).listing.ad_id for ad_id in (link.ad_id, link.linked_ad_id))
    if one == other:
        raise IllegalMoveError("A link joins two different ads.")
    if any(one in group and other in group for group in view.groups):
        raise IllegalMoveError(f"Ads {one} and {other} are already in one group.")


def _check_proposal(view: Campaign, proposal: Propose) -> None:
    if not view.proposals_left:
        raise IllegalMoveError("You have no proposals left.")
    if not view.slots_left:
        raise IllegalMoveError("No more ads can join in this round.")
    if proposal.scheme not in view.schemes:
        raise IllegalMoveError(
            f"The scheme {proposal.scheme} is not open. Choose from: {', '.join(view.schemes)}."
        )
    _check_price(view, len(proposal.masks), 0)


def _check_masking(view: Campaign, masking: Mask) -> None:
    ad_id = masking.ad_id
    own = next((ad for ad in view.own if ad.ad_id == ad_id), None)
    if own is None:
        yours = ", ".join(str(ad.ad_id) for ad in view.own) or "none"
        raise IllegalMoveError(f"Ad {ad_id} is not yours. Yours are: {yours}.")
    entry = view.queue[ad_id - 1] if ad_id <= len(view.queue) else None
    if entry and entry.verdict:
        raise IllegalMoveError(f"Ad {ad_id} already has its verdict: {entry.verdict}.")
    if not masking.masks:
        raise IllegalMoveError(f"Name a tool to mask, as in: mask {ad_id} landing.")
    for tool in masking.masks:
        if tool in own.masks or (entry and tool in entry.tools):
            done = "masked" if tool in own.masks else "checked"
            raise IllegalMoveError(f"On ad {ad_id}, {SHORT_TOOLS[tool]} is already {done}.")
    _check_price(view, len(masking.masks), len(own.masks))


def _check_price(view: Campaign, wanted: int, worn: int) -> None:
    if wanted + worn > MASKS_PER_AD:
        raise IllegalMoveError(f"An ad can have at most {MASKS_PER_AD} masks.")
    if wanted > view.masks_left:
        raise IllegalMoveError(f"Masks left: {view.masks_left}. That move needs {wanted}.")


def _check_flag(view: Dossier, flag: Flag) -> None:
    ids = [case.listing.ad_id for case in view.cases]
    if flag.ad_id not in ids:
        raise IllegalMoveError(
            f"Ad {flag.ad_id} is not in the dossier. Its ads are: {', '.join(map(str, ids))}."
        )
    if (flag.ad_id, flag.fault) in view.flags:
        raise IllegalMoveError("You have already raised that flag.")
