"""An audit's steps and seconds, and each part's share of them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

HURRIED = "Nothing was found, but the clock cut the search short."
OUT_OF_BUDGET = "The budget ran out before this could be judged."
LEEWAY = 1.5
"""Steps differ in cost, so a part may take this much more than its share of the time."""


class SpentError(Exception):
    """It ends the innermost share."""


class Budget:
    def __init__(self, steps: int, deadline: float) -> None:
        self.steps, self.deadline, self.used = steps, deadline, 0.0
        self.is_hurried = False
        """Whether the clock, and not the steps, has ended any part."""
        self._limit = self._planned = float(steps)
        self._began, self._until = time.time(), deadline

    @property
    def left(self) -> float:
        return max(0, min(self._planned, self._limit) - self.used)

    @property
    def seconds_left(self) -> float:
        return self._until - time.time()

    def spend(self, steps: float = 1) -> None:
        if self.used >= self._limit:
            raise SpentError
        self.check_time()
        self.used += steps

    def stop(self) -> None:
        """Whatever still plays, in a thread that was left behind, ends at its next step."""
        self.deadline = 0

    def check_time(self) -> None:
        if time.time() > min(self._until, self.deadline):
            self.is_hurried = True
            raise SpentError

    def keep_pace(self) -> None:
        """Between parts: give up the steps that there is no time for, so that all get some."""
        now = time.time()
        affordable = self.used * (self.deadline - now) / (now - self._began)
        if now - self._began > (self.deadline - self._began) / 4 and affordable < self.left:
            self._limit = self._planned = self.used + affordable
            self.is_hurried = True

    @contextmanager
    def share(self, fraction: float, *, overdraft: float = 0) -> Iterator[None]:
        """Of what is left, so that what one part does not need goes to the rest.

        A part sizes its work by `left`. To finish a proof, it may go on to the `overdraft`.
        """
        outer = self._limit, self._planned, self._until
        self._planned = self.used + fraction * self.left
        self._limit = max(self._planned, self.used + overdraft * (self._limit - self.used))
        most = max(fraction, overdraft)
        self._until -= self.seconds_left * max(1 - LEEWAY * most, (1 - most) / 2)
        try:
            with suppress(SpentError):
                yield
        finally:
            self._limit, self._planned, self._until = outer


def until(deadline: float, work: Callable[[], None]) -> bool:
    """Whether `work` ended in time. If it did not, it is left behind in its thread."""
    errors: list[BaseException] = []

    def guarded() -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    thread.join(max(0, deadline - time.time()))
    if errors:
        raise errors[0]
    return not thread.is_alive()
