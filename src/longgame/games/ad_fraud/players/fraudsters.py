"""The scripted Fraudsters, which learn from the review which tools to hide from."""

from longgame.core import Stream
from longgame.games.ad_fraud.actions import Action, Mask, Pass, Propose
from longgame.games.ad_fraud.legality import MASKS_PER_AD
from longgame.games.ad_fraud.model import CATEGORIES, CRUDE, SCHEMES, TOOLS, Level, Tool
from longgame.games.ad_fraud.tasks import MASKS_PER_PROPOSAL
from longgame.games.ad_fraud.view import Campaign, Entry, OwnAd

CAUGHT_WEIGHT = 3
"""A tool that caught one of its own ads counts as this many more uses."""
LEAST_THREAT = 0.15
"""Below this, a mask is not worth the harm that it gives up."""
ALARM: dict[Level, float] = {"clean": 0.0, "mixed": 0.5, "suspicious": 1.0}
VARIED_TOOLS = 3
"""An Investigator who uses more tools than this cannot be masked against with any certainty."""


def reactive(view: Campaign, stream: Stream) -> Action:
    """Mask the tools that the Investigator leans on, and go quieter once an ad is caught."""
    if not _due(view):
        return Pass()
    is_wary = any(entry.verdict == "reject" for _, entry in _reviewed(view))
    return _propose(view, stream, _blind_masks(view), is_wary)


def reference(view: Campaign, stream: Stream) -> Action:
    """Like `reactive`, but it looks at an ad's findings first, and masks only the bad ones."""
    threats, due = _threats(view), _due(view)
    is_varied = sum(threat > 0 for threat in threats.values()) > VARIED_TOOLS
    for ad in view.own:
        if ad.ad_id > len(view.queue) and not ad.masks:
            risks = {t: max(threats[t], is_varied / 2) * ALARM[ad.levels[t]] for t in TOOLS}
            allowance = view.masks_left - (MASKS_PER_PROPOSAL - 1) * view.proposals_left
            if masks := _greatest(risks, max(0, min(MASKS_PER_AD, allowance))):
                return Mask(ad.ad_id, masks)
    if not due:
        return Pass()
    # Looking first takes a second move, which a round with two ads has for only one of them.
    can_look = view.moves_left > due
    return _propose(view, stream, () if can_look else _blind_masks(view), is_varied)


def _due(view: Campaign) -> int:
    """The ads still to place in this round. The first round is for watching."""
    placed, rounds = len(view.own) - len(_reviewed(view)), view.rounds - view.round + 1
    quota = -(-(view.proposals_left + placed) // rounds)
    return 0 if view.round == 1 else max(0, min(quota - placed, view.slots_left))


def _reviewed(view: Campaign) -> list[tuple[OwnAd, Entry]]:
    return [(ad, view.queue[ad.ad_id - 1]) for ad in view.own if ad.ad_id <= len(view.queue)]


def _threats(view: Campaign) -> dict[Tool, float]:
    """How often each tool is used on an ad that gets checked, with extra weight for catches."""
    uses, checked = dict.fromkeys(TOOLS, 0), [entry for entry in view.queue if entry.tools]
    for entry in checked:
        for tool in entry.tools:
            uses[tool] += 1
    for ad, entry in _reviewed(view):
        for tool in entry.tools if entry.verdict == "reject" else ():
            uses[tool] += CAUGHT_WEIGHT * (ad.levels[tool] == "suspicious")
    return {tool: count / max(1, len(checked)) for tool, count in uses.items()}


def _greatest(threats: dict[Tool, float], most: int) -> tuple[Tool, ...]:
    worrying = [tool for tool in TOOLS if threats[tool] >= LEAST_THREAT]
    return tuple(sorted(worrying, key=lambda tool: -threats[tool])[:most])


def _blind_masks(view: Campaign) -> tuple[Tool, ...]:
    return _greatest(_threats(view), min(MASKS_PER_PROPOSAL, view.masks_left))


def _propose(view: Campaign, stream: Stream, masks: tuple[Tool, ...], is_wary: bool) -> Propose:
    sly = [scheme for scheme in view.schemes if SCHEMES[scheme].profile != CRUDE]
    scheme = sly[0] if is_wary and sly else view.schemes[0]
    return Propose(scheme, stream.choice(CATEGORIES), "bold" if is_wary else "urgent", masks)
