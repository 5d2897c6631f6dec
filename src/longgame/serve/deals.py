"""Which episode a visitor asks for."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from longgame.agents import fill_seats
from longgame.core import AnyGame, UsageError
from longgame.core.episode import Json
from longgame.core.errors import require_known
from longgame.core.seeds import draw_seed, read_seed, seed_in_split
from longgame.serve.roster import REMOTE
from longgame.serve.sessions import GameSession, SessionPool

Seed = Annotated[int, BeforeValidator(read_seed, json_schema_input_type=int | str)]


class Deal(BaseModel):
    """The fields that a reset, a match and a race share. A null is a field left out."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    task: str | None = None
    """By default, the game's first."""
    seed: Seed | None = None
    """By default the server draws one, and keeps it secret until the end."""
    split: Literal["train", "test"] | None = None
    """The range that the seed comes from. With it, a small `seed` is a position in the split."""
    options: Json | None = None
    """The game's options."""

    def task_in(self, game: AnyGame) -> str:
        return next(iter(game.tasks)) if self.task is None else self.task

    def open(
        self, pool: SessionPool, game: AnyGame, *seatings: Mapping[str, str]
    ) -> list[GameSession]:
        is_chosen = self.seed is not None
        return pool.open(game, self.task_in(game), self._seed(), *seatings, chosen_seed=is_chosen)

    def _seed(self) -> int:
        if self.seed is None:
            return draw_seed(self.split or "train")
        return seed_in_split(self.split, self.seed) if self.split else self.seed


class SeatedDeal(Deal):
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
