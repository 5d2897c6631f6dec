"""What a player asks of a language model, wherever that runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from longgame.core import Sitting
from longgame.core.agent import Lost
from longgame.core.episode import Json

Message = Json


@dataclass(frozen=True)
class Prompt:
    sitting: Sitting
    messages: Sequence[Message]
    seed: int
    schema: Json | None = None
    counted_before: int | None = None
    """The prompt tokens of this conversation's last call."""


@dataclass(frozen=True)
class Reply:
    text: str
    is_cut_off: bool
    latency_ms: float
    prompt_tokens: int | None
    completion_tokens: int | None
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    cost: float | None = None
    model: str | None = None
    is_refusal: bool = False


@dataclass(frozen=True)
class TooLong:
    """The prompt does not fit the model's context."""

    reason: str
    cost: float | None = None
    """Of a reply that the server gave all the same, and that was thrown away."""


Answer = Reply | TooLong | Lost


class Model(Protocol):
    def complete(self, prompts: Sequence[Prompt]) -> list[Answer]:
        """An answer for each prompt. A fault that every prompt would meet raises `AgentError`."""

    def release(self, sitting: Sitting) -> None:
        """Free what is held to speed up that conversation, which has ended."""
        return
