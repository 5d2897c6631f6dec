"""An environment in a process of its own, where its globals, crashes and hangs stay."""

import copy
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from longgame.core import Env, IllegalMoveError, LonggameError, Observation, UsageError
from longgame.core.episode import Json
from longgame.core.errors import EnvError, place_of
from longgame.envs.observations import as_data

T = TypeVar("T")

START_SECONDS = 180
CLOSE_SECONDS = 5
_FACTS = ("seats", "instructions", "action_schema", "max_steps", "has_sessions")
_MAIN = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"


class Isolated(Env):
    @classmethod
    def factory(cls, make: Callable[[], Env], timeout: float) -> Callable[[], Env]:
        try:
            return partial(cls, cloudpickle.dumps(make), timeout)
        except Exception as error:
            raise UsageError(
                f"The environment cannot be copied to a process of its own: {error}. "
                "Pass its class, or a function that makes it."
            ) from None

    def __init__(self, pickled: bytes, timeout: float) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            command = [
                sys.executable,
                "-c",
                _MAIN,
                str(theirs.fileno()),
                str(Path.cwd()),
                *sys.path,
            ]
            # What it prints goes to standard error, and Ctrl-C comes to this process alone.
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=2,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._process, self._timeout, self._pipe = process, timeout, Connection(ours.detach())
        self._stop = weakref.finalize(self, _stop, process, self._pipe)
        self._waiting = select.poll()
        self._waiting.register(self._pipe, select.POLLIN)
        self._pickled, self._numbers = pickled, count()
        try:
            self._open()
        except BaseException:
            self._stop()
            raise

    def reset(self, task: str, seed: int) -> Observation:
        seen: Observation = self._call(self._timeout, ("reset", task, seed))
        return seen

    def step(self, move: Any) -> Observation:
        seen: Observation = self._call(self._timeout, ("step", move))
        return seen

    def give_up(self) -> Observation | None:
        seen: Observation | None = self._call(self._timeout, ("give_up",))
        return seen

    def read_state(self) -> Json:
        state: Json = self._call(self._timeout, ("read_state",))
        return state

    def beside(self) -> "Isolated":
        """Another of the same, in the same process, as a server would hold it."""
        other = copy.copy(self)
        other._open()
        return other

    def inspect(self, function: Callable[[Env], T]) -> T:
        """What a function makes of the environment, there where it is."""
        found: T = self._call(self._timeout, (function,))
        return found

    @property
    def is_alive(self) -> bool:
        return self._stop.alive and self._process.poll() is None

    def vacate(self) -> None:
        """Close the environment, and keep its process."""
        with suppress(LonggameError):
            self._call(self._timeout, ("close",))

    def close(self) -> None:
        self.vacate() if self._number else self._stop()

    def kill(self) -> None:
        self._process.kill()
        self._stop()

    def _open(self) -> None:
        self._number = next(self._numbers)
        vars(self).update(self._call(max(self._timeout, START_SECONDS), (self._pickled,)))

    def _call(self, seconds: float, request: tuple[Any, ...]) -> Any:
        try:
            self._pipe.send((self._number, *request))
            if not self._waiting.poll(1000 * seconds):
                self.kill()
                raise EnvError(f"It gave no reply in {seconds:g} seconds.")
            reply = self._pipe.recv()
        except (EOFError, OSError):
            self._stop()
            raise EnvError(f"Its process ended, with the status {self._process.poll()}.") from None
        if isinstance(reply, LonggameError):
            raise reply
        return reply


def _stop(process: "subprocess.Popen[bytes]", pipe: Connection) -> None:
    """It has a moment to close its environment. Then whatever it started goes with it."""
    pipe.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(CLOSE_SECONDS)
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def serve(descriptor: str) -> None:
    """The other end: make the environment, and answer calls until the pipe closes."""
    threading.Thread(target=_end_with_the_caller, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.set_inheritable(int(descriptor), False)
    pipe, made = Connection(int(descriptor)), dict[int, Env]()

    def answer(number: int, call: Any, *arguments: Any) -> Any:
        if isinstance(call, bytes):
            env = made[number] = pickle.loads(call)()
            mappings = {"tasks": dict(env.tasks), "reset_fields": dict(env.reset_fields)}
            return {name: getattr(env, name) for name in _FACTS} | mappings
        env = made.pop(number) if call == "close" else made[number]
        seen = call(env) if callable(call) else getattr(env, call)(*arguments)
        if callable(call) and not isinstance(seen, Observation):
            return seen
        if call in ("close", "read_state") or (seen is None and call == "give_up"):
            return as_data(seen)
        if not isinstance(seen, Observation):
            raise EnvError(f"Its {call} returned no Observation.")
        if type(env).__module__.startswith("longgame.envs."):
            return seen
        return replace(seen, view=as_data(seen.view), components=dict(seen.components))

    with suppress(EOFError, OSError):
        while True:
            request = pipe.recv()
            try:
                reply = answer(*request)
            except (EnvError, IllegalMoveError) as error:
                reply = error
            except (Exception, SystemExit) as error:
                is_ours = isinstance(error, LonggameError) and not made
                reply = (
                    error if is_ours else EnvError(f"It raised an error at {place_of(error)}", True)
                )
            pipe.send(reply)
    for env in made.values():
        with suppress(Exception):
            env.close()
    sys.stdout.flush()
    os._exit(0)


def _end_with_the_caller(pipe: int) -> None:
    """The caller holds the other end, which closes even if the caller is killed."""
    os.read(pipe, 1)
    os.killpg(0, signal.SIGKILL)
