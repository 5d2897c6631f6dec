"""The tasks, as data."""

from dataclasses import dataclass
from typing import Literal, get_args

Style = Literal["boulware", "linear", "conceder", "reciprocal"]
STYLES: tuple[Style, ...] = get_args(Style)


@dataclass(frozen=True)
class Task:
    summary: str
    clause_count: int
    max_turns: int
    """Each side moves once in a turn."""
    styles: tuple[Style, ...]
    """Those that the scripted opponent draws from."""
    bluff_chance: float = 0.0
    no_deal_chance: float = 0.0

    @property
    def spoiler_chance(self) -> float:
        """The chance that a side with a usual brief faces one that no deal can meet."""
        each_side = self.no_deal_chance / 2
        return each_side / (1 - each_side)


TASKS = {
    "simple_saas": Task("A subscription: three clauses.", 3, 10, ("conceder", "linear")),
    "data_processing": Task(
        "A data processing agreement: five clauses.",
        5,
        16,
        STYLES,
    ),
    "enterprise_msa": Task(
        "A master services agreement: seven clauses, and the other side may bluff.",
        7,
        24,
        STYLES,
        bluff_chance=0.5,
    ),
    "hostile_renewal": Task(
        "A renewal with a stubborn bluffer. A quarter have no deal that suits both.",
        7,
        30,
        ("boulware", "reciprocal"),
        bluff_chance=1.0,
        no_deal_chance=0.25,
    ),
}
