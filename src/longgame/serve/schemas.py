"""The bodies of requests and replies. OpenEnv and the match API share the first few."""

from collections.abc import Callable, Container, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from longgame.agents import fill_seats
from longgame.core import AnyGame, AnyPlayable, Outcome, UsageError
from longgame.core.episode import Json, Trace
from longgame.core.errors import require_known, unknown_name
from longgame.core.seeds import draw_seed, read_seed, seed_in_split
from longgame.match import Match
from longgame.match.env import prompt_of
from longgame.serve.agent_registry import REMOTE
from longgame.serve.http_errors import RefusalError, explain_faults
from longgame.serve.sessions import GameSession, SessionPool, as_lost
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
        self, pool: SessionPool, game: AnyGame, *seatings: Mapping[str, str], encoded: bool = False
    ) -> list[GameSession]:
        task = next(iter(game.tasks)) if self.task is None else self.task
        is_chosen = self.seed is not None
        return pool.open(
            game, task, self._seed(), *seatings, chosen_seed=is_chosen, encoded=encoded
        )

    def _seed(self) -> int:
        if self.seed is None:
            return draw_seed(self.split or "train")
        return seed_in_split(self.split, self.seed) if self.split else self.seed


class SeatedResetParams(ResetParams):
    seat: str | None = None
    """By default, the game's first."""
    opponents: dict[str, str] | None = None
    """Agents by seat. Any seat left out gets the game's default."""

    def seat_in(self, game: AnyPlayable) -> str:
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

    @classmethod
    async def open_alone(
        cls, pool: SessionPool, name: str, given: Json
    ) -> tuple[Self, GameSession]:
        """Read a request, and open its episode, in which one seat is remote."""
        try:
            request = cls.model_validate(given)
            game = pool.registry.game(name, request.options or {})
            seating = request.seating(game, REMOTE)
            await pool.registry.load(game, seating)
            return request, request.open(pool, game, seating, encoded=True)[0]
        except ValidationError as error:
            raise UsageError(explain_faults(error.errors())) from None
        except (UsageError, RefusalError):
            raise
        except Exception as error:
            raise as_lost(error) from None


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


_BUILDERS: dict[str, Callable[[Match, str], object]] = {
    "view": lambda match, seat: match.sight(seat).view,
    "prompt": prompt_of,
    "moves": Match.listed_moves,
    "error": lambda match, seat: match.errors[seat],
    "components": Match.earned,
    "truncated": lambda match, _: match.outcome is not None and match.outcome.truncated,
    "outcome": lambda match, _: match.outcome,
}


def seen_by(match: Match, seat: str, fields: Container[str] | None) -> Json:
    """Some fields of `SeatObservationFields`, or all, with `reward` and `done`."""
    wanted = _BUILDERS if fields is None else fields
    seen = {name: build(match, seat) for name, build in _BUILDERS.items() if name in wanted}
    seen["reward"], seen["done"] = sum(match.earned(seat).values(), 0.0), match.outcome is not None
    return seen


def _known_field(name: str) -> str:
    if name not in _FIELDS:
        raise ValueError(unknown_name("field of an observation", name, _FIELDS))
    return name


_FIELDS = [*_BUILDERS, "reward", "done"]


class ChoosesFields(_Message):
    fields: list[Annotated[str, AfterValidator(_known_field)]] | None = None
    """Of an observation, besides `reward` and `done`: no other is built. By default, all."""


class NewMatch(ResetParams, ChoosesFields):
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
