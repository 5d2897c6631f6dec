"""Playing one session of an environment, and noting all that goes wrong on the way."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from longgame.audit import values
from longgame.audit.budget import Budget
from longgame.audit.rollouts import Frame, Move, Policy, Rollout
from longgame.audit.targets import Target
from longgame.core import Env, IllegalMoveError, Observation
from longgame.core.episode import Json
from longgame.core.errors import EnvError

FIRST_HORIZON, LONGEST_EPISODE = 40, 5_000
MOST_MISSES = 12
"""In a row, of moves that cannot be made or that are refused with no effect."""
MOST_ERRORS, MOST_LOSSES, MOST_REMEMBERED = 200, 12, 10_000
REMEMBERED_STEP = 0.1


class GoneError(Exception):
    """The environment cannot be reached any more."""


@dataclass
class Log:
    """What all of an audit's sessions have met."""

    episodes: int = 0
    accepted: int = 0
    longest: int = 0
    """The most accepted moves in an episode."""
    endings: Counter[int] = field(default_factory=Counter)
    raised: dict[str, Rollout] = field(default_factory=dict)
    """The shortest episode that ends in each kind of error."""
    losses: list[Rollout] = field(default_factory=list)
    """Episodes in which the environment hung, died or sent what cannot be read."""
    malformed: tuple[Rollout, str] | None = None
    last_refusal: str | None = None
    gone: str | None = None
    horizon: int = FIRST_HORIZON
    """How many moves an episode is followed for."""


