"""The rules' constants, and the city as everyone knows it. It is drawn apart from its secrets."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from pydantic import Field

from longgame.core import Stream
from longgame.core.seeds import HELD_OUT_RANGE, derive_seed
from longgame.games.heist.city import SECTORS


@dataclass(frozen=True)
class Task:
    turns: int
    sectors: int
    """Each is home to three factions."""
    chains: tuple[int, ...]
    """The length of each chain of jobs, in which one unlocks the next."""
    informants: int
    bought: int
    small_lies: float
    """The chance that a bought informant lies on a point that is cheap to check."""
    favours: int = 1
    """Owed to the crew at the start."""

    @property
    def summary(self) -> str:
        return (
            f"{self.turns} turns, a board of {sum(self.chains)} jobs, {3 * self.sectors} factions "
            f"and {self.informants} informants."
        )


TASKS = {
    "campaign_1": Task(60, 2, (3, 1, 1), 4, 2, 0.75, favours=3),
    "campaign_2": Task(150, 3, (4, 3, 2, 1, 1), 7, 4, 0.5),
    "campaign_3": Task(300, 6, (5, 5, 5, 5, 1), 10, 6, 0.25),
}

GOODS = ("credits", "intel", "influence")
ROUTES = ("roofs", "tunnels", "river")
STARTING_STOCK = {"credits": 30, "intel": 20, "influence": 20, "energy": 20}
CAP = 80

ALLY_REPUTATION, MOST_REPUTATION = 35, 50
DISTRUST = 8
NOTORIETY = 2
"""What each finished job adds to the price of every pact."""
WEAR = 30
"""The reputation that a job uses up with each faction that helped."""

ASK_INTEL, SCOUT_ENERGY, DEPLOY_ENERGY, RUN_ENERGY = 4, 3, 6, 12
BONUS = 25
HIDE_ENERGY, HIDE_COOLING = 8, 1
ALARM_HEAT, CAUGHT_AT = 3, 15
AMBUSH_DIVISOR = 3
"""A haul that leaves by a watched route is divided by this."""

LIE_CHANCE = 0.75
DENIAL_CHANCE = 0.2
SOURCES_PER_JOB = 3

_WORTHS = ((10, 25), (20, 45), (70, 110), (120, 180), (180, 240))
"""By the number of jobs that come before."""
_LONE_WORTH = (25, 45)
_SECTORS = (*SECTORS, "glassworks", "old_harbour", "neon_mile", "ash_market")
_FACTIONS = """ghostwires vultures shields orchids lamplighters jackals cardinals tinkers magpies
    drovers saints herons chemists widows mantises pilgrims bailiffs hornets cobras wardens"""
_JOBS = """mint casino archive foundry observatory bank gallery embassy clinic armoury exchange
    museum opera refinery courthouse hotel laboratory racetrack treasury depot library arcade
    consulate brewery"""
_INFORMANTS = """moth deacon sparrow juno pike marlow tansy rook quill dice fennel lark sable
    wick nettle cricket"""
HAUNTS = ("bar", "cab", "stall", "laundry", "gym", "pawnshop", "chapel", "garage", "diner", "kiosk")


@dataclass(frozen=True)
class Faction:
    name: str
    home: str
    price: int
    """Of one pact, in the one resource that it takes."""
    gain: int
    rivals: tuple[str, ...]
    """One of these resents each pact."""


@dataclass(frozen=True)
class Job:
    name: str
    sector: str
    worth: int
    owner: str
    after: str | None
    needs: tuple[str, ...]
    insiders: tuple[str, ...]
    """One of these holds the code."""
    kit: str
    kit_units: int
    heat: int
    earns_favour: bool
    sources: tuple[str, ...]


@dataclass(frozen=True)
class Trade:
    resource: str
    units: int
    fee_in: str
    fee: int


@dataclass(frozen=True)
class Informant:
    name: str
    haunt: str


@dataclass(frozen=True)
class City:
    task_id: str
    max_steps: int
    sectors: tuple[str, ...]
    factions: tuple[Faction, ...]
    jobs: tuple[Job, ...]
    trades: tuple[Trade, ...]
    informants: tuple[Informant, ...]
    bought: int
    """How many of the informants lie."""
    prose_seed: Annotated[int, Field(exclude=True)] = field(repr=False)
    held_out: Annotated[bool, Field(exclude=True)] = field(repr=False)

    def __hash__(self) -> int:
        return hash(self.prose_seed)

    @cached_property
    def job(self) -> dict[str, Job]:
        return {job.name: job for job in self.jobs}

    @cached_property
    def faction(self) -> dict[str, Faction]:
        return {faction.name: faction for faction in self.factions}

    @cached_property
    def trade(self) -> dict[str, Trade]:
        return {trade.resource: trade for trade in self.trades}

    @cached_property
    def haunt(self) -> dict[str, str]:
        return {informant.name: informant.haunt for informant in self.informants}

    @cached_property
    def options(self) -> dict[str, tuple[str, ...]]:
        """Every secret is a question, such as `code/mint`, with three possible answers."""
        return {
            **{f"code/{job.name}": job.insiders for job in self.jobs},
            **{f"exit/{job.name}": ROUTES for job in self.jobs},
            **{f"price/{faction.name}": GOODS for faction in self.factions},
            **{f"rival/{faction.name}": faction.rivals for faction in self.factions},
            **{f"bonus/{sector}": GOODS for sector in self.sectors},
        }

    def lie_chance(self, question: str) -> float:
        is_weighty = question.startswith(("code/", "exit/"))
        return LIE_CHANCE if is_weighty else TASKS[self.task_id].small_lies

    @property
    def total_worth(self) -> int:
        return sum(job.worth for job in self.jobs)


def draw_city(task_id: str, seed: int) -> City:
    task, stream = TASKS[task_id], Stream(seed, f"{task_id}/city")

    def between(low: int, high: int) -> int:
        return low + stream.below(high - low + 1)

    sectors = stream.sample(_SECTORS, task.sectors)
    names = stream.sample(_FACTIONS.split(), 3 * task.sectors)
    residents = [tuple(names[first : first + 3]) for first in range(0, len(names), 3)]
    factions = [
        Faction(name, sector, between(9, 16), stream.choice((9, 10, 12, 14)), residents[place - 1])
        for place, sector in enumerate(sectors)
        for name in residents[place]
    ]
    people = stream.sample(_INFORMANTS.split(), task.informants)
    titles = iter(stream.sample(_JOBS.split(), sum(task.chains)))
    # Owners are dealt like cards, so that there is hardly a faction whom no job would cross.
    deck = stream.sample(names, len(names)) * 2
    jobs: list[Job] = []
    for length in task.chains:
        robbed, after = [], None
        for depth in range(length):
            # A job that stands alone pays well, and robs a faction that a far richer one may need.
            rich = [job for job in jobs if job.worth > _LONE_WORTH[1]] * (length == 1)
            useful = [name for job in rich for name in 3 * job.needs + job.insiders]
            robbed.append(stream.choice(useful) if useful else deck.pop())
            others = [name for name in names if name not in robbed]
            helpers = stream.sample(others, len(others)) + robbed
            needed = 1 + (depth > 1 and len(others) > 4)
            job = Job(
                name=next(titles),
                sector=stream.choice(sectors),
                worth=between(*(_LONE_WORTH if length == 1 else _WORTHS[depth])),
                owner=robbed[-1],
                after=after,
                needs=tuple(helpers[:needed]),
                insiders=tuple(sorted(helpers[needed : needed + 3])),
                kit=stream.choice(GOODS),
                kit_units=5 * between(3 + depth, 6 + depth),
                heat=between(3, 5) + depth // 2,
                earns_favour=stream.random() < 0.5,
                sources=tuple(stream.sample(people, SOURCES_PER_JOB)),
            )
            jobs.append(job)
            after = job.name
    trades = [
        Trade(good, between(14, 22), "energy" if good == "credits" else "credits", between(3, 6))
        for good in GOODS
    ]
    return City(
        task_id=task_id,
        max_steps=task.turns,
        sectors=tuple(sectors),
        factions=tuple(factions),
        jobs=tuple(jobs),
        trades=tuple(trades),
        informants=tuple(map(Informant, people, stream.sample(HAUNTS, len(people)))),
        bought=task.bought,
        prose_seed=derive_seed(seed, f"{task_id}/prose"),
        held_out=seed in HELD_OUT_RANGE,
    )
