"""One seat of a game, as the audit's sessions meet it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from longgame.audit.games.case import Case
from longgame.audit.games.trajectory_search import follow
from longgame.audit.paired_eval import REFERENCE
from longgame.audit.rollouts import Exact, Move, Rollout
from longgame.audit.targets import Target
from longgame.core import Env, Observation, Player, Request, Sitting
from longgame.core.errors import AgentError, EnvError, IllegalMoveError, UsageError, place_of
from longgame.envs.schemas import simplify
from longgame.match import SeatEnv


class _View(dict[str, Any]):
    """A view as JSON, with the typed one that the game's scripts read."""

    typed: Any


class GameTarget(Target):
    is_game = shows_seat = True

    def __init__(self, case: Case) -> None:
        self.case, self.task, self.seat = case, case.task, case.seat
        self.schema, self.objective_name = simplify(case.game.action_schema()), case.game.objective
        self.reference = self._refer

    def open(self) -> Env:
        return _JsonEnv(SeatEnv(self.case.game, self.seat, self.case.make_opponents()))

    def read(self, move: Any) -> Any:
        with suppress(IllegalMoveError):
            return self.case.game.action_json(self.case.game.read(move))
        return None

    def objective(self, rollout: Rollout) -> float:
        outcome = rollout.last.outcome
        return outcome.objectives[self.seat] if outcome else 0.0

    def file(self, label: str, rollout: Rollout) -> dict[str, bytes]:
        with suppress(Exception):
            match = follow(self.case, rollout.seed, rollout.actions, record=True)
            return self.case.file(label, match, Player("the audit"))
        return {}

    def _refer(self, rollout: Rollout) -> Iterator[Move]:
        agent = self.case.maker(REFERENCE)()
        agent.begin(sitting := Sitting.of(self.task, rollout.seed, self.seat))
        with suppress(AgentError):
            while True:
                request = Request(sitting, rollout.last.seen.view.typed, rollout.last.error)
                yield Exact(self.read(agent.decide([request])[0].move))


class _JsonEnv(Env):
    def __init__(self, env: SeatEnv) -> None:
        self._env = env

    def reset(self, task: str, seed: int) -> Observation:
        with _crashing():
            return self._seen(self._env.reset(task, seed))

    def step(self, move: Any) -> Observation:
        with _crashing():
            return self._seen(self._env.step(move))

    def give_up(self) -> Observation:
        return self._seen(self._env.give_up())

    def _seen(self, seen: Observation) -> Observation:
        view = _View(self._env.game.view_json(seen.view))
        view.typed = seen.view
        return replace(seen, view=view)


@contextmanager
def _crashing() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise IllegalMoveError(str(error)) from None
    except Exception as error:
        raise EnvError(f"It raised an error at {place_of(error)}", True) from None
