"""What is audited: one task and seat, as sessions of an `Env`, with whatever more it offers."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

from longgame.audit.rollouts import Exact, Move, Policy, Rollout
from longgame.audit.settings import Aids
from longgame.core import Env, Episode, IllegalMoveError, Observation, Player, Sight, Turn
from longgame.core.episode import Json
from longgame.core.errors import EnvError
from longgame.envs.external import External
from longgame.envs.process import Isolated
from longgame.envs.replaying import replay
from longgame.envs.seats import OneSeat
from longgame.envs.vocabulary import Vocabulary, vocabulary
from longgame.match.record import episode_bytes

_SERVED = ("OpenEnvClient", "HttpEnv")
_ALWAYS_PAY = ("PlainEnv", "GymEnv", *_SERVED)
REPLAYED_STEP = 0.1


class Target(ABC):
    task: str
    seat: str
    schema: Json
    instructions = ""
    always_pays = False
    """Whether its protocol has a reward in every reply."""
    has_sessions = True
    replay_cost = 1.0
    """Of a move that is replayed, in steps."""
    is_game = shows_seat = False
    objective_name = "success"
    reference: Policy | None = None

    @property
    def has_reference(self) -> bool:
        return self.reference is not None

    @property
    def judges_success(self) -> bool:
        return False

    @property
    def has_objective(self) -> bool:
        return self.is_game or self.judges_success

    @abstractmethod
    def open(self) -> Env:
        """A new session, beside any others."""

    @abstractmethod
    def read(self, move: Any) -> Any:
        """The JSON action for a listed move, an example or a model's words. None if it is none."""

    @abstractmethod
    def objective(self, rollout: Rollout) -> float: ...

    @abstractmethod
    def file(self, label: str, rollout: Rollout) -> dict[str, bytes]:
        """A record that `longgame replay` shows."""

    def vocabulary(self, env: Env) -> Vocabulary:
        return {}

    def close(self) -> None:  # noqa: B027
        """End every session, at once."""

    def is_unlisted(self, rollout: Rollout) -> bool:
        listed = [each for move in rollout.last.seen.moves if (each := self.read(move)) is not None]
        return bool(listed) and rollout.actions[-1] not in listed

    def replay(self, env: Env, seed: int, actions: Sequence[Any], is_pinned: bool) -> Observation:
        """Reset, play some actions, and give the last reply."""
        replaying = partial(replay, self.task, seed, actions)
        if isinstance(env, Isolated):
            return env.inspect(partial(replaying, is_pinned=is_pinned))
        return replaying(env)


def file_name(*parts: str) -> str:
    """One that is safe in any folder."""
    return re.sub(r"[^a-z0-9_-]+", "_", "-".join(parts).lower())[:150] + ".jsonl"


class OutsideTarget(Target):
    def __init__(self, outside: External, task: str, seat: str, aids: Aids) -> None:
        self._outside, self.task, self.seat, self.aids = outside, task, seat, aids
        self.schema, self._read = outside.action_schema(), dict[str, Any]()
        self.shows_seat, self._opened = len(outside.seats) > 1, list[Env]()
        self._root: Isolated | None = None
        self.reference = self._refer if aids.reference else None

    @property
    def has_reference(self) -> bool:
        return self.reference is not None and "reference policy" not in self.aids.faults

    @property
    def judges_success(self) -> bool:
        return self.aids.success is not None and "success test" not in self.aids.faults

    def open(self) -> Env:
        if self._root and self._root.is_alive:
            return self._seated(self._root.beside())
        env = self._outside.take()
        self._opened = [*self._opened[-3:], env]
        self.instructions, self.has_sessions = env.instructions, env.has_sessions
        self.schema = {} if env.action_schema is None else self.schema
        kind = attrgetter("__class__.__name__")
        name = env.inspect(kind) if isinstance(env, Isolated) else kind(env)
        self.always_pays = name in _ALWAYS_PAY
        if not isinstance(env, Isolated):
            return env
        # The first one only holds the process, so that closing a session never ends that.
        self._root = env
        self.replay_cost = 1.0 if name in _SERVED else REPLAYED_STEP
        env.vacate()
        return self._seated(env.beside())

    def close(self) -> None:
        for env in self._opened:
            env.kill() if isinstance(env, Isolated) else env.close()

    def _seated(self, env: Env) -> Env:
        return env if len(env.seats) == 1 else OneSeat(env, self.seat, self._outside)

    def vocabulary(self, env: Env) -> Vocabulary:
        with suppress(EnvError):
            return env.inspect(vocabulary) if isinstance(env, Isolated) else {}
        return {}

    def read(self, move: Any) -> Any:
        if (key := repr(move)) not in self._read:
            try:
                self._read[key] = self._outside.read(move).value
            except IllegalMoveError:
                self._read[key] = None
        return self._read[key]

    def objective(self, rollout: Rollout) -> float:
        return float(bool(self.aids.call("success test", _as_given(rollout))))

    def _refer(self, rollout: Rollout) -> Iterator[Move]:
        while (move := self.aids.call("reference policy", _as_given(rollout))) is not None:
            if (action := self.read(move)) is None:
                self.aids.set_aside("reference policy", f"{move!r} does not fit the schema")
                return
            yield Exact(action)

    def file(self, label: str, rollout: Rollout) -> dict[str, bytes]:
        seat, outside, outcome = self.seat, self._outside, rollout.last.outcome
        sights, steps = [*_sights(rollout)], zip(rollout.actions, rollout.frames[1:], strict=True)
        turns = [
            Turn(
                seat,
                sight,
                action if isinstance(action, str) else json.dumps(action, ensure_ascii=False),
                {"action": action},
                {seat: {"reward": after.reward}} if after.reward else {},
                after.error,
            )
            for sight, (action, after) in zip(sights, steps, strict=False)
        ]
        objective = self.objective(rollout) if self.judges_success else rollout.total
        episode = Episode(
            outside.name,
            outside.rules_version,
            outside.options.model_dump(mode="json"),
            self.task,
            rollout.seed,
            {seat: Player("the audit")},
            tuple(turns),
            {seat: sights[-1]},
            outcome and replace(outcome, objectives={seat: objective}, details={}),
        )
        return {file_name(self.task, *[seat] * self.shows_seat, label): episode_bytes(episode)}


def _as_given(rollout: Rollout) -> Json:
    """An observation as a user's function gets it: a copy, with `reward` and `done`."""
    last, view = rollout.last, rollout.last.seen.view
    fields = view if isinstance(view, dict) else {"observation": view}
    given = {"info": last.seen.info, "metadata": last.seen.info, **fields}
    is_cut = bool(last.outcome and last.outcome.truncated)
    signals = {"reward": last.reward, "done": rollout.is_done and not is_cut, "truncated": is_cut}
    return deepcopy(given) | signals


def _sights(rollout: Rollout) -> Iterator[Sight]:
    for count, frame in enumerate(rollout.frames):
        view, hidden = frame.seen.view, {"info": frame.seen.info, "state": frame.state}
        notes = [f"({k}: {json.dumps(v, ensure_ascii=False)})" for k, v in hidden.items() if v]
        notes += ["(done)"] * (frame.outcome is not None and count < len(rollout))
        notes += [f"(error: {frame.error})"] * bool(frame.error and not count)
        fields = view if isinstance(view, dict) else {"observation": view}
        yield Sight(fields, "\n".join([frame.in_words(), *notes]))
