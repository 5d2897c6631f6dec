"""An outside environment with agents seated at it, so that it is played as a game is."""

import hashlib
import marshal
import math
import pickle
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import cloudpickle

from longgame.core import (
    Env,
    Episode,
    IllegalMoveError,
    Observation,
    Options,
    Outcome,
    Playable,
    Step,
    Stream,
    UsageError,
)
from longgame.core.episode import UNSETTLED, Json, Rewards
from longgame.core.errors import (
    EnvError,
    LostEpisodeError,
    UnreachableError,
    place_of,
    require_known,
)
from longgame.core.seeds import read_seed
from longgame.envs.actions import Action, Actions
from longgame.envs.observations import View, as_data
from longgame.envs.refusals import repeats_the_move
from longgame.envs.seeding import follows_seeds
from longgame.envs.settings import Settings, read_function

MAX_STEPS = 1000
MOST_REFUSALS = 5
"""In a row. Then the seat has given up, since a refused move does not bring the end nearer."""
RANDOM_REFUSALS = 20


class Recorded(Options, extra="allow"):
    """The settings that decide an episode. Headers may be secret, and are not among them."""


@dataclass
class Session:
    """An episode in progress. Unlike a game's state, it changes as it is played."""

    env: Env | None
    stream: Stream
    mover: str
    views: dict[str, View]
    returns: dict[str, float]
    unpaid: dict[str, dict[str, float]] = field(default_factory=dict)
    quitters: dict[str, float] = field(default_factory=dict)
    """What random play has earned in the place of each seat that has given up."""
    info: Json = field(default_factory=dict)
    steps: int = 0
    refusals: int = 0
    outcome: Outcome | None = None


