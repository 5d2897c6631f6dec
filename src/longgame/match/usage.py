"""What a model did in its seat, and what that cost."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

from longgame.core import Trace, Turn

EXAMPLE_LENGTH = 300


@dataclass(frozen=True)
class ModelUse:
    """Over some turns of one seat. Two are added with `+`."""

    moves: int = 0
    illegal: int = 0
    overrides: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    reasoning_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = 0.0
    """In US dollars, or None if that of any reply is unknown."""
    replies: int = 0
    """Fewer than its moves, if it ran out of patience and was no longer asked."""
    cut_off: int = 0
    refused: int = 0
    unreadable: int = 0
    """Whole replies, other than refusals, in which the game could read no move."""
    first_refusal: str | None = None
    first_unreadable: str | None = None
    model: str | None = None
    """The name under which it answered."""

    @classmethod
    def of(cls, turns: Iterable[Turn], seat: str) -> Self:
        return sum((cls._of_turn(turn) for turn in turns if turn.seat == seat), cls())

    @classmethod
    def _of_turn(cls, turn: Turn) -> Self:
        trace = turn.trace or Trace()
        is_reply, is_refused = was_asked(trace), trace.finish == "refused"
        is_unreadable = is_reply and turn.action is None and not (turn.gave_up or trace.finish)
        ending = (trace.raw or "")[-EXAMPLE_LENGTH:]
        return cls(
            moves=1,
            illegal=int(turn.error is not None),
            overrides=int(trace.override is not None),
            prompt_tokens=trace.prompt_tokens or 0,
            completion_tokens=trace.completion_tokens or 0,
            reasoning_tokens=trace.reasoning_tokens or 0,
            cached_tokens=trace.cached_tokens or 0,
            cost=trace.cost if is_reply else 0.0,
            replies=int(is_reply),
            cut_off=int(trace.finish == "cut_off"),
            refused=int(is_refused),
            unreadable=int(is_unreadable),
            first_refusal=ending if is_refused else None,
            first_unreadable=ending if is_unreadable else None,
            model=trace.model,
        )

    def __add__(self, other: Self) -> Self:
        sums: dict[str, Any] = {}
        for name in _FIELDS:
            one, two = getattr(self, name), getattr(other, name)
            if name == "cost":
                sums[name] = None if None in (one, two) else one + two
            else:
                sums[name] = one + two if isinstance(one, int) else two if one is None else one
        return type(self)(**sums)

    def in_words(self) -> str:
        """Its tokens and cost, to follow its name. It is empty if none were counted."""
        if not (self.prompt_tokens or self.completion_tokens):
            return ""
        cached = f" ({self.cached_tokens:,} cached)" * bool(self.cached_tokens)
        reasoning = f" ({self.reasoning_tokens:,} reasoning)" * bool(self.reasoning_tokens)
        price = "" if self.cost is None else f", for {dollars(self.cost)}"
        return (
            f"read {self.prompt_tokens:,} tokens{cached}, "
            f"and wrote {self.completion_tokens:,}{reasoning}{price}"
        )


_FIELDS = [field.name for field in fields(ModelUse)]


def was_asked(trace: Trace) -> bool:
    """Whether a model replied. A move that is made without a call may have words, but no time."""
    return trace.raw is not None and trace.latency_ms is not None


def dollars(amount: float) -> str:
    return f"${amount:,.{2 if amount >= 1 else 4 if amount >= 0.01 else 6}f}"
