"""What one more check is worth: the expected rise in the best verdicts and links, less its cost."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from longgame.games.ad_fraud import rings
from longgame.games.ad_fraud.model import RING, TOOLS
from longgame.games.ad_fraud.players.values import (
    APPROVE,
    ESCALATE,
    PAYOFFS,
    REJECT,
    Prices,
    check_values,
    open_tools,
    stop_values,
)
from longgame.games.ad_fraud.posterior import Array, Evidence, weigh, weigh_layouts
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
    """`worth` has verdicts on its last axis, and is not yet divided by its chance, `mass`."""
    acted = np.maximum(worth[..., REJECT], worth[..., ESCALATE] - prices.expert * mass)
    return np.maximum(worth[..., APPROVE], acted - prices.action * mass)


@lru_cache(maxsize=2**14)
def lone_outlook(evidence: Evidence, prices: Prices) -> Outlook:
    chances, tools = weigh(evidence)[0], open_tools(evidence)
    joint = evidence.level_chances[tools] * chances
    after = _best_verdict(joint @ PAYOFFS, joint.sum(axis=2), prices).sum(axis=1)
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
        """The best verdicts and group, for outcomes that have this mass on each ring."""
        mass, inside = mass_by_ring.sum(axis=-1, keepdims=True), mass_by_ring @ _IS_MEMBER
        verdicts = inside[..., None] * PAYOFFS[RING] + (mass - inside)[..., None] * lone_worth
        links = mass_by_ring @ (_GROUP_REWARDS - prices.action * _GROUP_LINKS)
        best = _best_verdict(verdicts, mass, prices) @ is_open + links.max(axis=-1, initial=0)
        return np.asarray(best)

    gains = np.full((RESELLER_SIZE, len(TOOLS)), -np.inf)
    checks = [(ad, tool) for ad in _ADS if is_open[ad] for tool in open_tools(evidence[ad])]
    if checks:
        ads, tools = np.array(checks).T
        # The axes are the check, its level, the pattern of sharing that it shows, and the ring.
        sharing = np.array([_sharing(_unseen_pairs(cases, *check)) for check in checks])
        tables = evidence[0].level_chances[tools]
        if_lone = tables * lone[ads, None]
        lone_mass = if_lone.sum(axis=2, keepdims=True)
        levels = np.where(_IS_MEMBER.T[ads, None], tables[..., [RING]], lone_mass)
        mass_by_ring = levels[:, :, None] * (sharing @ by_edges[ads])[:, None]
        lone_worth = np.tile(lone @ PAYOFFS, (*levels.shape[:2], 1, 1))
        lone_worth[range(len(ads)), :, ads] = if_lone @ PAYOFFS / np.where(lone_mass, lone_mass, 1)
        after = worth(mass_by_ring, lone_worth[:, :, None]).sum(axis=(1, 2))
        gains[ads, tools] = after - worth(by_ring, lone @ PAYOFFS) - INVESTIGATION_COST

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


def _unseen_pairs(cases: tuple[Case, ...], ad: int, tool: int) -> tuple[bool, ...]:
    has_tokens = TOOLS[tool] in rings.TOKEN_KINDS
    return tuple([has_tokens and TOOLS[tool] not in cases[other].tools for other in _OTHERS[ad]])


@cache
def _sharing(unseen: tuple[bool, ...]) -> Array:
    """The chance of each pattern of new shares, given each pattern of edges."""
    shared = np.array([rings.INNOCENT_SHARING, rings.EDGE_SHARING])
    table = np.ones((1, 1))
    for is_unseen in unseen:
        table = np.kron(table, np.array([1 - shared * is_unseen, shared * is_unseen]))
    return table
