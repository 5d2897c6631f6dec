"""A tournament's result, as it is returned and stored."""

from longgame.core.episode import Json
from longgame.core.intervals import Estimate
from longgame.core.stored import Part, Stored
from longgame.evaluate.budget import Spent

RESULT_FILE = "tournament.json"


class Lineup(Part):
    """One pair, one way round."""

    agents: dict[str, str]
    """The spec in every seat."""
    objectives: dict[str, list[float | None]]
    """For each of the pair's seats, in the order of the seeds. An episode that was lost is None."""
    folder: str | None
    """Where a model's records are, as `SEED.jsonl`, relative to the result."""
    lost: int
    first_loss: str | None


class Rating(Part):
    agent: str
    oracle: bool
    rating: Estimate
    objectives: dict[str, Estimate]
    """By seat, against the whole field."""
    illegal_rate: float
    override_rate: float
    lost: int


class Result(Part):
    """`agent`'s, against `other`."""

    agent: str
    other: str
    wins: int
    draws: int
    losses: int


class Tournament(Stored):
    format: str = "longgame-tournament"
    version: int = 1
    game: str
    rules_version: int
    options: Json
    task: str
    objective: str
    seats: tuple[str, str]
    seed: str
    seeds: list[str]
    anchor: str
    ratings: list[Rating]
    """The highest first."""
    results: list[Result]
    lineups: list[Lineup]
    spent: Spent
