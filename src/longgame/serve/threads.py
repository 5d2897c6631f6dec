"""Threads for agents, which may be slow, or may never return."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

IDLE_SECONDS = 10

T = TypeVar("T")

_jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
_idle = threading.Semaphore(0)


async def in_thread(function: Callable[[], T]) -> T:
    """Call a function that does not raise.

    The standard pools will not do: slow calls use their threads up, and Python waits for a stuck
    one before it exits.
    """
    loop = asyncio.get_running_loop()
    result: asyncio.Future[T] = loop.create_future()

    def deliver(value: T) -> None:
        if not result.done():
            result.set_result(value)

    def job() -> None:
        value = function()
        # The loop may have closed meanwhile.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(deliver, value)

    if not _idle.acquire(blocking=False):
        threading.Thread(target=_work, name="longgame-agent", daemon=True).start()
    _jobs.put(job)
    return await result


def _work() -> None:
    while True:
        try:
            _jobs.get(timeout=IDLE_SECONDS)()
        except Empty:
            # If no idle place is left to give up, a job is on its way for this thread.
            if _idle.acquire(blocking=False):
                return
        else:
            _idle.release()
