"""The matches and races that this server holds, and taking up those that the database does."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from longgame.serve.feeds import EventStream, Feed
from longgame.serve.rebuilding import rebuild
from longgame.serve.refusals import DATABASE_DOWN, ELSEWHERE, FULL, RESTARTING, RefusalError
from longgame.serve.sessions import SessionPool, is_id
from longgame.serve.shows import Show
from longgame.store import StoreError

ENDED_SHOWS_KEPT = 1024
ENDED_BYTES_KEPT = 64 * 2**20
"""Of events. An ended show stays in memory until its time is up or these are passed."""
CLEARING_SECONDS = 0.5
"""How often a server clears the claims on its journals."""
CLAIM_SECONDS = 3
"""How long a claim must stand before a journal that a visitor asks for is taken."""
SWEEP_SECONDS = 10
"""The same for those that nobody asks for, and the time between two looks for them."""
SWEEP_SIZE = 4096
STOPPING_SECONDS = 3

_log = logging.getLogger(__name__)


class Stage:
    """The shows that are running, and those that have lately ended."""

    def __init__(self, pool: SessionPool) -> None:
        self.pool, self._journals = pool, pool.saver.journals
        self.audience: set[EventStream] = set()
        self._shows: dict[str, Show] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._loading: dict[str, asyncio.Task[Show | None]] = {}
        self._chores: list[asyncio.Task[None]] = []
        self._unplayable: set[str] = set()
        self._ended: dict[str, asyncio.TimerHandle] = {}
        self._ended_bytes = 0
        self._is_stopping = False

    def open(self) -> None:
        self._chores = [
            asyncio.create_task(_repeat(self._clear_claims, CLEARING_SECONDS)),
            asyncio.create_task(_repeat(self._sweep, SWEEP_SECONDS)),
        ]

    async def start(self, show: Show) -> None:
        self._shows[show.id] = show
        self._tasks[show.id] = asyncio.create_task(self._run(show))
        # A task cancelled before its first step would never free its sessions.
        await asyncio.sleep(0)

    async def find(self, show_id: str) -> Show | None:
        """A show from memory, or else rebuilt from its journal."""
        if show := self._shows.get(show_id):
            return show
        if self._is_stopping:
            raise RefusalError(503, RESTARTING)
        if not is_id(show_id):
            return None
        if (loading := self._loading.get(show_id)) is None:
            loading = self._loading[show_id] = asyncio.create_task(self._load(show_id))
            loading.add_done_callback(lambda _: self._loading.pop(show_id))
        # Several visitors may wait for one load, and any of them may leave.
        await asyncio.wait([loading])
        if loading.cancelled():
            raise RefusalError(503, RESTARTING)
        return loading.result()

    def stream(self, feed: Feed, seen: int) -> EventStream:
        if len(self.audience) >= self.pool.limits.spectators:
            raise RefusalError(503, FULL)
        return EventStream(feed, seen, self.audience, self.pool.limits.idle_seconds)

    async def stop(self) -> None:
        """Leave every open show to its journal. Those that have ended get a moment to be stored."""
        self._is_stopping = True
        playing = [task for key, task in self._tasks.items() if not self._shows[key].has_ended]
        for each in (*self._chores, *self._loading.values(), *playing):
            each.cancel()
        if self._tasks:
            _, late = await asyncio.wait(self._tasks.values(), timeout=STOPPING_SECONDS)
            for task in late:
                task.cancel()
            await asyncio.gather(*late)
        for session in self.pool.sessions:
            session.stop_waiting()

    async def _load(self, show_id: str) -> Show | None:
        if self.pool.saver.is_writing(show_id):
            raise RefusalError(503, DATABASE_DOWN)
        kept = await asyncio.to_thread(self._journals.read, show_id)
        if kept and kept.is_open:
            claims = await asyncio.to_thread(self._journals.claim, [show_id])
            if any(claims.values()):
                await asyncio.sleep(CLAIM_SECONDS)
                await asyncio.to_thread(self._journals.release_unanswered, claims)
            is_taken = await asyncio.to_thread(self._journals.take, show_id)
            kept = await asyncio.to_thread(self._journals.read, show_id)
            if kept and kept.is_open and not is_taken:
                raise RefusalError(503, ELSEWHERE)
        if kept is None:
            return None
        try:
            show = await rebuild(self.pool, show_id, kept)
        except Exception:
            # A server with the right rules and agents can still play it.
            await asyncio.to_thread(self._journals.release, show_id)
            raise
        if kept.is_open:
            await self.start(show)
        else:
            self._shows[show_id] = show
            self._retire(show)
        return show

    async def _clear_claims(self) -> None:
        if self._tasks or self._loading:
            await asyncio.to_thread(self._journals.clear_claims)

    async def _sweep(self) -> None:
        """Take up what stopped servers have left, so that it ends even if nobody asks for it."""
        await asyncio.to_thread(self._journals.delete_expired)
        found = await asyncio.to_thread(self._journals.unattended)
        if ids := [each for each in found if each not in self._unplayable][:SWEEP_SIZE]:
            claims = await asyncio.to_thread(self._journals.claim, ids)
            await self._resume([each for each, claim in claims.items() if claim is None])
            if any(claims.values()):
                await asyncio.sleep(SWEEP_SECONDS)
                standing = await asyncio.to_thread(self._journals.release_unanswered, claims)
                await self._resume(standing)

    async def _resume(self, ids: list[str]) -> None:
        for show_id in ids:
            try:
                await self.find(show_id)
            except RefusalError as refusal:
                if refusal.status != 503:
                    _log.warning("Cannot take up %s. %s", show_id, refusal)
                    self._unplayable.add(show_id)

    async def _run(self, show: Show) -> None:
        try:
            await show.run()
        finally:
            del self._tasks[show.id]
            if show.interruption:
                del self._shows[show.id]
            else:
                self._retire(show)

    def _retire(self, show: Show) -> None:
        loop, linger = asyncio.get_running_loop(), self.pool.limits.idle_seconds
        self._ended[show.id] = loop.call_later(linger, self._forget, show.id)
        self._ended_bytes += sum(feed.size for feed in show.feeds)
        while len(self._ended) > ENDED_SHOWS_KEPT or self._ended_bytes > ENDED_BYTES_KEPT:
            self._forget(next(iter(self._ended)))

    def _forget(self, show_id: str) -> None:
        self._ended.pop(show_id).cancel()
        self._ended_bytes -= sum(feed.size for feed in self._shows.pop(show_id).feeds)


async def _repeat(chore: Callable[[], Coroutine[Any, Any, None]], seconds: float) -> None:
    while True:
        try:
            await chore()
        except StoreError as error:
            _log.debug("%s", error)
        except Exception:
            _log.exception("The server could not look after its journals.")
        await asyncio.sleep(seconds)
