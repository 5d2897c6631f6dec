"""The environment: the least that can be played, ranked and trained on."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from longgame.core.episode import Json, Outcome


@dataclass(frozen=True, slots=True)
class Observation:
    """What a reset or a step returns. An `outcome` ends the episode."""

    view: Any
    """What the agent may know, as data."""
    prompt: str = ""
    """The same in words. It may say only what is new."""
    moves: tuple[Any, ...] = ()
    """The legal moves, or a sample where there are very many. It is empty if they are not known."""
    error: str | None = None
    """Why the last move was illegal, if it was."""
    components: Mapping[str, float] = field(default_factory=dict)
    """The reward since the last observation, by name. With several seats, the names are theirs."""
    outcome: Outcome | None = None
    seat: str | None = None
    """With several seats, the one that is shown this, and moves next."""
    info: Json = field(default_factory=dict)
    """For a success test. It may hold secrets, so no agent sees it."""

    @property
    def reward(self) -> float:
        return sum(self.components.values(), 0.0)

    @property
    def done(self) -> bool:
        return self.outcome is not None

    @property
    def truncated(self) -> bool:
        return self.outcome is not None and self.outcome.truncated


class Env(ABC):
    """One episode at a time. It may be mutable, remote and unseeded.

    ```
    env.reset("default", seed=7)
    while not (observation := env.step(move)).done: ...
    ```
    """

    tasks: Mapping[str, str] = MappingProxyType({"default": ""})
    """A line about each task, by id. The first is the default."""
    seats: tuple[str, ...] = ("agent",)
    instructions: str = ""
    """How to play, if the observations do not say."""
    action_schema: Json | None = None
    """The JSON schema of a move. Without one, a move is any text."""
    reset_fields: Mapping[str, Json] = MappingProxyType({})
    """The schema of each argument that the reset of a wrapped class or server takes."""
    max_steps: int | None = None
    """The most moves that an episode can take, if that is known."""
    has_sessions: bool = True
    """Whether it claims that two of it, open side by side, are kept apart."""

    @abstractmethod
    def reset(self, task: str, seed: int) -> Observation:
        """Begin an episode, and drop any other."""

    @abstractmethod
    def step(self, move: Any) -> Observation:
        """Play a move, or raise `IllegalMoveError` to refuse it and leave all as it was."""

    def give_up(self) -> Observation | None:
        """Settle the episode now. None if the environment has no rule for that."""
        return None

    def read_state(self) -> Json:
        """What a client can ask for beside the observations, as with OpenEnv's `state`."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Free whatever the environment holds."""
