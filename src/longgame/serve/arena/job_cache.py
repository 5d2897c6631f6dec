"""Figures that are computed for a visitor: one job at a time, beside the event loop."""

import asyncio
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from longgame.serve.http_errors import RefusalError
from longgame.serve.threads import in_thread

MOST_WAITING = 16
RESULTS_KEPT = 64

T = TypeVar("T")


class JobCache:
    """A job's result depends on its arguments alone, so the latest are kept and shared."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, asyncio.Task[Any]] = {}
        self._lock = asyncio.Lock()

    async def result(self, work: Callable[..., T], *arguments: Hashable, key: Hashable = None) -> T:
        """A `key` stands for arguments that are too large to keep."""
        key = work, key or arguments
        job = self._jobs.pop(key, None)
        if job is None:
            ended = [each for each, task in self._jobs.items() if task.done()]
            if len(self._jobs) - len(ended) >= MOST_WAITING:
                raise RefusalError(
                    503, f"The server is busy with {MOST_WAITING} computations. Try again soon."
                )
            for old in ended[:-RESULTS_KEPT]:
                del self._jobs[old]
            job = asyncio.create_task(self._do(lambda: work(*arguments)))
        self._jobs[key] = job
        if isinstance(result := await asyncio.shield(job), Exception):
            if isinstance(result, RefusalError) and result.status == 503:
                # Another try may go better.
                self._jobs.pop(key, None)
            raise result.with_traceback(None) from None
        return cast(T, result)

    async def _do(self, work: Callable[[], T]) -> T | Exception:
        def attempt() -> T | Exception:
            try:
                return work()
            except Exception as error:
                return error

        async with self._lock:
            return await in_thread(attempt)
