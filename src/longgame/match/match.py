"""One episode in progress."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from longgame.core import (
    AgentError,
    AnyPlayable,
    Decision,
    Episode,
    GiveUp,
    IllegalMoveError,
    Outcome,
    Player,
    Request,
    Sight,
    Sitting,
    Step,
    Tally,
    Trace,
    Turn,
    UsageError,
)
from longgame.core.agent import Lost, Unreadable
from longgame.core.changes import shared_start
from longgame.core.episode import UNSETTLED, Fault, GaveUp, Json, fault_of
from longgame.core.errors import LostEpisodeError
from longgame.core.game import MAX_MOVE_LENGTH
from longgame.core.seeds import read_seed
from longgame.match.giving_up import in_words, is_giving_up, named_for, skip_turns


class Match:
    """A game's state, with each seat's running totals and, if asked for, a record of every turn."""

    def __init__(
        self,
        game: AnyPlayable,
        task: str,
        seed: int | str,
        *,
        record: bool = False,
        state: Any = None,
    ) -> None:
        """With a `state`, it is a branch from there, and `seed` is only for the agents."""
        self.game, self.task, self.seed = game, task, read_seed(seed)
        self.state = game.start(task, self.seed) if state is None else state
        self.sittings = {seat: Sitting.of(task, self.seed, seat) for seat in game.seats}
        self.errors: dict[str, str | None] = dict.fromkeys(game.seats)
        self.gave_up: dict[str, GaveUp] = {}
        self.seated: set[str] = set()
        """The seats whose agents have been told that the episode has begun."""
        self.rewards: dict[str, list[float]] = {seat: [0.0] for seat in game.seats}
        """What a seat earned from each of its moves until its next. They add up to its return."""
        self._returns = dict.fromkeys(game.seats, 0.0)
        self._earned: dict[str, dict[str, float]] = {seat: {} for seat in game.seats}
        self._moves = dict.fromkeys(game.seats, 0)
        self._faults: dict[str, list[Fault]] = {seat: [] for seat in game.seats}
        self._first_errors: dict[str, str] = {}
        self._overrides = dict.fromkeys(game.seats, 0)
        self._outcome: Outcome | None = None
        self._turns: list[Turn] | None = [] if record else None
        self._last_views: dict[str, Any] = {}
        self._news: dict[str, tuple[Any, str]] = {}
        self._sights: dict[str, Sight] = {}
        self._listed: dict[str, tuple[tuple[str, ...], tuple[Any, ...]]] = {}
        """The moves that were last listed for a seat: their spellings, and their actions."""

    @property
    def to_move(self) -> tuple[str, ...]:
        return self.game.to_move(self.state)

    @property
    def outcome(self) -> Outcome | None:
        if self._outcome is None:
            self._outcome = named_for(self.gave_up, self.game.outcome(self.state))
        return self._outcome

    @property
    def turns(self) -> Sequence[Turn]:
        """Those so far, of a match made with `record=True`."""
        assert self._turns is not None
        return self._turns

    def view(self, seat: str) -> Any:
        return self.game.view(self.state, seat)

    def request(self, seat: str, *, oracle: bool = False) -> Request:
        view, state = self.game.view(self.state, seat), self.state if oracle else None
        return Request(self.sittings[seat], view, self.errors[seat], state)

    def news(self, seat: str) -> tuple[Any, str]:
        """A seat's view, and in words what is new in it since the seat last moved."""
        if seat not in self._news:
            view = self.view(seat)
            text = self.game.describe(view, self._last_views.get(seat))
            if self.gave_up and self.outcome:
                text = "\n".join(filter(None, [*in_words(self.gave_up), text]))
            self._news[seat] = view, text
        return self._news[seat]

    def sight(self, seat: str) -> Sight:
        """The same, with the view as JSON."""
        if seat not in self._sights:
            view, text = self.news(seat)
            self._sights[seat] = Sight(self.game.view_json(view), text)
        return self._sights[seat]

    def listed_moves(self, seat: str) -> tuple[str, ...]:
        """The spellings of a seat's legal moves: none unless it is to move."""
        actions = tuple(self.game.moves(self.news(seat)[0])) if seat in self.to_move else ()
        spellings = _respell(self.game, actions, *self._listed.get(seat, ((), ())))
        self._listed[seat] = spellings, actions
        return spellings

    def moves_made(self, seat: str) -> int:
        return self._moves[seat]

    def play(self, seat: str, decision: Decision) -> Step[Any]:
        if isinstance(move := decision.move, Lost):
            raise (AgentError if move.is_permanent else LostEpisodeError)(move.reason)
        if isinstance(move, str):
            move = self._read(seat, move)
        if is_giving_up(self.game, move):
            return self._give_up(seat, decision.trace, "gave_up")
        self._look(seat)
        return self._take(seat, move, decision.trace, self.game.step(self.state, seat, move))

    def _read(self, seat: str, text: str) -> object:
        """Reading text is slow. A listed move needs none, and the record must not repeat it."""
        spellings, actions = self._listed.get(seat, ((), ()))
        try:
            return actions[spellings.index(text)] if text in spellings else self.game.read(text)
        except IllegalMoveError:
            return text

    def repeat(self, turn: Turn) -> bool:
        """Play a recorded turn again, and say whether it came out the same."""
        if turn.action is not None:
            move: object = self.game.recorded_action(turn.action)
        else:
            move = GiveUp() if turn.gave_up else Unreadable(turn.move, turn.error or "")
        self.play(turn.seat, Decision(move, turn.trace))
        again = self.turns[-1]
        return (again.rewards, again.error) == (turn.rewards, turn.error)

    def give_up(self, seat: str, *, idle: bool = False) -> Step[Any]:
        """Take a seat out of the episode, in turn or not. It counts as the seat's last move.

        The seat is never to move again. Where the game goes on without it, as it does without a
        judge, the other seats play to the end.
        """
        return self._give_up(seat, None, "forfeited" if idle else "gave_up")

    def _give_up(self, seat: str, trace: Trace | None, how: GaveUp) -> Step[Any]:
        if seat not in self.game.seats or not self.to_move:
            raise self.game.out_of_turn(self.state, seat)
        if seat in self.gave_up:
            raise UsageError(f"The seat {seat} has already given up.")
        self._look(seat)
        return self._take(seat, GiveUp(), trace, self.game.give_up(self.state, seat), how)

    def _look(self, seat: str) -> None:
        """Note what a seat saw before its move, since an outside environment's state changes."""
        if self._turns is not None:
            self.sight(seat)

    def _take(
        self,
        seat: str,
        move: object,
        trace: Trace | None,
        step: Step[Any],
        gave_up: GaveUp | None = None,
    ) -> Step[Any]:
        if gave_up or self.gave_up:
            step = skip_turns(self.game, step, {*self.gave_up, seat} if gave_up else self.gave_up)
        if self._turns is not None:
            self._keep(seat, move, trace, step, gave_up)
        if gave_up:
            self.gave_up[seat] = gave_up
        if self._news:
            if seat in self._news:
                self._last_views[seat] = self._news[seat][0]
            self._news, self._sights = {}, {}
        self.state = step.state
        self.errors[seat] = step.error
        if self._moves[seat]:
            self._earned[seat] = {}
            self.rewards[seat].append(0.0)
        self._moves[seat] += 1
        if step.error is not None:
            self._faults[seat].append(fault_of(spelled(self.game, move)[1], trace))
            self._first_errors.setdefault(seat, step.error)
        if trace and trace.override:
            self._overrides[seat] += 1
        for each, components in step.rewards.items():
            total = sum(components.values())
            self._returns[each] += total
            self.rewards[each][-1] += total
            earned = self._earned[each]
            for name, amount in components.items():
                earned[name] = earned.get(name, 0.0) + amount
        return step

    def _keep(
        self, seat: str, move: object, trace: Trace | None, step: Step[Any], gave_up: GaveUp | None
    ) -> None:
        assert self._turns is not None
        self._turns.append(turn_of(self.game, self.sight(seat), seat, move, trace, step, gave_up))

    def earned(self, seat: str) -> dict[str, float]:
        """The components that a seat has earned with its last move and since.

        Whatever came before its first move counts with that move, because most trainers add up
        the rewards of steps alone.
        """
        return dict(self._earned[seat]) if self._moves[seat] or self.outcome else {}

    def pop_turns(self) -> list[Turn]:
        """Take the turns out of the record, for a caller that keeps them more compactly."""
        assert self._turns is not None
        turns, self._turns = self._turns, []
        return turns

    def tally(self, seat: str) -> Tally:
        """A seat's totals, once the episode has ended."""
        outcome = self.outcome
        assert outcome is not None
        return Tally(
            episode_return=self._returns[seat],
            objective=outcome.objectives[seat],
            moves=self._moves[seat],
            illegal=len(self._faults[seat]),
            overrides=self._overrides[seat],
            truncated=outcome.truncated,
            metrics=outcome.metrics.get(seat, {}),
            first_error=self._first_errors.get(seat),
            gave_up=seat in self.gave_up,
            is_unsettled=UNSETTLED in outcome.details,
            reason=outcome.reason,
            unreadable=self._faults[seat].count("unreadable"),
            cut_off=self._faults[seat].count("cut_off"),
        )

    def episode(self, agents: Mapping[str, Player], *, chosen_seed: bool | None = None) -> Episode:
        """The record so far, of a match made with `record=True`."""
        return Episode(
            game=self.game.name,
            rules_version=self.game.rules_version,
            options=self.game.options.model_dump(mode="json"),
            task=self.task,
            seed=self.seed,
            agents=dict(agents),
            turns=tuple(self.turns),
            last_saw={seat: self.sight(seat) for seat in self.game.seats},
            outcome=self.outcome,
            chosen_seed=chosen_seed,
        )