class External(Playable[Session, View, Action]):
    rules_version = 1
    has_whole_views: bool = False

    def __init__(
        self, name: str, make: Callable[[], Env], settings: Settings, sessions: int | None = None
    ) -> None:
        self.name, self.summary, self._make = name, "An outside environment.", make
        self._success = read_function("success test", settings.success)
        self.binary_objective = self._success is not None
        self.objective = "success" if self._success else "return"
        self.max_sessions = settings.sessions or sessions
        self._idle: list[Env] = []
        self._lock = threading.Lock()
        try:
            env = make()
        except EnvError as error:
            raise UnreachableError(f"Cannot open {name}. {error}", name) from None
        self._idle.append(env)
        self.tasks, self.seats, self._instructions = dict(env.tasks), env.seats, env.instructions
        self._actions = Actions(env.action_schema)
        self.takes_any_text = self._actions.is_any_text
        self._max_steps = settings.max_steps or env.max_steps or MAX_STEPS
        kept = settings.model_dump(include={"reset", "max_steps"}, exclude_defaults=True)
        if self._success:
            kept["success"] = getattr(self._success, "__qualname__", "a callable")
        # Two instances of a class, or two lambdas, have the same name.
        code = getattr(self._success, "__code__", None)
        try:
            parts = cloudpickle.dumps((getattr(make, "args", ())[:1], self._success))
            self.fingerprint = hashlib.sha256(parts + marshal.dumps(code, 2)).hexdigest()
        except (TypeError, pickle.PicklingError):
            self.fingerprint = uuid.uuid4().hex
        self.options = Recorded(**as_data(settings.options) | kept)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle": [], "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    # Sessions

    def reserve(self, count: int) -> int:
        """Open environments for episodes side by side, until one is refused."""
        count = min(count, self.max_sessions or count)
        with suppress(EnvError):
            while len(self._idle) < count:
                self._idle.append(self._make())
        return max(1, min(count, len(self._idle)))

    def release(self, state: Session) -> None:
        env, state.env = state.env, None
        if env is not None:
            with self._lock:
                self._idle.append(env)

    def take(self) -> Env:
        """An environment to be played without the rules above. The caller closes it."""
        with self._lock:
            env = self._idle.pop() if self._idle else None
        return env or self._make()

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for env in idle:
            env.close()

    @contextmanager
    def _losing(self, state: Session) -> Iterator[None]:
        """After a fault, nobody knows what state the environment is in, so it is not used again."""
        try:
            yield
        except EnvError as error:
            env, state.env = state.env, None
            if env is not None:
                env.close()
            raise LostEpisodeError(f"{self.name} failed. {error}") from None

    # Playing

    def start(self, task: str, seed: int | str) -> Session:
        require_known(f"{self.name} task", task, self.tasks)
        seed, views = read_seed(seed), dict.fromkeys(self.seats, View({}))
        returns = dict.fromkeys(self.seats, 0.0)
        state = Session(None, Stream(seed, "giving up"), self.seats[0], views, returns)
        with self._losing(state):
            state.env = self.take()
            self._take(state, state.env.reset(task, seed))
        return state

    def to_move(self, state: Session) -> tuple[str, ...]:
        return () if state.outcome else (state.mover,)

    def view(self, state: Session, seat: str) -> View:
        return state.views[seat]

    def outcome(self, state: Session) -> Outcome | None:
        return state.outcome

    def step(self, state: Session, seat: str, move: object) -> Step[Session]:
        if seat not in self.to_move(state):
            raise self.out_of_turn(state, seat)
        try:
            with self._losing(state):
                error = self._play(state, self.read(move))
            state.refusals = 0
        except IllegalMoveError as refusal:
            error, state.refusals = str(refusal), state.refusals + 1
            if state.refusals == MOST_REFUSALS:
                self._quit(state, seat)
        return Step(state, self._settle(state), error)

    def give_up(self, state: Session, seat: str) -> Step[Session]:
        self._quit(state, seat)
        return Step(state, self._settle(state))

    def _play(self, state: Session, action: Action) -> str | None:
        assert state.env is not None
        view = state.views[state.mover]
        action = self._actions.as_listed(action, view.moves)
        try:
            seen = state.env.step(action.value)
        except EnvError as error:
            # Many environments refuse a move by raising an error.
            if error.is_raised and view.moves and action not in self.moves(view):
                raise IllegalMoveError(f"That is not among the legal moves. {error}") from None
            if (
                error.is_raised
                and not view.moves
                and repeats_the_move(str(error), self.spell(action))
            ):
                raise IllegalMoveError(f"The move was refused. {error}") from None
            raise
        state.steps += 1
        self._take(state, seen)
        return seen.error

    def _quit(self, state: Session, seat: str) -> None:
        assert state.env is not None
        with self._losing(state):
            last = state.env.give_up() if len(self.seats) == 1 else None
            if last is not None:
                self._take(state, last)
        if not state.outcome:
            state.quitters[seat], state.refusals = 0.0, 0

    def _settle(self, state: Session) -> Rewards:
        """Play at random for seats that gave up, so that stopping dodges no cost.

        They are charged what that loses, and are not paid what it gains.
        """
        refusals, is_alone = 0, len(state.quitters) == len(self.seats)
        while not state.outcome and state.mover in state.quitters:
            move = self.random_move(state.views[state.mover], state.stream)
            try:
                with self._losing(state):
                    self._play(state, move)
                refusals = 0
            except IllegalMoveError:
                refusals += 1
            except LostEpisodeError:
                # Otherwise an agent could get its worst episodes dropped, by giving them up.
                if not is_alone:
                    raise
                refusals = RANDOM_REFUSALS
            if refusals == RANDOM_REFUSALS:
                self._end(state, Outcome("gave_up", {}, details={UNSETTLED: True}))
        rewards, state.unpaid = state.unpaid, {}
        return rewards

    def _take(self, state: Session, seen: Observation) -> None:
        is_shared = len(self.seats) > 1
        for name, amount in seen.components.items():
            if not math.isfinite(amount):
                raise EnvError(f"Its reward was {amount}.")
            seat = name if is_shared else self.seats[0]
            if seat in state.quitters:
                state.quitters[seat] += amount
            elif amount:
                self._pay(state, seat, "reward" if is_shared else name, amount)
        state.mover, state.info = seen.seat or self.seats[0], seen.info
        state.views[state.mover] = View.of(seen, seen.components.get(state.mover, seen.reward))
        if seen.outcome:
            self._end(state, seen.outcome)
        self._bound(state)

    def _pay(self, state: Session, seat: str, name: str, amount: float) -> None:
        unpaid = state.unpaid.setdefault(seat, {})
        unpaid[name] = unpaid.get(name, 0.0) + amount
        state.returns[seat] += amount

    def _bound(self, state: Session) -> None:
        if not state.outcome and state.steps >= self._max_steps:
            self._end(state, Outcome("step_limit", {}, truncated=True))

    def _end(self, state: Session, outcome: Outcome) -> None:
        self.release(state)
        for seat, earned in state.quitters.items():
            if earned < 0:
                self._pay(state, seat, "giving_up", earned)
        if state.quitters and UNSETTLED not in outcome.details:
            outcome = Outcome("gave_up", {})
        objectives = {seat: self._objective(state, seat, outcome) for seat in self.seats}
        state.outcome = replace(outcome, objectives=objectives, metrics={})

    def _objective(self, state: Session, seat: str, outcome: Outcome) -> float:
        if self._success is None:
            return state.returns[seat]
        view = state.views[seat]
        signals = {
            "reward": view.reward,
            "done": not outcome.truncated,
            "truncated": outcome.truncated,
        }
        last = as_data({"info": state.info, **outcome.details, **view, **signals})
        try:
            return float(seat not in state.quitters and bool(self._success(last)))
        except Exception as error:
            raise UsageError(
                f"The success test failed at {place_of(error)}. It was given: {', '.join(last)}."
            ) from error

    def follows_seeds(self, episodes: Sequence[Episode]) -> bool:
        return follows_seeds(self, episodes)

    # Moves and text

    def moves(self, view: View) -> list[Action]:
        return self._actions.listed(view.moves)

    def default_agent(self, seat: str) -> str:
        return "random"

    def random_move(self, view: View, stream: Stream) -> Action:
        listed = self.moves(view)
        return stream.choice(listed) if listed else self._actions.sample(stream, view.text)

    def read(self, move: object) -> Action:
        return self._actions.read(move)

    def move_in_json(self, fields: Json) -> Any:
        return self._actions.unwrap(fields)

    def spell(self, action: Action) -> str:
        return self._actions.spell(action)

    def action_json(self, action: Action) -> Json:
        return {"action": action.value}

    def recorded_action(self, data: Json) -> Action:
        return Action(data["action"])

    def action_schema(self) -> Json:
        return self._actions.schema

    def view_json(self, view: View) -> Json:
        return dict(view)

    def objection(self, view: View, action: Action) -> str | None:
        is_listed = not view.moves or self._actions.as_listed(action, view.moves) in self.moves(
            view
        )
        return None if is_listed else "That is not a legal move now."

    def instructions(self, view: View) -> str:
        aim = "Act in this environment, to earn the highest total reward."
        return "\n".join(filter(None, [self._instructions, aim, self._actions.in_words]))

    def describe(self, view: View, previous: View | None = None) -> str:
        # Some environments repeat their whole history in each observation.
        news = view.text.removeprefix(previous.text).strip() if previous is not None else ""
        reward = f"Reward: {view.reward:g}" if view.reward else ""
        return "\n".join(filter(None, [reward, news or view.text]))

    def condense(self, view: View, previous: View | None = None) -> str:
        news = self.describe(view, previous)
        return news if previous is not None else f"{self._actions.in_words}\n{news}"
