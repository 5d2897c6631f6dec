"""The game: a deterministic state machine with named seats."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import (
    Annotated,
    Any,
    ClassVar,
    cast,
    get_args,
    get_origin,
)

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import SchemaSerializer, from_json

from longgame.core.agent import Agent, Unreadable
from longgame.core.episode import Json, Outcome
from longgame.core.errors import (
    IllegalMoveError,
    UsageError,
    first_fault,
    quote,
    require_known,
)
from longgame.core.hooks import Hooks
from longgame.core.lookalikes import fold, fold_data, fold_json
from longgame.core.playable import ActionT, Options, StateT, Step, ViewT
from longgame.core.seeds import read_seed
from longgame.core.text import require_unicode

MAX_MOVE_LENGTH = 4000
AS_RECORDED = object()
"""Pydantic's context for an action that comes from a record, which no validator may respell."""


def _require_tag(schema: Json) -> None:
    # The field's default is for Python callers. JSON has to say which action it is.
    schema["required"] = ["action_type", *schema.get("required", [])]


TAGGED_ACTION = ConfigDict(extra="forbid", json_schema_extra=_require_tag)
"""Pydantic's settings for one class in a union of actions, told apart by `action_type`."""


class Game(Hooks[StateT, ViewT, ActionT]):
    """The rules of a game, with its text and its scripted players.

    A game does no I/O, reads no clock and never changes a state, so any state can be kept and
    branched from. Callers use `start`, `view` and `step`, which check their arguments and call
    `deal`, `observe` and `apply`. A new game sets the attributes and implements the twelve
    abstract methods below. The optional hooks are in `Hooks` and `Playable`.
    """

    name: str
    summary: str
    rules_version: int
    """Raised with any change in behaviour."""
    objective: str
    """What the outcome's objective measures, as a column heading."""
    seats: tuple[str, ...]
    """The first is the seat that an agent takes unless told otherwise."""
    tasks: Mapping[str, str]
    """A line about each task, by id. The first is the default."""
    options: Options
    """The values of its variants, as `make` was given them."""
    view_type: ClassVar[Any]
    """A class that Pydantic can turn into a JSON object."""
    action_type: ClassVar[Any]
    """A class, or a union of classes, that Pydantic can turn to and from a JSON object."""

    @abstractmethod
    def deal(self, task: str, seed: int) -> StateT:
        """The first state, for a task and seed that `start` has checked."""

    @abstractmethod
    def to_move(self, state: StateT) -> tuple[str, ...]:
        """The seats that may move now: none once the episode has ended."""

    @abstractmethod
    def observe(self, state: StateT, seat: str) -> ViewT:
        """What a seat may know, for a seat that `view` has checked."""

    @abstractmethod
    def moves(self, view: ViewT) -> Sequence[ActionT]:
        """The legal moves, or a sample of them where there are very many."""

    @abstractmethod
    def apply(self, state: StateT, seat: str, action: ActionT) -> Step[StateT]:
        """Play an action in turn, or raise `IllegalMoveError` with the reason."""

    @abstractmethod
    def penalize(self, state: StateT, seat: str) -> Step[StateT]:
        """Charge the price of an illegal move. Enough of them must end the episode."""

    @abstractmethod
    def outcome(self, state: StateT) -> Outcome | None:
        """How the episode ended, or None while it goes on."""

    @abstractmethod
    def instructions(self, view: ViewT) -> str:
        """How to play, for someone who has never seen the game."""

    @abstractmethod
    def describe(self, view: ViewT, previous: ViewT | None = None) -> str:
        """A view in words: all of it, or what is new since the seat's `previous` view."""

    @abstractmethod
    def spell(self, action: ActionT) -> str:
        """An action's one short text spelling."""

    @abstractmethod
    def parse(self, text: str) -> ActionT:
        """The action that `text` spells, or raise `IllegalMoveError` with the reason."""

    @abstractmethod
    def baselines(self, seat: str) -> Mapping[str, Agent]:
        """Scripted players for a seat, by name. `reference` is the best honest one."""

    # What a game is given

    def __init__(self, /, **options: object) -> None:
        for key in options:
            require_known(f"{self.name} option", key, self.options_type.model_fields)
        try:
            self.options = self.options_type.model_validate(options)
        except ValidationError as error:
            raise UsageError(f"Bad {self.name} option {first_fault(error)}.") from None
        self._action_classes = _classes_in(self.action_type)

    def start(self, task: str, seed: int | str) -> StateT:
        """The first state of the episode that `task` and `seed` name."""
        if task not in self.tasks:
            require_known(f"{self.name} task", task, self.tasks)
        return self.deal(task, read_seed(seed))

    def step(self, state: StateT, seat: str, move: object) -> Step[StateT]:
        """Play a move. A wrong one is explained in `error`, and costs what the game sets."""
        if seat not in self.to_move(state):
            raise self.out_of_turn(state, seat)
        try:
            return self.apply(state, seat, self.read(move))
        except IllegalMoveError as error:
            return replace(self.penalize(state, seat), error=str(error))

    def view(self, state: StateT, seat: str) -> ViewT:
        """What `seat` may know."""
        if seat not in self.seats:
            raise self.out_of_turn(state, seat)
        return self.observe(state, seat)

    def read(self, move: object) -> ActionT:
        """Turn a typed action, its JSON form or its text spelling into the typed action."""
        if isinstance(move, self._action_classes):
            return move  # type: ignore[return-value]
        try:
            if isinstance(move, dict):
                return cast(ActionT, _read_json(self.action_type, move))
            if isinstance(move, Unreadable):
                raise IllegalMoveError(move.reason)
            if not isinstance(move, str):
                raise IllegalMoveError(f"A move is an action, a dict or text, not {quote(move)}.")
            if len(move) > MAX_MOVE_LENGTH:
                raise IllegalMoveError(f"A move has at most {MAX_MOVE_LENGTH:,} characters.")
            require_unicode("The move", move, IllegalMoveError)
            if fold(move).lstrip().startswith("{"):
                return cast(ActionT, _read_json(self.action_type, move))
            return self.parse(move)
        except ValidationError as error:
            raise IllegalMoveError(f"Bad action. {first_fault(error)}.") from None

    def give_up(self, state: StateT, seat: str) -> Step[StateT]:
        """Settle a seat that will make no more moves.

        It is called when the seat gives up, in turn or not, and again at each of its turns until
        the episode ends. By default, each of those turns costs what an illegal move does.

        Stopping must never pay: after any move, a seat's rewards so far may sum to no more than
        its return would be if it gave up there, on average over what it cannot see.
        """
        return self.penalize(state, seat) if seat in self.to_move(state) else Step(state, {})

    def action_schema(self) -> Json:
        """The JSON schema of an action."""
        return schema_of(self.action_type)

    def action_json(self, action: ActionT) -> Json:
        """An action as JSON data, which `read` and `step` take back."""
        return cast(Json, _serializer(self.action_type).to_python(action, mode="json"))

    def recorded_action(self, data: Json) -> ActionT:
        """The action that `action_json` wrote, as it was played, with no look-alike folded."""
        try:
            action = _adapter(self.action_type).validate_python(data, context=AS_RECORDED)
        except ValidationError as error:
            raise IllegalMoveError(f"Bad action. {first_fault(error)}.") from None
        return cast(ActionT, action)

    def view_json(self, view: ViewT) -> Json:
        """A view as JSON data."""
        return cast(Json, _serializer(self.view_type).to_python(view, mode="json"))


