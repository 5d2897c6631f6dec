"""What a journal says: enough to rebuild a match or a race by playing its moves again."""

import json
import zlib
from dataclasses import asdict
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, TypeAdapter

from longgame.core import Decision, GiveUp, Player, Trace, Turn
from longgame.core.agent import Unreadable
from longgame.core.episode import GaveUp, Json


class _Line(BaseModel):
    def encode(self) -> str:
        # Pydantic's own encoder refuses half a surrogate pair, which a model's reply may hold.
        return json.dumps(vars(self), default=asdict, separators=(",", ":"))


class Setup(_Line):
    version: Literal[1] = 1
    kind: Literal["match", "race"]
    game: str
    rules_version: int
    options: Json
    task: str
    seed: int
    chosen_seed: bool
    lanes: dict[str, dict[str, Player]]
    """The players by seat, under the id that each lane's episode gets."""
    shown: str | None
    token_hashes: dict[str, str] = {}
    """By seat."""
    pass_hash: str | None = None
    fields: list[str] | None = None
    """Those that a remote seat is sent, if not all."""


class Moved(_Line):
    kind: Literal["move"] = "move"
    lane: int
    seat: str
    move: str
    action: Json | None
    error: str | None
    trace: Trace | None
    gave_up: GaveUp | None
    checksum: int
    """Of what the seat saw and what the move paid, so that a replay that differs is noticed."""
    stream: int
    """The counter of the seat's random stream after the move."""
    digest: str | None
    """Of a remote player's move as it was sent, by which a repeat is known."""

    @classmethod
    def of(cls, lane: int, turn: Turn, stream: int, digest: str | None) -> Self:
        return cls(
            lane=lane,
            seat=turn.seat,
            move=turn.move,
            action=turn.action,
            error=turn.error,
            trace=turn.trace,
            gave_up=turn.gave_up,
            checksum=checksum_of(turn),
            stream=stream,
            digest=digest,
        )

    def decision(self) -> Decision:
        if self.gave_up:
            return Decision(GiveUp(), self.trace)
        if self.action is None:
            return Decision(Unreadable(self.move, self.error or ""), self.trace)
        return Decision(self.action, self.trace)


class Advised(_Line):
    kind: Literal["advice"] = "advice"
    seat: str
    agent: str


class Loss(_Line):
    kind: Literal["lost"] = "lost"
    cause: str
    lane: int | None = None
    """Of a race whose other lanes go on."""


JournalEntry = Moved | Advised | Loss
_ENTRY: TypeAdapter[JournalEntry] = TypeAdapter(
    Annotated[JournalEntry, Field(discriminator="kind")]
)


def read_entry(line: str) -> JournalEntry:
    return _ENTRY.validate_python(json.loads(line))


def checksum_of(turn: Turn) -> int:
    facts = [turn.saw.view, turn.rewards, turn.error is None]
    return zlib.crc32(json.dumps(facts, sort_keys=True).encode())
