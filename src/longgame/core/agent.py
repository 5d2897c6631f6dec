"""Agents: they take views and return decisions, many at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from longgame.core.episode import Outcome, Trace, Turn
from longgame.core.errors import quote
from longgame.core.seeds import Stream, derive_seed


@dataclass(frozen=True, slots=True, weakref_slot=True, eq=False)
class Sitting:
    """One seat of one episode. An agent that keeps a memory uses it as the key."""

    task: str
    seat: str
    stream: Stream
    """The agent's own random numbers. They do not give away the episode's seed."""

    @classmethod
    def of(cls, task: str, seed: int, seat: str) -> Self:
        # A stream's counter can be read, so it must not be the one that any game's rules use.
        return cls(task, seat, Stream(derive_seed(seed, "agents"), seat))


@dataclass(frozen=True, slots=True)
class Replacement:
    """What guardrails played in place of an agent's move, and why."""

    move: str
    reason: str


@dataclass(slots=True)
class Request:
    """A seat's turn to move."""

    sitting: Sitting
    view: Any
    error: str | None = None
    """Why this seat's last move was refused, if it was."""
    state: Any = None
    """The true state, for a declared oracle only."""
    replaced: Replacement | None = None
    """Set if guardrails overrode this seat's last move."""


@dataclass(frozen=True, slots=True)
class Unreadable:
    """In place of a move: a reply that holds none. It costs what any illegal move does."""

    text: str
    reason: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class GiveUp:
    """In place of a move: the seat makes no more, and takes what the game pays for that."""

    def __str__(self) -> str:
        return "give up"


@dataclass(frozen=True, slots=True)
class Lost:
    """In place of a move: no reply came, through no fault of the player. It ends the episode."""

    reason: str
    is_permanent: bool = False
    """Playing it again would fail again, so a ladder stops. A server loses only this episode."""


@dataclass(slots=True)
class Decision:
    """A move (a typed action, its JSON form or its text spelling), and how it was reached."""

    move: Any
    trace: Trace | None = None

    def __post_init__(self) -> None:
        if self.trace is not None and not isinstance(self.trace, Trace):
            raise TypeError(f"A decision's trace must be a Trace, not {quote(self.trace)}.")


@dataclass(frozen=True, slots=True)
class Costly:
    """Marks an agent whose moves cost time or money, so that a ladder keeps its episodes."""

    identity: str
    """All that decides how it plays."""
    concurrency: int
    is_remote: bool
    """A remote agent plays each episode at its own pace. A local one plays them as a batch."""
    served_as: str | None = None
    """The name under which a server answered the trial request, if it gave one."""
    has_default_budget: bool = False
    """Whether a reply's limit in tokens is our default, which the user did not choose."""


class Agent(ABC):
    """A player. One object plays many episodes at once, so that a model can batch them."""

    oracle: bool = False
    """An oracle is given true states, and is called one wherever it appears."""
    interactive: bool = False
    """A person, who can play only one episode at a time and needs no transcript of it."""
    retryable: bool = False
    """A failed `decide` leaves it unchanged, so a server may batch strangers' episodes together."""
    costly: Costly | None = None

    def begin(self, sitting: Sitting) -> None:  # noqa: B027
        """Called before the first move of an episode."""

    @abstractmethod
    def decide(self, requests: Sequence[Request]) -> Sequence[Decision]:
        """Return one decision for each request, in order."""

    def restore(self, request: Request, turn: Turn) -> None:  # noqa: B027
        """Called in place of `decide` for each recorded turn of an episode that is resumed.

        It leaves the agent's memory and the sitting's stream as that decision left them.
        """

    def end(self, sitting: Sitting, view: Any, outcome: Outcome) -> None:  # noqa: B027
        """Called after an episode has ended, with the seat's last view."""


class Script(Agent):
    """An agent made of a function from a view and a random stream to a move, or to a decision.

    With `oracle=True`, the function is given the state in place of the view.
    """

    def __init__(self, policy: Callable[[Any, Stream], Any], *, oracle: bool = False) -> None:
        self.policy = policy
        self.oracle = oracle

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        moves = [
            self.policy(r.state if self.oracle else r.view, r.sitting.stream) for r in requests
        ]
        return [move if isinstance(move, Decision) else Decision(move) for move in moves]
