"""Rings: every one that a reseller's ads can form, and the traces that their edges leave."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise, permutations

from longgame.games.ad_fraud.model import Tool
from longgame.games.ad_fraud.tasks import Task

RESELLER_SIZE = 5
SIZE_CHANCES = {3: 0.5, 4: 0.35, 5: 0.15}
SHAPES = ("clique", "chain", "hub_and_spoke")

TOKEN_KINDS: dict[Tool, str] = {
    "landing_page": "registrar account",
    "payment_method": "payment id",
    "targeting_overlap": "audience",
    "campaign_structure": "template",
}
EDGE_SHARING = 0.65
"""The chance that the two ends of an edge share a token, for each kind."""
INNOCENT_SHARING = 0.05
"""The same for any other two ads of one reseller."""

Pair = tuple[int, int]
PAIRS: tuple[Pair, ...] = tuple(combinations(range(RESELLER_SIZE), 2))


@dataclass(frozen=True, slots=True)
class Layout:
    """A ring among one reseller's ads, which are numbered from 0. No members means no ring."""

    shape: str
    members: tuple[int, ...]
    edges: frozenset[Pair]


@cache
def layouts(task: Task) -> tuple[tuple[Layout, ...], tuple[float, ...]]:
    """Every layout, and the chance of each."""
    chances = {Layout("none", (), frozenset()): 1 - task.ring_chance}
    for size, size_chance in SIZE_CHANCES.items():
        for shape, shape_chance in zip(SHAPES, task.shape_chances, strict=True):
            orders = list(permutations(range(RESELLER_SIZE), size))
            share = task.ring_chance * size_chance * shape_chance / len(orders)
            for order in orders:
                edges = frozenset((min(edge), max(edge)) for edge in _edges(shape, order))
                layout = Layout(shape, tuple(sorted(order)), edges)
                chances[layout] = chances.get(layout, 0.0) + share
    return tuple(chances), tuple(chances.values())


def _edges(shape: str, order: tuple[int, ...]) -> Iterator[Pair]:
    if shape == "clique":
        return combinations(order, 2)
    if shape == "chain":
        return pairwise(order)
    return ((order[0], spoke) for spoke in order[1:])


def resellers(task: Task) -> list[range]:
    """The queue positions of each reseller's ads. A task without rings has no resellers."""
    starts = range(0, task.ads, RESELLER_SIZE) if task.ring_chance else ()
    return [range(start, start + RESELLER_SIZE) for start in starts]
