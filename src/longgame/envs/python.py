"""`py:MODULE:OBJECT`: any class with `reset` and `step`, and those of the libraries we know."""

import asyncio
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from pydantic import ValidationError

from longgame.core import Env, Game, IllegalMoveError, Observation, UsageError
from longgame.core.episode import Json
from longgame.core.errors import first_fault, quote
from longgame.core.specs import import_object
from longgame.envs.action_types import action_type, fields_taken
from longgame.envs.hosting import app_for_tools, root_of, serve_in_a_thread, served_by
from longgame.envs.observations import as_data, observed_in, small_seed
from longgame.envs.schemas import without_metadata
from longgame.envs.settings import Settings
from longgame.envs.task_arguments import arguments_in

T = TypeVar("T")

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
    is_app, action = _is_a(env, "starlette.applications", "Starlette"), None
    if is_app and (served := served_by(env)) and not _has_tools(inner := served[0]()):
        env, action, is_app, make = inner, served[1], False, None
    if is_app or _has_tools(env):
        from longgame.envs.remote import connect

        if not is_app:
            maker = make if settings.options else make and found
            env = app_for_tools(maker or partial(_same, env), env.SUPPORTS_CONCURRENT_SESSIONS)
        return connect(serve_in_a_thread(env), settings, root_of(env) or "")
    if not (callable(getattr(env, "reset", None)) and callable(getattr(env, "step", None))):
        raise UsageError(f"An environment has reset and step, and {quote(env)} has not.")
    return PlainEnv(env, settings, action, make)


def _has_tools(env: object) -> bool:
    return _is_a(env, "openenv.core.env_server.mcp_environment", "MCPEnvironment")


def _same(value: T) -> T:
    return value


def _is_a(found: object, module: str, name: str) -> bool:
    """Nothing can be of a library's class unless that library has been imported."""
    return module in sys.modules and isinstance(found, getattr(sys.modules[module], name))


def _method(env: object, name: str) -> Any:
    """OpenEnv's server calls `step_async` if the author wrote one."""
    later = getattr(env, f"{name}_async", None)
    return later if later and not later.__module__.startswith("openenv") else getattr(env, name)


class PlainEnv(Env):
    """Any class with `reset` and `step`. OpenEnv's are such, and need no server."""

    def __init__(
        self, env: Any, settings: Settings, action: Any = None, make: "partial[Any] | None" = None
    ) -> None:
        self._arguments, self._runner = settings.reset, asyncio.Runner()
        self._action, self._make, self._made_with = action, make, dict[str, Any]()
        self._wrap(env)
        self.has_sessions = bool(getattr(env, "SUPPORTS_CONCURRENT_SESSIONS", True))
        parameters = inspect.signature(env.reset).parameters.values()
        self._takes_seed = any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters)
        self._listed: list[Any] = []
        own = fields_taken(env.reset)
        built = (
            fields_taken(type(env).__init__ if isinstance(make.func, type) else make.func)
            if make
            else {}
        )
        self._built = {n: v for n, v in built.items() if n not in own | settings.options}
        self.reset_fields = own | self._built
        with suppress(Exception):
            self.instructions = env.get_metadata().description
        if isinstance(schema := self._ask("action_schema"), dict):
            self.action_schema = as_data(schema)
        if isinstance(instructions := self._ask("instructions"), str):
            self.instructions = instructions

    def _wrap(self, env: Any) -> None:
        self.wrapped, self._reset = env, _method(env, "reset")
        self._type, schema, self._step = action_type(env, _method(env, "step"), self._action)
        self.action_schema = self.action_schema or (schema and without_metadata(schema))

    def reset(self, task: str, seed: int) -> Observation:
        """A task that only the constructor takes is played on a new object."""
        chosen = arguments_in(task)
        built = {name: chosen.pop(name) for name in self._built.keys() & chosen}
        if self._make and built != self._made_with:
            made = self._make(**built)
            self.close()
            self._wrap(made)
            self._made_with = built
        seeding = {"seed": small_seed(seed)} if self._takes_seed else {}
        return self._seen(self._reset(**self._arguments | chosen | seeding), is_step=False)

    def step(self, move: Any) -> Observation:
        return self.skip(move)()

    def skip(self, move: Any) -> Callable[[], Observation]:
        """Play a move, and put off the reading of its reply, which costs more than most steps."""
        # JSON has no tuples or enums, so a listed move goes back as the object that it was.
        odd = (each for each in self._listed if type(each) not in (str, int))
        move = next((each for each in odd if as_data(each) == move), move)
        try:
            action = self._type.validate_python(move) if self._type else move
        except ValidationError as error:
            raise IllegalMoveError(f"Bad action. {first_fault(error)}.") from None
        read = partial(self._seen, self._awaited(self._step(action)), is_step=True)
        # A move may be one of the objects that the last reply listed.
        return partial(_same, read()) if self._listed else read

    def read_state(self) -> Json:
        # A plain attribute of that name is the environment's own affair.
        name = "state" if hasattr(type(self.wrapped), "state") else "get_state"
        state = as_data(self._ask(name))
        return state if isinstance(state, dict) else {}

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
        name = next((name for name in _LISTERS if hasattr(self.wrapped, name)), None)
        if name and not seen.done:
            self._listed = [*self._ask(name)]
        return replace(seen, moves=tuple(as_data(self._listed))) if self._listed else seen

    def _ask(self, name: str) -> Any:
        """An attribute, or what it returns."""
        found = getattr(self.wrapped, name, None)
        return self._awaited(found()) if callable(found) else found

    def _awaited(self, reply: Any) -> Any:
        return self._runner.run(reply) if inspect.iscoroutine(reply) else reply
