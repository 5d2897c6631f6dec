"""What one more check is worth: the expected rise in the best verdicts and links, less its cost."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from longgame.games.ad_fraud import rings
from longgame.games.ad_fraud.legality import TOOLS_PER_AD
from longgame.games.ad_fraud.model import RING, TOOLS, Tool
from longgame.games.ad_fraud.players.values import (
    APPROVE,
    ESCALATE,
    REJECT,
    Prices,
    check_values,
    open_tools,
    stop_values,
)
from longgame.games.ad_fraud.posterior import Array, Evidence, weigh, weigh_layouts
from longgame.games.ad_fraud.provisional import PAYOFFS
from longgame.games.ad_fraud.rings import RESELLER_SIZE
from longgame.games.ad_fraud.scoring import INVESTIGATION_COST, group_reward
from longgame.games.ad_fraud.tasks import TASKS
from longgame.games.ad_fraud.view import Case

_ADS = range(RESELLER_SIZE)
_OTHERS = [[other for other in _ADS if other != ad] for ad in _ADS]
_PATTERNS = list(product((False, True), repeat=RESELLER_SIZE - 1))
_RINGS = [(), *(ring for size in rings.SIZE_CHANCES for ring in combinations(_ADS, size))]
_IS_MEMBER = np.array([[ad in ring for ad in _ADS] for ring in _RINGS], float)

GROUPS = [group for size in range(2, RESELLER_SIZE + 1) for group in combinations(_ADS, size)]
_GROUP_REWARDS = np.array([[group_reward(group, [ring]) for group in GROUPS] for ring in _RINGS])
_GROUP_LINKS = np.array([len(group) - 1 for group in GROUPS])


@dataclass(frozen=True, slots=True)
class Outlook:
    """For one ad, or for the ads of one reseller."""

    chances: Array
    """By ad and profile."""
    gains: Array
    """By ad and tool. Minus infinity where the check is not allowed."""
    group: tuple[int, ...] = ()
    """The ads that are best linked."""
    link_gain: float = 0.0
    """For each of that group's links."""


def _best_verdict(worth: Array, mass: Array | float, prices: Prices) -> Array:
    """`worth` has verdicts on its first axis, and is not yet divided by its chance, `mass`."""
    acted = np.maximum(worth[REJECT], worth[ESCALATE] - prices.expert * mass)
    return np.asarray(np.maximum(worth[APPROVE], acted - prices.action * mass))


@lru_cache(maxsize=2**14)
def lone_outlook(evidence: Evidence, prices: Prices) -> Outlook:
    chances, tools = weigh(evidence)[0], open_tools(evidence)
    joint = evidence.level_chances[tools] * chances
    after = _best_verdict(np.moveaxis(joint @ PAYOFFS, 2, 0), joint.sum(axis=2), prices).sum(axis=1)
    gains = np.full((1, len(TOOLS)), -np.inf)
    gains[0, tools] = after - _best_verdict(chances @ PAYOFFS, 1.0, prices) - INVESTIGATION_COST
    return Outlook(chances[None], gains)


@lru_cache(maxsize=2**14)
def planning_bonus(evidence: Evidence, prices: Prices) -> Array:
    """By tool: what a check on a lone ad gains from the further checks that may follow it."""
    bonus = np.zeros(len(TOOLS))
    if tools := open_tools(evidence):
        planned = check_values(evidence) - stop_values(evidence, weigh(evidence)[0])
        action, expert = prices.cell
        alone = lone_outlook(evidence, prices).gains[0, tools]
        bonus[tools] = planned[:, action, expert] + prices.action - alone
    return bonus


