"""One seat of an outside environment that has several, as an environment of its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from longgame.core import Env, IllegalMoveError, Observation, Stream
from longgame.envs.external import External
from longgame.envs.observations import View

RANDOM_TRIES = 200


class OneSeat(Env):
    """The other seats play at random."""

    def __init__(self, env: Env, seat: str, outside: External) -> None:
        self._env, self._seat, self._outside = env, seat, outside

    def reset(self, task: str, seed: int) -> Observation:
        self._stream = Stream(seed, "opponents")
        return self._advance(self._env.reset(task, seed))

    def step(self, move: Any) -> Observation:
        return self._advance(self._env.step(move))

    def close(self) -> None:
        self._env.close()

    def _advance(self, first: Observation) -> Observation:
        replies: Sequence[Observation] = [first]
        while (seen := replies[-1]).seat != self._seat and not seen.done:
            if len(replies) > RANDOM_TRIES:
                raise IllegalMoveError("The other seats never gave the turn back.")
            move = self._outside.random_move(View.of(seen, 0), self._stream)
            replies = [*replies, self._env.step(move.value)]
        paid = sum(each.components.get(self._seat, 0.0) for each in replies)
        return replace(seen, components={"reward": paid}, error=first.error)
