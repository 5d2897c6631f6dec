"""`py:MODULE:OBJECT`: any class with `reset` and `step`, and those of the libraries we know."""

import asyncio
import inspect
import sys
import typing
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError

from longgame.core import Env, Game, IllegalMoveError, Observation, UsageError
from longgame.core.errors import first_fault, quote
from longgame.core.specs import import_object
from longgame.envs.observations import as_data, observed_in, small_seed
from longgame.envs.settings import Settings

_LISTERS = ("legal_moves", "legal_actions", "valid_moves", "valid_actions")


class IsAGameError(UsageError):
    """The name is a game's, which needs no process of its own."""


def open_env(name: str, settings: Settings) -> Env:
    found = import_object(name, "an environment", "py:my_env:Maze")
    if isinstance(found, Game) or (isinstance(found, type) and issubclass(found, Game)):
        raise IsAGameError(f"{name} is a game.")
    return adapt(found, settings)


def adapt(found: Any, settings: Settings) -> Env:
    """`found` is an environment, an app, or a class or function that makes either."""
    env, make = found, None
    is_made = _is_a(found, "starlette.applications", "Starlette") or hasattr(found, "step")
    if isinstance(found, type) or (callable(found) and not is_made):
        make = partial(found, **settings.options)
        env = make()
    elif settings.options:
        raise UsageError("Options are for a class or a function, and this is already made.")
    if isinstance(env, Env):
        if settings.reset:
            raise UsageError("An Env takes a task, and no other arguments of reset.")
        return env
    if _is_a(env, "gymnasium", "Env"):
        from longgame.envs.gym import GymEnv

        return GymEnv(env, settings)
    if _is_a(env, "textarena", "Env"):
        from longgame.envs.textarena import TextArenaEnv

        return TextArenaEnv(make or (lambda: env), settings)
    if _is_a(env, "starlette.applications", "Starlette") or _is_a(
        env, "openenv.core.env_server", "Environment"
    ):
        from longgame.envs.hosting import app_for, serve_in_a_thread
        from longgame.envs.remote import connect

        app = app_for((make or (lambda: env)) if hasattr(env, "step") else env)
        return connect(serve_in_a_thread(app), settings)
    if not (callable(getattr(env, "reset", None)) and callable(getattr(env, "step", None))):
        raise UsageError(f"An environment has reset and step, and {quote(env)} has not.")
    return PlainEnv(env, settings)


def _is_a(found: object, module: str, name: str) -> bool:
    """Nothing can be of a library's class unless that library has been imported."""
    return module in sys.modules and isinstance(found, getattr(sys.modules[module], name))


class PlainEnv(Env):
    """The type of `step`'s argument, if it is annotated, gives the action schema."""

    def __init__(self, env: Any, settings: Settings) -> None:
        self._env, self._arguments, self._runner = env, settings.reset, asyncio.Runner()
        parameters = inspect.signature(env.reset).parameters.values()
        self._takes_seed = any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters)
        self._listed: list[Any] = []
        self._type: TypeAdapter[Any] | None = None
        with suppress(Exception):
            name = next(iter(inspect.signature(env.step).parameters))
            adapter = TypeAdapter(typing.get_type_hints(env.step)[name])
            self._type, self.action_schema = adapter, adapter.json_schema() or None
        if isinstance(schema := self._ask("action_schema"), dict):
            self.action_schema = as_data(schema)
        if isinstance(instructions := self._ask("instructions"), str):
            self.instructions = instructions

    def reset(self, task: str, seed: int) -> Observation:
        seeding = {"seed": small_seed(seed)} if self._takes_seed else {}
        return self._seen(self._env.reset(**self._arguments, **seeding), is_step=False)

    def step(self, move: Any) -> Observation:
        # JSON has no tuples or enums, so a listed move goes back as the object that it was.
        move = next((each for each in self._listed if as_data(each) == move), move)
        try:
            action = self._type.validate_python(move) if self._type else move
        except ValidationError as error:
            raise IllegalMoveError(f"Bad action. {first_fault(error)}.") from None
        return self._seen(self._env.step(action), is_step=True)

    def close(self) -> None:
        self._ask("close")

    def _seen(self, reply: Any, *, is_step: bool) -> Observation:
        seen = observed_in(reply := self._awaited(reply), is_step=is_step)
        parts = [
            part
            for part in (reply if isinstance(reply, tuple) else [reply])
            if isinstance(part, dict)
        ]
        found = (part[name] for part in parts for name in _LISTERS if part.get(name) is not None)
        self._listed = [*next(found, ())]
        name = next((name for name in _LISTERS if hasattr(self._env, name)), None)
        if name and not seen.done:
            self._listed = [*self._ask(name)]
        return replace(seen, moves=tuple(as_data(self._listed))) if self._listed else seen

    def _ask(self, name: str) -> Any:
        """An attribute, or what it returns."""
        found = getattr(self._env, name, None)
        return self._awaited(found()) if callable(found) else found

    def _awaited(self, reply: Any) -> Any:
        return self._runner.run(reply) if inspect.iscoroutine(reply) else reply
