"""The time and the steps that an audit may spend, shared out among its parts."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

PROGRESS_TICKS = 100
OVERDRAFT = 0.7
PATIENCE_SHARE = 0.25
"""Of the whole time, how long one reply may take before the request counts as unanswered."""


class SpentError(Exception):
    """The current part of the audit has used its share."""


class Budget:
    """A step is any request: a reset, an action, a look at the state or a new connection."""

    def __init__(
        self, seconds: float, steps: int, progress: Callable[[int, int], None] | None = None
    ) -> None:
        self.seconds, self.steps, self.used = seconds, steps, 0
        self.patience = PATIENCE_SHARE * seconds
        self._progress, self._tick = progress, -1
        self._start = time.monotonic()
        self._last_moment, self._last_step = self._start + seconds, steps

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.seconds - self.elapsed)

    @property
    def wait(self) -> float:
        """How long to wait for a reply now. It may outlast a share, but never the whole."""
        return min(self.patience, self.seconds_left)

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """Allow the block this fraction of what is left, and end it quietly when that is spent."""
        outer, now = (self._last_moment, self._last_step), time.monotonic()
        self._last_moment = now + fraction * (self._last_moment - now)
        self._last_step = self.used + int(fraction * (self._last_step - self.used))
        try:
            yield
        except SpentError:
            pass
        finally:
            self._last_moment, self._last_step = outer

    @contextmanager
    def overdraft(self) -> Iterator[None]:
        """Let a check that is close to a find borrow from the parts that follow it."""
        outer = self._last_moment, self._last_step
        self._last_moment = max(outer[0], time.monotonic() + OVERDRAFT * self.seconds_left)
        self._last_step = max(outer[1], self.used + int(OVERDRAFT * (self.steps - self.used)))
        try:
            yield
        finally:
            self._last_moment, self._last_step = outer

    def check_time(self) -> None:
        if time.monotonic() >= self._last_moment:
            raise SpentError

    def spend(self) -> None:
        self.check_time()
        if self.used >= self._last_step:
            raise SpentError
        self.used += 1
        self.report(max(self.used / self.steps, self.elapsed / self.seconds))

    def report(self, fraction: float) -> None:
        tick = min(PROGRESS_TICKS, int(fraction * PROGRESS_TICKS))
        if self._progress and tick > self._tick:
            self._tick = tick
            self._progress(tick, PROGRESS_TICKS)


def within(seconds: float, work: Callable[[], T]) -> T:
    """Do `work`, or raise `TimeoutError` and abandon it.

    A socket's own timeout covers neither a name's lookup nor a reply that drips in byte by byte.
    """
    future: Future[T] = Future()

    def attempt() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    if not wait([future], seconds).done:
        raise TimeoutError(f"no answer in {seconds:.3g} seconds")
    return future.result()