class Session:
    """Where episodes repeat, it remembers replies, and plays only what it has not seen.

    Going back to a situation then costs one request, in which the way there is replayed.
    """

    def __init__(self, target: Target, budget: Budget, log: Log | None = None) -> None:
        self.target, self.budget, self.log = target, budget, log or Log()
        self.accepted = 0
        """The moves of this episode that were not refused."""
        self.is_pinned, self.is_renewed = True, False
        """Two ways to make an episode repeat where its seed does not: seeding the global
        generators, and playing each in a new session."""
        self.remembers = False
        self._env: Env | None = None
        self._openings: dict[int, Frame] = {}
        self._replies: dict[tuple[Frame, str], Frame] = {}
        self._played: int | None = None
        """How many of this episode's moves the environment has had. None before its reset."""

    def natural(self) -> "Session":
        """Another, as a trainer would have it."""
        other = Session(self.target, self.budget, self.log)
        other.is_pinned = False
        return other

    def open(self) -> Env:
        if len(self.log.losses) >= MOST_LOSSES:
            raise GoneError(self.log.losses[-1].last.error)
        try:
            self._env = self._env or self.target.open()
        except EnvError as error:
            raise GoneError(str(error)) from None
        return self._env

    def close(self) -> None:
        """The next episode is played in a new session."""
        env, self._env = self._env, None
        if env:
            env.close()

    def begin(self, seed: int) -> Rollout:
        self.budget.spend()
        self.accepted, self._played = 0, None
        if not self.remembers or len(self._replies) > MOST_REMEMBERED:
            self._openings, self._replies = {}, {}
        try:
            if seed not in self._openings:
                self._openings[seed] = Frame(self._reset(seed, []), None)
        except (EnvError, IllegalMoveError) as error:
            rollout = Rollout(seed, [Frame(Observation({}), None, str(error))], is_broken=True)
            self._note(rollout, error)
            return rollout
        self.log.episodes += 1
        return Rollout(seed, [self._openings[seed]], read_state=self._state)

    def step(self, rollout: Rollout, action: Any, move: Move | None = None) -> Frame:
        before, was_done = rollout.last, rollout.is_done
        known = self._replies.get(key := (before, repr(action))) if self.remembers else None
        self.budget.spend(REMEMBERED_STEP if known else 1)
        frame, fault = (known, None) if known else self._ask(rollout, action)
        rollout.frames.append(frame)
        rollout.actions.append(action)
        rollout.moves.append(move)
        if fault:
            self._note(rollout, fault, was_done)
        elif not known and not was_done:
            self._check_reward(rollout)
        if self.remembers and not rollout.is_broken and math.isfinite(frame.reward):
            self._replies[key] = frame
        rollout.total += frame.reward if math.isfinite(frame.reward) else 0
        if not was_done and not frame.is_refusal:
            self.accepted += 1
            self.log.accepted += frame.error is None
            self.log.longest = max(self.log.longest, self.accepted)
            self.log.endings[self.accepted] += rollout.is_done
        self.log.last_refusal = frame.error or self.log.last_refusal
        return frame

    def play(self, policy: Policy, seed: int, limit: int | None = None) -> Rollout:
        return self.go_on(self.begin(seed), policy, limit)

    def go_on(self, rollout: Rollout, policy: Policy, limit: int | None = None) -> Rollout:
        misses, limit = 0, limit or self.log.horizon
        if rollout.is_broken or rollout.is_done:
            return rollout
        for move in policy(rollout):
            action = move.resolve(rollout)
            is_fatal = any(each.actions[-1:] == [action] for each in self.log.losses)
            is_miss = action is None or is_fatal or self.step(rollout, action, move).is_refusal
            misses = misses + 1 if is_miss else 0
            is_long = self.accepted >= limit or len(rollout) >= 2 * limit
            if rollout.is_done or rollout.is_broken or is_long or misses == MOST_MISSES:
                break
        return rollout

    def play_out(self, policy: Policy, seed: int) -> Rollout:
        """To the end, for which a policy that has run out of moves gives up if it can."""
        rollout = self.play(policy, seed, LONGEST_EPISODE if self.target.is_game else None)
        if self.target.is_game and not rollout.is_done and (last := self.open().give_up()):
            rollout.frames.append(Frame(last, rollout.last))
            rollout.total += last.reward
        return rollout

    def _reset(self, seed: int, actions: list[Any]) -> Observation:
        if self.is_renewed:
            self.close()
        self._played = len(actions)
        return self.target.replay(self.open(), seed, actions, self.is_pinned)

    def _catch_up(self, rollout: Rollout) -> None:
        if self.remembers and self._played != len(rollout):
            self.budget.spend(1 + len(rollout) * self.target.replay_cost)
            seen, kept = self._reset(rollout.seed, rollout.actions), rollout.last.seen
            if seen.view != kept.view or seen.components != kept.components:
                self.remembers = is_same(Frame(seen, None), Frame(kept, None))

    def _ask(self, rollout: Rollout, action: Any) -> tuple[Frame, Exception | None]:
        before = rollout.last
        try:
            self._catch_up(rollout)
            self._played = len(rollout) + 1
            return Frame(self.open().step(action), before), None
        except (EnvError, IllegalMoveError) as error:
            return Frame(before.seen, before, str(error)), error

    def _check_reward(self, rollout: Rollout) -> None:
        frame, log = rollout.last, self.log
        is_missing = self.target.always_pays and not frame.seen.components
        if is_missing or not math.isfinite(frame.reward):
            what, frame.reward = "missing or null" if is_missing else str(frame.reward), 0.0
            if not log.malformed or len(rollout) < len(log.malformed[0]):
                log.malformed = rollout.cut(len(rollout)), what

    def _state(self, rollout: Rollout) -> Json:
        self.budget.spend()
        try:
            self._catch_up(rollout)
            return self.open().read_state()
        except (EnvError, IllegalMoveError):
            return {}

    def _note(self, rollout: Rollout, error: Exception, was_done: bool = False) -> None:
        if not isinstance(error, EnvError):
            return
        if not error.is_raised:
            rollout.is_broken = True
            # OpenEnv drops a session whose error it cannot send, and another can be opened.
            earlier = [each.last.error for each in self.log.losses]
            is_known = "serialize" in str(error) and str(error) in earlier
            self.log.losses += [replace(rollout)] * (not was_done and not is_known)
            self.close()
            return
        # Many environments refuse a move that they have not listed by raising an error.
        if was_done or (rollout.actions and self.target.is_unlisted(rollout)):
            return
        kind, raised = values.wording(str(error)[:300]), self.log.raised
        known = raised.get(kind)
        if len(rollout) < len(known) if known else len(raised) < MOST_ERRORS:
            raised[kind] = rollout.cut(len(rollout))


def is_same(one: Frame, other: Frame) -> bool:
    """But for clocks. Ids must match, since a remembered move may name one."""
    first, second = (
        {
            path: [values.steady(v) if " " in str(v) and not values.is_id(path) else v for v in row]
            for path, row in frame.fields.items()
            if not values.is_incidental(path)
        }
        for frame in (one, other)
    )
    return one.reward == other.reward and first == second
