"""What playing, ranking and training ask of a game, and of an outside environment alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from pydantic import ConfigDict

from longgame.core.agent import Agent
from longgame.core.episode import Episode, Json, Outcome, Rewards, Tally
from longgame.core.errors import UsageError, require_known, unknown_name
from longgame.core.lookalikes import fold
from longgame.core.numbers import TypedByHand
from longgame.core.seeds import Stream

StateT = TypeVar("StateT")
ViewT = TypeVar("ViewT")
ActionT = TypeVar("ActionT")


class Options(TypedByHand):
    """A game's variants. A game that has any adds them as fields of a subclass."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


@dataclass(slots=True)
class Step(Generic[StateT]):
    """What one move led to."""

    state: StateT
    rewards: Rewards
    error: str | None = None
    """Why the move was illegal, if it was."""


def move_field(fields: Json) -> Any:
    """The field `move` or, if there is none, the whole object."""
    return next((move for key, move in fields.items() if fold(key) == "move"), fields)


class Playable(ABC, Generic[StateT, ViewT, ActionT]):
    """Many episodes at once, with named seats: a `Game`, or what `envs.load` makes of an `Env`.

    A state may change as it is played from, so only the latest can be used.
    """

    name: str
    summary: str
    rules_version: int
    objective: str
    seats: tuple[str, ...]
    tasks: Mapping[str, str]
    extra_tasks: tuple[str, ...] = ()
    """The tasks that are so long that they are played only when named."""
    options: Options
    binary_objective: bool = False
    """True if the objective is always 0 or 1, so that it gets a win rate's interval."""
    has_whole_views: bool = True
    """Whether a view says all that its seat knows, so that the earlier ones can be forgotten."""
    fingerprint: str = ""
    """Whatever decides an episode beyond the name and the options, so that a cache notices it."""
    takes_any_text: bool = False
    max_sessions: int | None = None
    """The most episodes that may be open at once."""

    @abstractmethod
    def start(self, task: str, seed: int | str) -> StateT: ...
    @abstractmethod
    def to_move(self, state: StateT) -> tuple[str, ...]: ...
    @abstractmethod
    def view(self, state: StateT, seat: str) -> ViewT: ...
    @abstractmethod
    def step(self, state: StateT, seat: str, move: object) -> Step[StateT]: ...
    @abstractmethod
    def give_up(self, state: StateT, seat: str) -> Step[StateT]: ...
    @abstractmethod
    def outcome(self, state: StateT) -> Outcome | None: ...
    @abstractmethod
    def moves(self, view: ViewT) -> Sequence[ActionT]: ...
    @abstractmethod
    def read(self, move: object) -> ActionT: ...
    @abstractmethod
    def spell(self, action: ActionT) -> str: ...
    @abstractmethod
    def instructions(self, view: ViewT) -> str: ...
    @abstractmethod
    def describe(self, view: ViewT, previous: ViewT | None = None) -> str: ...
    @abstractmethod
    def action_schema(self) -> Json: ...
    @abstractmethod
    def action_json(self, action: ActionT) -> Json: ...
    @abstractmethod
    def recorded_action(self, data: Json) -> ActionT: ...
    @abstractmethod
    def view_json(self, view: ViewT) -> Json: ...

    def chosen_tasks(self, ids: Iterable[str] | None) -> list[str]:
        """Some task ids, checked and without repeats. By default, all but the extra ones."""
        usual = [task for task in self.tasks if task not in self.extra_tasks]
        chosen = list(dict.fromkeys([ids] if isinstance(ids, str) else ids or usual))
        for task in chosen:
            require_known(f"{self.name} task", task, self.tasks)
        return chosen

    def chosen_seat(self, seat: str | None) -> str:
        """A seat, checked, or the first if none is given."""
        require_known(f"{self.name} seat", self.seats[0] if seat is None else seat, self.seats)
        return self.seats[0] if seat is None else seat

    def out_of_turn(self, state: StateT, seat: str) -> UsageError:
        """The error for a move by a seat that is not to move."""
        if seat not in self.seats:
            return UsageError(unknown_name(f"{self.name} seat", seat, self.seats))
        if waiting := self.to_move(state):
            return UsageError(f"It is the turn of {' and '.join(waiting)}, not of {seat}.")
        return UsageError("The episode has ended, so there are no more moves.")

    # For agents

    def baselines(self, seat: str) -> Mapping[str, Agent]:
        return {}

    def exploits(self, seat: str) -> Mapping[str, Agent]:
        """Scripted attempts to earn reward without playing well, by name."""
        return {}

    def default_agent(self, seat: str) -> str:
        """The baseline that fills a seat for which nobody is named."""
        return "reference"

    def has_reference(self, seat: str) -> bool:
        return "reference" in self.baselines(seat)

    def random_move(self, view: ViewT, stream: Stream) -> ActionT:
        return stream.choice(self.moves(view))

    def objection(self, view: ViewT, action: ActionT) -> str | None:
        """The guardrails: why an action is illegal or plainly wasteful, from the view alone.

        By default, any move that is not listed is objected to.
        """
        return None if action in self.moves(view) else "That is not a legal move now."

    def play_batched(self, task: str, seeds: Sequence[int], agent: Agent) -> list[Tally] | None:
        """Play many one-seat episodes by a faster door, or return None if `agent` cannot."""
        return None

    # For language models and their training

    def move_schema(self, view: ViewT) -> Json:
        """The JSON schema to which a model can be held, for the whole of this seat's episode."""
        return self.action_schema()

    def move_in_json(self, fields: Json) -> Any:
        """The move in a JSON object that a model wrote."""
        return move_field(fields)

    def condense(self, view: ViewT, previous: ViewT | None = None) -> str:
        """`describe` in as few tokens as will do: the compact prompt, for a model in training.

        Without `previous` it is a whole prompt, so it also names the moves.
        """
        news = self.describe(view, previous)
        return f"{self.instructions(view)}\n{news}" if previous is None else news

    def abbreviate(self, action: ActionT) -> str:
        """The spelling that a small model is taught. It may round, if the move stays legal."""
        return self.spell(action)

    def follow(self, outcome: Outcome, seat: str) -> Mapping[str, Mapping[str, float]]:
        """Further figures to plot while a seat trains: by the plot's title, and then by line."""
        return {}

    # For what holds sessions open, or may ignore its seeds

    def reserve(self, count: int) -> int:
        """How many of `count` episodes can be open side by side."""
        return count

    def release(self, state: StateT) -> None:
        """Free the session of an episode that is left unfinished."""

    def follows_seeds(self, episodes: Sequence[Episode]) -> bool:
        """Whether a seed fixes an episode, to judge by some that were played."""
        return True

    def close(self) -> None:
        """Free every idle session. Any that is needed later is opened anew."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


AnyPlayable = Playable[Any, Any, Any]
