"""The missions, as data: six named ones, and five levels of generated ones."""

from dataclasses import dataclass

from longgame.games.heist.city import FACTIONS, SECTORS, Faction, Sector, Threat


@dataclass(frozen=True)
class Task:
    summary: str
    difficulty: int
    max_steps: int
    threat: Threat
    allies: int
    keywords: int
    minimums: tuple[int, int, int, int]
    """The most credits, intel, influence and energy that it may ask for."""
    targets: tuple[Sector, ...] = SECTORS
    contacts: tuple[Faction, ...] = ()
    """The brief names one ally, drawn from these. If there are none, it names nobody."""


LEVEL_ONE_MINIMUMS = (30, 30, 25, 25)
PERCENT_PER_LEVEL = 20


def _level(difficulty: int, max_steps: int, threat: Threat, allies: int, keywords: int) -> Task:
    percent = 100 + PERCENT_PER_LEVEL * (difficulty - 1)
    credits, intel, influence, energy = (base * percent // 100 for base in LEVEL_ONE_MINIMUMS)
    return Task(
        summary=f"A generated mission of difficulty {difficulty}.",
        difficulty=difficulty,
        max_steps=max_steps,
        threat=threat,
        allies=allies,
        keywords=keywords,
        minimums=(credits, intel, influence, energy),
        contacts=FACTIONS if allies == 1 else (),
    )


# Each budget is two turns more than `reference` needs in the task's worst layout, and at least 12.
TASKS: dict[str, Task] = {
    "task_easy_docklands_relay": Task(
        summary="Splice into the harbour's signal relay.",
        difficulty=1,
        max_steps=12,
        threat="medium",
        allies=1,
        keywords=3,
        minimums=(30, 35, 20, 20),
        targets=("docklands",),
        contacts=("ghostwire",),
    ),
    "task_easy_data_spire_broker": Task(
        summary="Lift a data broker's signing keys.",
        difficulty=2,
        max_steps=12,
        threat="medium",
        allies=1,
        keywords=3,
        minimums=(25, 40, 30, 15),
        targets=("data_spire",),
        contacts=("civic_shield",),
    ),
    "task_medium_undergrid_blackout": Task(
        summary="Stop a staged blackout before it spreads.",
        difficulty=3,
        max_steps=15,
        threat="high",
        allies=2,
        keywords=3,
        minimums=(40, 55, 30, 35),
        targets=("undergrid",),
        contacts=("ghostwire",),
    ),
    "task_medium_citadel_convoy": Task(
        summary="Divert an armoured convoy at the gate.",
        difficulty=3,
        max_steps=15,
        threat="high",
        allies=2,
        keywords=3,
        minimums=(35, 50, 45, 30),
        targets=("citadel_gate",),
        contacts=("black_orchid",),
    ),
    "task_hard_orchid_coup": Task(
        summary="Put down a coup inside Black Orchid.",
        difficulty=5,
        max_steps=21,
        threat="critical",
        allies=3,
        keywords=3,
        minimums=(45, 70, 65, 45),
        targets=("undergrid",),
        contacts=("black_orchid",),
    ),
    "task_hard_citywide_failsafe": Task(
        summary="Take back the switch that can shut down the city.",
        difficulty=5,
        max_steps=23,
        threat="critical",
        allies=3,
        keywords=3,
        minimums=(50, 80, 60, 55),
        targets=("data_spire",),
        contacts=("ghostwire",),
    ),
    "level_1": _level(1, max_steps=12, threat="low", allies=1, keywords=2),
    "level_2": _level(2, max_steps=12, threat="low", allies=1, keywords=2),
    "level_3": _level(3, max_steps=18, threat="medium", allies=2, keywords=3),
    "level_4": _level(4, max_steps=20, threat="high", allies=3, keywords=3),
    "level_5": _level(5, max_steps=21, threat="critical", allies=3, keywords=4),
}
