"""The bodies of the match API's requests and replies."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from longgame.core.episode import Json, Trace
from longgame.serve.deals import Deal, SeatedDeal
from longgame.serve.observations import Seen
from longgame.store import Summary

MAX_LANES = 8


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class NewMatch(Deal):
    model_config = ConfigDict(json_schema_extra={"examples": [{"game": "heist", "seed": 7}]})

    game: str
    seats: dict[str, str] | None = None
    """`remote` or an agent, by seat. The first is `remote` by default, and the rest the game's."""
    show: str | None = None
    """The seat whose side spectators see. No other seat may be remote, unless it is `private`."""
    private: bool = False
    """Only spectators who hold the match's pass are shown that seat."""


class NewRace(SeatedDeal):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"game": "heist", "agents": ["random", "reference"]}]}
    )

    game: str
    agents: Annotated[list[str], Field(min_length=1, max_length=MAX_LANES)]
    """One for each lane."""


class Move(_Message):
    turn: Annotated[int, Field(ge=0, strict=True)]
    """The `turn` of the view that this answers. It makes the request safe to repeat."""
    move: object
    """An action, or its text spelling."""


class Adviser(_Message):
    agent: str


class Advice(_Message):
    turn: int
    """The `turn` of the view that it answers."""
    move: str
    action: Json | None
    """Null if the agent's reply holds no move."""
    trace: Trace | None


class _Player(_Message):
    agent: str
    oracle: bool


class Lane(_Player):
    lost: str | None
    """Why the lane could not go on, if it could not."""


class Seat(_Player):
    forfeited: bool


class _BroadcastFacts(_Message):
    id: str
    game: str
    task: str
    options: Json
    chosen_seed: bool
    """Whether the request named the seed, so that whoever made it could know the secrets."""
    shown: str | None
    """The seat whose side spectators see."""
    status: Literal["playing", "finished", "lost"]
    episodes: list[Summary | None]
    """By lane, and null for one that was lost. Empty until it has finished."""


class MatchFacts(_BroadcastFacts):
    seats: dict[str, Seat]
    to_move: list[str]
    """The remote seats that the match is waiting for."""


class CreatedMatch(MatchFacts):
    tokens: dict[str, str]
    """Each remote seat's secret, for the Seat-Token header. They are given only this once."""
    spectator_pass: str | None
    """For the events of a private match."""


class RaceFacts(_BroadcastFacts):
    lanes: list[Lane]


class SeatView(Seen):
    seat: str
    turn: int
    """How many moves the seat has sent."""
    your_move: bool
    forfeited: bool
    reward: float
    """The sum of `components`."""
    done: bool
