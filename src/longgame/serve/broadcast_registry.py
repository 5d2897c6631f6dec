"""The matches and races that this server holds, and taking up those that the database does."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from longgame.serve.broadcasts import Broadcast
from longgame.serve.http_errors import DATABASE_DOWN, ELSEWHERE, FULL, RESTARTING, RefusalError
from longgame.serve.rebuilding import rebuild
from longgame.serve.sessions import SessionPool, is_id
from longgame.serve.sse import EventLog, EventStream
from longgame.store import StoreError

ENDED_KEPT = 1024
ENDED_BYTES_KEPT = 64 * 2**20
"""Of events. An ended broadcast stays in memory until its time is up or these are passed."""
CLEARING_SECONDS = 0.5
"""How often a server clears the claims on its journals."""
CLAIM_SECONDS = 3
"""How long a claim must stand before a journal that a visitor asks for is taken."""
SWEEP_SECONDS = 10
"""The same for those that nobody asks for, and the time between two looks for them."""
SWEEP_SIZE = 4096
STOPPING_SECONDS = 3

_log = logging.getLogger(__name__)


class BroadcastRegistry:
    """The broadcasts that are running, and those that have lately ended."""

    def __init__(self, pool: SessionPool) -> None:
        self.pool, self._journals = pool, pool.writer.journals
        self.spectators: set[EventStream] = set()
        self._held: dict[str, Broadcast] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._loading: dict[str, asyncio.Task[Broadcast | None]] = {}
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

    async def start(self, broadcast: Broadcast) -> None:
        self._held[broadcast.id] = broadcast
        self._tasks[broadcast.id] = asyncio.create_task(self._run(broadcast))
        # A task cancelled before its first step would never free its sessions.
        await asyncio.sleep(0)

    async def find(self, key: str) -> Broadcast | None:
        """A broadcast from memory, or else rebuilt from its journal."""
        if broadcast := self._held.get(key):
            return broadcast
        if self._is_stopping:
            raise RefusalError(503, RESTARTING)
        if not is_id(key):
            return None
        if (loading := self._loading.get(key)) is None:
            loading = self._loading[key] = asyncio.create_task(self._load(key))
            loading.add_done_callback(lambda _: self._loading.pop(key))
        # Several visitors may wait for one load, and any of them may leave.
        await asyncio.wait([loading])
        if loading.cancelled():
            raise RefusalError(503, RESTARTING)
        return loading.result()

    def stream(self, events: EventLog, seen: int) -> EventStream:
        if len(self.spectators) >= self.pool.limits.spectators:
            raise RefusalError(503, FULL)
        return EventStream(events, seen, self.spectators, self.pool.limits.idle_seconds)

    async def stop(self) -> None:
        """Leave each open broadcast to its journal. One that has ended gets time to be stored."""
        self._is_stopping = True
        playing = [task for key, task in self._tasks.items() if not self._held[key].has_ended]
        for each in (*self._chores, *self._loading.values(), *playing):
            each.cancel()
        if self._tasks:
            _, late = await asyncio.wait(self._tasks.values(), timeout=STOPPING_SECONDS)
            for task in late:
                task.cancel()
            await asyncio.gather(*late)
        for session in self.pool.sessions:
            session.stop_waiting()

    async def _load(self, key: str) -> Broadcast | None:
        if self.pool.writer.is_writing(key):
            raise RefusalError(503, DATABASE_DOWN)
        kept = await asyncio.to_thread(self._journals.read, key)
        if kept and kept.is_open:
            claims = await asyncio.to_thread(self._journals.claim, [key])
            if any(claims.values()):
                await asyncio.sleep(CLAIM_SECONDS)
                await asyncio.to_thread(self._journals.release_unanswered, claims)
            is_taken = await asyncio.to_thread(self._journals.take, key)
            kept = await asyncio.to_thread(self._journals.read, key)
            if kept and kept.is_open and not is_taken:
                raise RefusalError(503, ELSEWHERE)
        if kept is None:
            return None
        try:
            broadcast = await rebuild(self.pool, key, kept)
        except Exception:
            # A server with the right rules and agents can still play it.
            await asyncio.to_thread(self._journals.release, key)
            raise
        if kept.is_open:
            await self.start(broadcast)
        else:
            self._held[key] = broadcast
            self._retire(broadcast)
        return broadcast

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
        for key in ids:
            try:
                await self.find(key)
            except RefusalError as refusal:
                if refusal.status != 503:
                    _log.warning("Cannot take up %s. %s", key, refusal)
                    self._unplayable.add(key)

    async def _run(self, broadcast: Broadcast) -> None:
        try:
            await broadcast.run()
        finally:
            del self._tasks[broadcast.id]
            if broadcast.interruption:
                del self._held[broadcast.id]
            else:
                self._retire(broadcast)

    def _retire(self, broadcast: Broadcast) -> None:
        loop, linger = asyncio.get_running_loop(), self.pool.limits.idle_seconds
        self._ended[broadcast.id] = loop.call_later(linger, self._forget, broadcast.id)
        self._ended_bytes += sum(events.size for events in broadcast.event_logs)
        while len(self._ended) > ENDED_KEPT or self._ended_bytes > ENDED_BYTES_KEPT:
            self._forget(next(iter(self._ended)))

    def _forget(self, key: str) -> None:
        self._ended.pop(key).cancel()
        self._ended_bytes -= sum(events.size for events in self._held.pop(key).event_logs)


async def _repeat(chore: Callable[[], Coroutine[Any, Any, None]], seconds: float) -> None:
    while True:
        try:
            await chore()
        except StoreError as error:
            _log.debug("%s", error)
        except Exception:
            _log.exception("The server could not look after its journals.")
        await asyncio.sleep(seconds)
