"""Writing finished episodes, many in one commit."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from longgame.serve.refusals import LostError
from longgame.store import EpisodeStore, StoreError, Summary

PAUSES_BEFORE_TRIES = (0, 0.5, 2)
"""Seconds. They outlast a quick restart of the database."""

Finished = tuple[Summary, bytes]

_log = logging.getLogger(__name__)


class Saver:
    """Episodes that end during one commit share the next, so the disk is waited for once."""

    def __init__(self, store: EpisodeStore) -> None:
        self.store = store
        self.is_failing = False
        """Whether the last commit failed."""
        self._thread = ThreadPoolExecutor(1, "longgame-saver")
        self._waiting: list[tuple[Sequence[Finished], asyncio.Future[bool]]] = []
        self._worker: asyncio.Task[None] | None = None

    async def save(self, *finished: Finished) -> None:
        """Return once the episodes are committed, and not before."""
        committed: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.append((finished, committed))
        if self._worker is None:
            self._worker = asyncio.create_task(self._work())
        if not await committed:
            raise LostError("The server could not store it.")

    async def close(self) -> None:
        if self._worker is not None:
            await self._worker
        self._thread.shutdown()

    async def _work(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            self.is_failing = not await self._commit([one for some, _ in batch for one in some])
            for _, committed in batch:
                if not committed.done():
                    committed.set_result(not self.is_failing)
        self._worker = None

    async def _commit(self, finished: list[Finished]) -> bool:
        for pause in PAUSES_BEFORE_TRIES:
            await asyncio.sleep(pause)
            try:
                await asyncio.wrap_future(self._thread.submit(self.store.add, finished))
                return True
            except Exception as error:
                _log.error("%s", error, exc_info=not isinstance(error, StoreError))
        return False
