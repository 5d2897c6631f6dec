"""The bodies of requests and replies. OpenEnv and the match API share the first few."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from longgame.agents import fill_seats
from longgame.core import AnyGame, Outcome, UsageError
from longgame.core.episode import Json, Trace
from longgame.core.errors import require_known
from longgame.core.seeds import draw_seed, read_seed, seed_in_split
from longgame.match import Match
from longgame.match.env import observe
from longgame.serve.agent_registry import REMOTE
from longgame.serve.sessions import GameSession, SessionPool
from longgame.store import Summary

Seed = Annotated[int, BeforeValidator(read_seed, json_schema_input_type=int | str)]
MAX_LANES = 8


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class ResetParams(_Message):
    """The fields that a reset, a match and a race share. A null is a field left out."""

    task: str | None = None
    """By default, the game's first."""
    seed: Seed | None = None
    """By default the server draws one, and keeps it secret until the end."""
    split: Literal["train", "test"] | None = None
    """The range that the seed comes from. With it, a small `seed` is a position in the split."""
    options: Json | None = None
    """The game's options."""

    def open(
        self, pool: SessionPool, game: AnyGame, *seatings: Mapping[str, str]
    ) -> list[GameSession]:
        task = next(iter(game.tasks)) if self.task is None else self.task
        return pool.open(game, task, self._seed(), *seatings, chosen_seed=self.seed is not None)

    def _seed(self) -> int:
        if self.seed is None:
            return draw_seed(self.split or "train")
        return seed_in_split(self.split, self.seed) if self.split else self.seed


class SeatedResetParams(ResetParams):
    seat: str | None = None
    """By default, the game's first."""
    opponents: dict[str, str] | None = None
    """Agents by seat. Any seat left out gets the game's default."""

    def seat_in(self, game: AnyGame) -> str:
        seat = game.seats[0] if self.seat is None else self.seat
        require_known(f"{game.name} seat", seat, game.seats)
        return seat

    def seating(self, game: AnyGame, agent: str) -> dict[str, str]:
        """Who sits where, with `agent` in the chosen seat."""
        seat, opponents = self.seat_in(game), self.opponents or {}
        for other, name in opponents.items():
            require_known("opponent's seat", other, [each for each in game.seats if each != seat])
            if name == REMOTE:
                raise UsageError("Several remote players need a match: see POST /api/matches.")
        return fill_seats(game, {**opponents, seat: agent})


class SeatObservationFields(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    view: Any
    """What the seat may know."""
    prompt: str
    """The instructions at first, and then only what is new since the seat last moved."""
    moves: list[str]
    """The legal moves as text, or a sample where there are very many."""
    error: str | None
    """Why the seat's last move was illegal, if it was."""
    components: dict[str, float]
    """The reward for the seat's last move and all that followed it."""
    truncated: bool
    outcome: Outcome | None
    """Null until the end."""


def seen_by(match: Match, seat: str) -> Json:
    """The fields of `SeatObservationFields`, with `reward` and `done`."""
    observation = observe(match, seat)
    return {
        "view": match.sight(seat).view,
        "prompt": observation.prompt,
        "moves": observation.moves,
        "error": observation.error,
        "components": observation.components,
        "truncated": observation.truncated,
        "outcome": observation.outcome,
        "reward": observation.reward,
        "done": observation.done,
    }


class NewMatch(ResetParams):
    model_config = ConfigDict(json_schema_extra={"examples": [{"game": "heist", "seed": 7}]})

    game: str
    seats: dict[str, str] | None = None
    """`remote` or an agent, by seat. The first is `remote` by default, and the rest the game's."""
    show: str | None = None
    """The seat whose side spectators see. No other seat may be remote, unless it is `private`."""
    private: bool = False
    """Only spectators who hold the match's pass are shown that seat."""


class NewRace(SeatedResetParams):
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


class AdviceRequest(_Message):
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


class SeatView(SeatObservationFields):
    seat: str
    turn: int
    """How many moves the seat has sent."""
    your_move: bool
    forfeited: bool
    reward: float
    """The sum of `components`."""
    done: bool
