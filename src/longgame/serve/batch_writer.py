"""Writing moves and finished episodes: many in one commit, and again if that fails."""

import asyncio
import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from itertools import islice

from longgame.serve.http_errors import ELSEWHERE, RefusalError
from longgame.serve.sse import Signal
from longgame.store import EpisodeStore, Finished, StoreError
from longgame.store.journals import Append, JournalStore

RETRY_SECONDS = 1
STUCK_SECONDS = 15
"""A commit that takes longer is an outage."""
CLOSING_SECONDS = 10
LARGEST_BATCH = 1024
MAX_WAITING_BYTES = 256 * 2**20
"""Of finished episodes that wait for the database. Past it, no new episode may start."""

_log = logging.getLogger(__name__)


class Journal:
    """What a match or a race has yet to write. Without an id, it holds only finished episodes."""

    def __init__(
        self,
        writer: "BatchWriter",
        journal_id: str | None,
        setup: str | None = None,
        written: int = 0,
    ) -> None:
        self._writer, self.id, self._setup, self._written = writer, journal_id, setup, written
        self._entries: list[str] = []
        self._episodes: Sequence[Finished] = ()
        self._expires_at: datetime | None = None
        self.has_ended = self.is_stored = False
        self.is_taken = False
        """Whether another server has taken it over, so that nothing more is written from here."""
        self.changed = Signal()
        if setup:
            writer.enqueue(self)

    def add(self, entry: str) -> None:
        if not (self.has_ended or self.is_taken):
            self._entries.append(entry)
            self._writer.enqueue(self)

    def end(self, episodes: Sequence[Finished], expires_at: datetime | None = None) -> None:
        self.require_held()
        self.has_ended, self._episodes, self._expires_at = True, episodes, expires_at
        self._writer.waiting_bytes += _size(episodes)
        self._writer.enqueue(self)

    async def flush(self) -> None:
        """Wait until the entries so far are committed. In an outage, play goes on without that."""
        writer, wanted = self._writer, self._written + len(self._entries)
        # One failure, such as a deadlock, is no outage yet.
        failures = writer.failures + (not writer.is_failing)
        deadline = time.monotonic() + (RETRY_SECONDS if writer.is_failing else STUCK_SECONDS)
        while (self._setup or self._written < wanted) and not self.is_taken:
            if writer.failures > failures or (left := deadline - time.monotonic()) <= 0:
                return
            writer.enqueue(self)
            await self.changed.wait(left)
        self.require_held()

    async def stored(self) -> None:
        """Wait until the end is committed, however long that takes."""
        while not self.is_stored:
            self.require_held()
            await self.changed.wait(STUCK_SECONDS)

    def require_held(self) -> None:
        if self.is_taken:
            raise RefusalError(503, ELSEWHERE)

    def unwritten(self) -> Append:
        return Append(
            self.id,
            self._setup,
            self._written,
            tuple(self._entries),
            self._episodes,
            self.has_ended,
            self._expires_at,
        )

    def note_written(self, append: Append, *, is_taken: bool) -> bool:
        """Whether that was all."""
        self._setup, self._written = None, self._written + len(append.entries)
        del self._entries[: len(append.entries)]
        self.is_taken, self.is_stored = is_taken, append.ends and not is_taken
        if append.ends:
            self._writer.waiting_bytes -= _size(self._episodes)
            self._episodes = ()
        self.changed.fire()
        return not self._entries and append.ends == self.has_ended


class BatchWriter:
    """What arrives during one commit shares the next, so the disk is waited for once."""

    def __init__(self, store: EpisodeStore) -> None:
        self.store, self.journals = store, JournalStore(store)
        self.failures = self.waiting_bytes = 0
        self._thread = ThreadPoolExecutor(1, "longgame-writer")
        self._queue: dict[Journal, None] = {}
        self._enqueued = Signal()
        self._worker: asyncio.Task[None] | None = None
        self._trying_since: float | None = None
        self._fault: str | None = None

    @property
    def seconds_behind(self) -> float:
        return 0 if self._trying_since is None else time.monotonic() - self._trying_since

    @property
    def is_failing(self) -> bool:
        """True from a commit that failed or is stuck, until all that waited has been written."""
        return self._fault is not None or self.seconds_behind > STUCK_SECONDS

    @property
    def is_full(self) -> bool:
        return self.waiting_bytes > MAX_WAITING_BYTES

    @property
    def waiting_episodes(self) -> int:
        return sum(len(journal.unwritten().episodes) for journal in self._queue)

    def is_writing(self, journal_id: str) -> bool:
        return any(journal.id == journal_id for journal in self._queue)

    def enqueue(self, journal: Journal) -> None:
        self._queue[journal] = None
        self._enqueued.fire()
        if self._worker is None:
            self._worker = asyncio.create_task(self._work())

    async def close(self) -> None:
        """Write what waits, and leave the open journals to the next server."""
        with suppress(TimeoutError, StoreError):
            async with asyncio.timeout(CLOSING_SECONDS):
                if self._worker is not None:
                    await self._worker
                await asyncio.wrap_future(self._thread.submit(self.journals.release))
        if self._queue:
            _log.error(
                "The database is still down. %d finished episodes are not stored, and open matches "
                "go back to their last stored move.",
                self.waiting_episodes,
            )
        self._thread.shutdown(wait=False)

    async def _work(self) -> None:
        size = LARGEST_BATCH
        while self._queue:
            batch = list(islice(self._queue, size))
            is_all = len(batch) == len(self._queue)
            self._trying_since = self._trying_since or time.monotonic()
            if await self._commit(batch):
                size = min(2 * size, LARGEST_BATCH)
                if is_all and self._fault:
                    _log.info("The database has caught up.")
                if is_all or not self._fault:
                    self._fault = self._trying_since = None
            else:
                # Small tries cost little, and one write that can never succeed blocks no other.
                size = 1
                await self._enqueued.wait(RETRY_SECONDS)
        self._worker = None

    async def _commit(self, batch: list[Journal]) -> bool:
        appends = [journal.unwritten() for journal in batch]
        try:
            taken = await asyncio.wrap_future(self._thread.submit(self.journals.write, appends))
        except Exception as error:
            if str(error) != self._fault:
                _log.error("%s", error, exc_info=not isinstance(error, StoreError))
            self._fault, self.failures = str(error), self.failures + 1
            for journal in batch:
                self._queue[journal] = self._queue.pop(journal)
            for journal in self._queue:
                journal.changed.fire()
            return False
        for journal, append in zip(batch, appends, strict=True):
            del self._queue[journal]
            if not journal.note_written(append, is_taken=journal.id in taken):
                self._queue[journal] = None
        return True


def _size(episodes: Sequence[Finished]) -> int:
    return sum(len(record) for _, record in episodes)