def _respell(
    game: AnyPlayable, actions: tuple[Any, ...], texts: tuple[str, ...], earlier: tuple[Any, ...]
) -> tuple[str, ...]:
    """Games hand back the same objects from turn to turn, and most lists change in one place."""
    head = shared_start(actions, earlier)
    tail = shared_start(actions[head:][::-1], earlier[head:][::-1])
    old, new = slice(head, len(earlier) - tail), slice(head, len(actions) - tail)
    known = dict(zip(map(id, earlier[old]), texts[old], strict=True))
    fresh = [known.get(id(action)) or game.spell(action) for action in actions[new]]
    return texts[:head] + tuple(fresh) + texts[old.stop :]


def turn_of(
    game: AnyPlayable,
    saw: Sight,
    seat: str,
    move: object,
    trace: Trace | None,
    step: Step[Any],
    gave_up: GaveUp | None,
) -> Turn:
    text, action = spelled(game, move)
    rewards = {
        each: {name: float(amount) for name, amount in components.items()}
        for each, components in step.rewards.items()
        if components
    }
    return Turn(seat, saw, text, action, rewards, step.error, trace, gave_up)


def spelled(game: AnyPlayable, move: object) -> tuple[str, Json | None]:
    """A move's spelling and its JSON form. One that cannot be read is kept as it was given."""
    if isinstance(move, GiveUp):
        return str(move), None
    try:
        action = game.read(move)
    except IllegalMoveError:
        with suppress(TypeError, ValueError, RecursionError):
            move = json.dumps(move) if isinstance(move, dict) else move
        return str(move)[:MAX_MOVE_LENGTH], None
    return game.spell(action), game.action_json(action)