@lru_cache(maxsize=2**12)
def reseller_outlook(task_id: str, cases: tuple[Case, ...], prices: Prices) -> Outlook:
    evidence = [Evidence.of(task_id, case) for case in cases]
    lone = np.array([weigh(each)[0] for each in evidence])
    is_open = np.array([case.verdict is None for case in cases], float)
    cells, weights = _cells(task_id), weigh_layouts(task_id, cases)
    shape = RESELLER_SIZE, len(_PATTERNS), len(_RINGS)
    by_edges = np.bincount(cells, np.tile(weights, RESELLER_SIZE), np.prod(shape)).reshape(shape)
    by_ring = by_edges[0].sum(axis=0)

    def worth(mass_by_ring: Array, lone_worth: Array) -> Array:
        """The best verdicts and group. The last axis is outcomes, since NumPy is fastest so."""
        mass, inside = mass_by_ring.sum(axis=0), _IS_MEMBER.T @ mass_by_ring
        verdicts = PAYOFFS[RING, :, None, None] * inside + lone_worth * (mass - inside)
        links = (_GROUP_REWARDS - prices.action * _GROUP_LINKS).T @ mass_by_ring
        best = is_open @ _best_verdict(verdicts, mass, prices) + links.max(axis=0, initial=0)
        return np.asarray(best)

    gains = np.full((RESELLER_SIZE, len(TOOLS)), -np.inf)
    checks = [(ad, tool) for ad in _ADS if is_open[ad] for tool in open_tools(evidence[ad])]
    if checks:
        used, ends = [case.tools for case in cases], TASKS[task_id].ends_to_see
        shown = [_new_pairs(used, ends, *check) for check in checks]
        if ends > 1:
            # Each check is valued again, as if the far ends' documents were open too.
            shown += [_pairs_in_reach(cases, *check) for check in checks]
        ads, tools = np.array(checks * ends).T
        sharing = np.array([_sharing(pairs) for pairs in shown])
        tables = evidence[0].level_chances[tools]
        if_lone = tables * lone[ads, None]
        lone_mass = if_lone.sum(axis=2, keepdims=True)
        levels = np.where(_IS_MEMBER.T[ads, None], tables[..., [RING]], lone_mass)
        patterns = sharing @ by_edges[ads]
        # An outcome is a check, with a level and a pattern of sharing that it can show.
        check, level, pattern = np.nonzero(lone_mass * patterns[:, None, :, 0])
        now = (lone @ PAYOFFS).T[..., None]
        then = now.repeat(len(check), axis=2)
        checked = (if_lone @ PAYOFFS)[check, level] / lone_mass[check, level]
        then[:, ads[check], np.arange(len(check))] = checked.T
        after = np.bincount(check, worth((levels[check, level] * patterns[check, pattern]).T, then))
        # The mean gives a reseller's first document half the credit for what the rest will show.
        after = after.reshape(ends, -1).mean(axis=0)
        gains[*np.array(checks).T] = after - worth(by_ring[:, None], now) - INVESTIGATION_COST

    inside = by_ring @ _IS_MEMBER
    chances = lone * (1 - inside[:, None])
    chances[:, RING] = inside
    rewards = by_ring @ _GROUP_REWARDS
    best = int((rewards - prices.action * _GROUP_LINKS).round(9).argmax())
    return Outlook(chances, gains, GROUPS[best], float(rewards[best] / _GROUP_LINKS[best]))


@cache
def _cells(task_id: str) -> NDArray[np.intp]:
    """A check on an ad tells layouts apart only by that ad's edges and by the ring's members."""
    cells = []
    for ad, layout in product(_ADS, rings.layouts(TASKS[task_id])[0]):
        edges = tuple((min(ad, other), max(ad, other)) in layout.edges for other in _OTHERS[ad])
        row = ad * len(_PATTERNS) + _PATTERNS.index(edges)
        cells.append(row * len(_RINGS) + _RINGS.index(layout.members))
    return np.array(cells)


def _new_pairs(used: list[tuple[Tool, ...]], ends: int, ad: int, tool: int) -> tuple[bool, ...]:
    """Whether a check would be the one to show what an ad shares with each other ad."""
    has_tokens = TOOLS[tool] in rings.TOKEN_KINDS
    return tuple([has_tokens and 1 + (TOOLS[tool] in used[far]) == ends for far in _OTHERS[ad]])


def _pairs_in_reach(cases: tuple[Case, ...], ad: int, tool: int) -> tuple[bool, ...]:
    """Whether each other ad has, or could still be given, its document of the same kind."""
    return tuple(
        TOOLS[tool] in rings.TOKEN_KINDS
        and TOOLS[tool] in (far.listing.on_file or TOOLS)
        and (TOOLS[tool] in far.tools or (not far.verdict and len(far.findings) < TOOLS_PER_AD))
        for far in (cases[other] for other in _OTHERS[ad])
    )


@cache
def _sharing(unseen: tuple[bool, ...]) -> Array:
    """The chance of each pattern of new shares, given each pattern of edges."""
    shared = np.array([rings.INNOCENT_SHARING, rings.EDGE_SHARING])
    table = np.ones((1, 1))
    for is_unseen in unseen:
        table = np.kron(table, np.array([1 - shared * is_unseen, shared * is_unseen]))
    return table