AnyGame = Game[Any, Any, Any]


def require_game(game: object) -> AnyGame:
    if not isinstance(game, Game):
        raise UsageError(f"Pass a game, as made by longgame.make(name), and not {quote(game)}.")
    return game


def schema_of(actions: Any) -> Json:
    """The JSON schema of some of a game's action classes."""
    return _adapter(actions).json_schema()


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


_serializers: dict[int, tuple[Any, SchemaSerializer]] = {}


def _serializer(annotation: Any) -> SchemaSerializer:
    """Kept by identity, since a union takes longer to hash than an action takes to dump."""
    if id(annotation) not in _serializers:
        _serializers[id(annotation)] = annotation, _adapter(annotation).serializer
    return _serializers[id(annotation)][1]


def _classes_in(annotation: Any) -> tuple[type, ...]:
    if get_origin(annotation) is Annotated:
        annotation = get_args(annotation)[0]
    return get_args(annotation) or (annotation,)


def _read_json(kind: Any, move: str | Json) -> Any:
    """A move that is refused as it stands is read again, with its look-alikes folded."""
    adapter = _adapter(kind)
    try:
        if isinstance(move, str):
            return adapter.validate_json(move)
        return adapter.validate_python(move)
    except ValidationError:
        try:
            data = from_json(fold_json(move)) if isinstance(move, str) else move
            folded = fold_data(data, _free_text_fields(kind))
        except (ValueError, RecursionError):
            folded = None
        if folded is None or (isinstance(move, str) and move.isascii() and folded == data):
            raise
    return adapter.validate_python(folded)


@cache
def _free_text_fields(kind: Any) -> frozenset[str]:
    """The fields that may hold a player's own words."""
    return frozenset(
        name
        for part in _parts(schema_of(kind))
        for name, field in part.get("properties", {}).items()
        for each in _parts(field)
        if each.get("type") == "string" and not each.keys() & {"enum", "const"}
    )


def _parts(schema: object) -> Iterator[Json]:
    if isinstance(schema, dict):
        yield schema
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from _parts(part)
