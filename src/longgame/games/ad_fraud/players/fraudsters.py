"""The scripted Fraudsters, which learn from the review which tools to hide from."""

from math import comb

from longgame.core import Stream
from longgame.games.ad_fraud.actions import Action, Mask, Pass, Propose
from longgame.games.ad_fraud.legality import MASKS_PER_AD
from longgame.games.ad_fraud.model import (
    CATEGORIES,
    CRUDE,
    LEGIT,
    PITCH_CHANCES,
    PITCHES,
    SCHEMES,
    TOOLS,
    Level,
    Pitch,
    SchemeName,
    Tool,
    pick,
)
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
    """Mask the tools that the Investigator leans on, and go quieter once an ad is caught.

    Its timing and pitches are random, or an Investigator could learn to spot it without a tool.
    """
    if not _is_due(view, stream):
        return Pass()
    is_wary = any(entry.verdict == "reject" for _, entry in _reviewed(view))
    scheme = _scheme(view, is_wary)
    pitch = _pitch_like(LEGIT if is_wary else SCHEMES[scheme].profile, stream)
    return Propose(scheme, stream.choice(CATEGORIES), pitch, _blind_masks(view))


def reference(view: Campaign, stream: Stream) -> Action:
    """Like `reactive`, but it looks at an ad's findings first, and masks only the bad ones."""
    threats = _threats(view)
    tools_in_use = sum(threat > 0 for threat in threats.values())
    is_varied = tools_in_use > VARIED_TOOLS
    for ad in view.own:
        if ad.ad_id > len(view.queue) and not ad.masks:
            risks = {t: max(threats[t], is_varied / 2) * ALARM[ad.levels[t]] for t in TOOLS}
            allowance = view.masks_left - (MASKS_PER_PROPOSAL - 1) * view.proposals_left
            if masks := _greatest(risks, max(0, min(MASKS_PER_AD, allowance))):
                return Mask(ad.ad_id, masks)
    if not _is_due(view, stream):
        return Pass()
    # Looking first takes a second move, which may be needed for another ad.
    can_look = view.moves_left > (view.proposals_left if view.round == view.rounds else 1)
    pitch = "urgent" if tools_in_use and not is_varied else _pitch_like(LEGIT, stream)
    masks = () if can_look else _blind_masks(view)
    return Propose(_scheme(view, is_varied), stream.choice(CATEGORIES), pitch, masks)


def _is_due(view: Campaign, stream: Stream) -> bool:
    """Watch the first round, and then make every later place equally likely to get an ad."""
    if view.round == 1 or not (view.proposals_left and view.slots_left):
        return False
    placed = len(view.own) - len(_reviewed(view))
    ads, slots = view.proposals_left + placed, view.slots_left + placed
    later = slots * (view.rounds - view.round)
    # The ways to have each count of ads in this round, from the count so far.
    ways = [comb(slots, count) * comb(later, ads - count) for count in range(placed, ads + 1)]
    return stream.random() * sum(ways) >= ways[0]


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


def _scheme(view: Campaign, is_wary: bool) -> SchemeName:
    sly = [scheme for scheme in view.schemes if SCHEMES[scheme].profile != CRUDE]
    return sly[0] if is_wary and sly else view.schemes[0]


def _pitch_like(profile: int, stream: Stream) -> Pitch:
    return PITCHES[pick(PITCH_CHANCES[profile], stream.random())]
