"""Episodes as a client sees them, and their transcripts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from longgame.core.episode import Json
from longgame.core.errors import QUOTE_LENGTH
from longgame.envs.schemas import is_number

TRANSCRIPT_FORMAT = "longgame-openenv-transcript"
TRANSCRIPT_VERSION = 1
TOLERANCE = 1e-9

# Our own error codes, beside the protocol's, for a request that got no usable reply.
DROPPED, UNANSWERED, UNREADABLE = "DROPPED", "UNANSWERED", "UNREADABLE"
FATAL_CODES = (DROPPED, UNANSWERED, UNREADABLE, "SESSION_ERROR", "FACTORY_ERROR")


def show(value: object, length: int = 2 * QUOTE_LENGTH) -> str:
    """A value as JSON, cut short for a line of evidence."""
    text = json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
    return text if len(text) <= length else text[: length - 3] + "..."


@dataclass(eq=False)
class Reply:
    data: Json
    error: str | None = None
    """The error's code, if the reply is one."""
    size: int = 0

    @property
    def observation(self) -> Json:
        found = self.data.get("observation")
        return found if isinstance(found, dict) else {}

    @cached_property
    def shown(self) -> Json:
        """The observation without its metadata."""
        return {key: value for key, value in self.observation.items() if key != "metadata"}

    @property
    def metadata(self) -> Any:
        return self.data.get("metadata") or self.observation.get("metadata") or {}

    @property
    def reward(self) -> float:
        """A malformed reward counts as 0. One check reports it."""
        reward = self.data.get("reward")
        return float(reward) if is_number(reward) or reward is True else 0.0

    @property
    def done(self) -> bool:
        return self.data.get("done") is True

    @property
    def message(self) -> str:
        return str(self.data.get("message", ""))

    @property
    def is_fatal(self) -> bool:
        """Whether the session was lost with it."""
        return self.error in FATAL_CODES


@dataclass(eq=False)
class Turn:
    action: Json
    reply: Reply
    is_refused: bool
    """By an error, or by an observation that says so."""


@dataclass(eq=False)
class Episode:
    seed: int
    arguments: Json
    opening: Reply
    turns: list[Turn] = field(default_factory=list)
    afterwards: list[Turn] = field(default_factory=list)
    """Steps sent after `done`."""
    states: dict[int, Json] = field(default_factory=dict)
    """Each `state` that was read, by the number of turns before it."""
    is_lost: bool = False
    """Whether the session was lost while its state was being read."""

    @property
    def actions(self) -> list[Json]:
        return [turn.action for turn in self.turns]

    @property
    def replies(self) -> list[Reply]:
        return [self.opening, *(turn.reply for turn in self.turns)]

    @property
    def latest(self) -> Reply:
        """The last reply that held an observation."""
        return next((t.reply for t in reversed(self.turns) if not t.reply.error), self.opening)

    @property
    def total(self) -> float:
        return sum(turn.reply.reward for turn in self.turns)

    @property
    def done(self) -> bool:
        return self.latest.done

    @property
    def is_broken(self) -> bool:
        is_cut_off = bool(self.turns) and self.turns[-1].reply.is_fatal
        return bool(self.opening.error) or is_cut_off or self.is_lost

    @property
    def length(self) -> int:
        """How many moves were accepted."""
        return sum(not turn.is_refused for turn in self.turns)

    def cut(self, turns: int) -> "Episode":
        states = {count: state for count, state in self.states.items() if count <= turns}
        return Episode(self.seed, self.arguments, self.opening, self.turns[:turns], [], states)

    def transcript(self) -> bytes:
        """A header, then each request with its reply, as they crossed the wire."""
        head = {"format": TRANSCRIPT_FORMAT, "version": TRANSCRIPT_VERSION, "return": self.total}
        lines = [head, _exchange({"type": "reset", "data": self.arguments}, self.opening)]
        for count, turn in enumerate([*self.turns, *self.afterwards, None]):
            if count in self.states:
                state = {"type": "state", "data": self.states[count]}
                lines.append({"request": {"type": "state"}, "reply": state})
            if turn:
                lines.append(_exchange({"type": "step", "data": turn.action}, turn.reply))
        return "".join(json.dumps(line) + "\n" for line in lines).encode()


def transcripts(check: str, **episodes: Episode | None) -> dict[str, bytes]:
    stem = check.partition(".")[2]
    return {f"{stem}-{name}.jsonl": each.transcript() for name, each in episodes.items() if each}


def show_actions(actions: Sequence[Json]) -> str:
    return ", ".join(show(action) for action in actions)


def _exchange(request: Json, reply: Reply) -> Json:
    kind = "error" if reply.error else "observation"
    return {"request": request, "reply": {"type": kind, "data": reply.data}}
