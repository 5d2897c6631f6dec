"""Drawing a mission and its secrets.

A mission is a *layout*, from a list that is short enough to play through in full, and two
passwords, from spaces too large to guess. Passwords do not affect what winning takes, so the
tests prove every mission winnable by having `reference` win every layout.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import combinations, product
from typing import NamedTuple

from longgame.core import Stream
from longgame.games.heist.city import FACTIONS, RESOURCES, SECTORS, Faction, Sector, Stock, Threat
from longgame.games.heist.tasks import TASKS, Task

KEYWORDS = tuple(files(__package__).joinpath("keywords.txt").read_text("utf-8").split())
CODE_NUMBERS = range(100, 1000)
MINIMUM_CUTS = (0, 5)
"""Each of a task's minimums is lowered by one of these."""


@dataclass(frozen=True, slots=True)
class Mission:
    """The brief: what the crew is told at the start."""

    task_id: str
    objective: str
    difficulty: int
    max_steps: int
    initial_threat: Threat
    target: Sector
    """Where the asset must be deployed, and where scouting finds the plan."""
    allies_needed: int
    keyword_count: int
    contact: Faction | None
    """An ally that the mission is known to need."""
    rumors: tuple[Faction, ...]
    """Who the other allies are said to be. One of them may be wrong."""


class Layout(NamedTuple):
    mission: Mission
    allies: tuple[Faction, ...]
    extraction_sector: Sector
    minimums: Stock


class Secrets(NamedTuple):
    layout: Layout
    operation_code: str
    phrase: tuple[str, ...]


@cache
def layouts(task_id: str) -> tuple[Layout, ...]:
    """Every layout of a task, listed in proportion to its chance."""
    task = TASKS[task_id]
    all_minimums = [
        dict(zip(RESOURCES, amounts, strict=True))
        for amounts in product(*([most - cut for cut in MINIMUM_CUTS] for most in task.minimums))
    ]
    found = []
    for target, (contact, allies, rumors) in product(task.targets, _casts(task)):
        mission = Mission(
            task_id=task_id,
            objective=task.summary,
            difficulty=task.difficulty,
            max_steps=task.max_steps,
            initial_threat=task.threat,
            target=target,
            allies_needed=task.allies,
            keyword_count=task.keywords,
            contact=contact,
            rumors=rumors,
        )
        found += [Layout(mission, allies, *rest) for rest in product(SECTORS, all_minimums)]
    return tuple(found)


@cache
def layouts_of_brief(mission: Mission) -> tuple[Layout, ...]:
    return tuple(layout for layout in layouts(mission.task_id) if layout.mission == mission)


def _casts(task: Task) -> list[tuple[Faction | None, tuple[Faction, ...], tuple[Faction, ...]]]:
    """Each choice of contact, allies and rumors. In half, one rumor is false."""
    casts = []
    for contact in task.contacts or (None,):
        others = [faction for faction in FACTIONS if faction != contact]
        groups = list(combinations(others, task.allies - (contact is not None)))
        for hidden in groups:
            allies = tuple(f for f in FACTIONS if f == contact or f in hidden)
            misleading = [rumors for rumors in groups if len(set(rumors) - set(hidden)) == 1]
            for rumors in misleading + [hidden] * max(1, len(misleading)):
                casts.append((contact, allies, rumors))
    return casts


def draw_code(stream: Stream) -> str:
    return f"OP-{stream.choice(KEYWORDS).upper()}-{stream.choice(CODE_NUMBERS)}"


def draw_phrase(stream: Stream, length: int, known: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Complete a phrase of distinct keywords."""
    while len(known) < length:
        word = stream.choice(KEYWORDS)
        if word not in known:
            known += (word,)
    return known


def draw_secrets(task_id: str, seed: int) -> Secrets:
    stream = Stream(seed, task_id)
    layout = stream.choice(layouts(task_id))
    return Secrets(layout, draw_code(stream), draw_phrase(stream, layout.mission.keyword_count))
