"""Play that the server drives and spectators follow: what a match and a race have in common."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence

from longgame.core import Turn
from longgame.core.episode import Json
from longgame.serve.feeds import EventStream, Feed, Signal
from longgame.serve.refusals import FULL, STOPPED, LostError, RefusalError
from longgame.serve.tables import Lobby, Table, as_lost
from longgame.store import Summary

ENDED_SHOWS_KEPT = 1024
ENDED_BYTES_KEPT = 64 * 2**20
"""Of events. An ended show is kept for late readers until its time is up or these are passed."""

_log = logging.getLogger(__name__)


class Show(ABC):
    kind: str

    def __init__(
        self, show_id: str, lobby: Lobby, tables: Sequence[Table], shown: str | None
    ) -> None:
        self.id, self.lobby, self.tables = show_id, lobby, tables
        self.shown = shown
        """The seat whose side spectators see, if any."""
        self.feed, self.changed = Feed(), Signal()
        self.gallery = self.feed
        """The feed that shows that seat. A private match keeps it apart from the public one."""
        self.lost: LostError | None = None
        self.is_saving = False
        self.stored: list[Summary] = []

    @abstractmethod
    def describe(self) -> Json:
        """What anyone may know."""

    @abstractmethod
    async def play(self) -> None:
        """Return once every table's match has ended."""

    @property
    def status(self) -> str:
        return "lost" if self.lost else "finished" if self.stored else "playing"

    @property
    def feeds(self) -> set[Feed]:
        return {self.feed, self.gallery}

    def tell(self, kind: str, **fields: object) -> None:
        """Send an event that anyone may hear."""
        for feed in self.feeds:
            feed.add(kind, **fields)

    def close(self) -> None:
        for feed in self.feeds:
            feed.close()
        self.changed.fire()
        for table in self.tables:
            table.close()

    async def run(self) -> None:
        try:
            self.tell("start", **self.describe())
            await self.play()
            finished = [table.finished(self.kind) for table in self.tables]
            self.is_saving = True
            await self.lobby.saver.save(*finished)
            self.stored = [summary for summary, _ in finished]
            outcomes = [table.match.outcome for table in self.tables]
            self.tell("end", episodes=self.stored, outcomes=outcomes)
        except asyncio.CancelledError:
            self._lose(LostError(STOPPED))
        except Exception as error:
            self._lose(as_lost(error))
        finally:
            self.close()

    def _lose(self, error: LostError) -> None:
        _log.info("The %s %s: %s", self.kind, self.id, error)
        # Its traceback would keep the whole show alive until the next full garbage collection.
        self.lost = error.with_traceback(None)
        self.tell("lost", detail=str(error))

    def _common_facts(self) -> Json:
        match = self.tables[0].match
        return {
            "id": self.id,
            "game": match.game.name,
            "task": match.task,
            "options": match.game.options.model_dump(mode="json"),
            "shown": self.shown,
            "status": self.status,
            "episodes": self.stored,
        }

    def show_view(self, lane: int) -> None:
        if self.shown is not None:
            match = self.tables[lane].match
            sight, components = match.sight(self.shown), match.earned(self.shown)
            self.gallery.add(
                "view", lane=lane, view=sight.view, text=sight.text, components=components
            )

    def show_move(self, lane: int, turn: Turn | None) -> None:
        """Other seats' moves may be secret. They show only as far as the shown seat sees them."""
        if turn is not None and turn.seat == self.shown:
            self.gallery.add(
                "move",
                lane=lane,
                move=turn.move,
                action=turn.action,
                error=turn.error,
                trace=turn.trace,
            )


class Stage:
    """The shows that are running, and those that have lately ended."""

    def __init__(self, lobby: Lobby) -> None:
        self.lobby = lobby
        self.shows: dict[str, Show] = {}
        self.audience: set[EventStream] = set()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._ended: dict[str, asyncio.TimerHandle] = {}
        self._ended_bytes = 0

    async def start(self, show: Show) -> None:
        self.shows[show.id] = show
        self._tasks[show.id] = asyncio.create_task(self._run(show))
        # A task cancelled before its first step would never free its tables.
        await asyncio.sleep(0)

    def stream(self, feed: Feed, seen: int) -> EventStream:
        if len(self.audience) >= self.lobby.limits.spectators:
            raise RefusalError(503, FULL)
        return EventStream(feed, seen, self.audience, self.lobby.limits.idle_seconds)

    async def stop(self) -> None:
        """Give up on every episode, except those that have ended and are being stored."""
        for show_id, task in self._tasks.items():
            if not self.shows[show_id].is_saving:
                task.cancel()
        await asyncio.gather(*self._tasks.values())
        for table in self.lobby.tables:
            table.stop_waiting()

    async def _run(self, show: Show) -> None:
        try:
            await show.run()
        finally:
            del self._tasks[show.id]
            loop, linger = asyncio.get_running_loop(), self.lobby.limits.idle_seconds
            self._ended[show.id] = loop.call_later(linger, self._forget, show.id)
            self._ended_bytes += sum(feed.size for feed in show.feeds)
            while len(self._ended) > ENDED_SHOWS_KEPT or self._ended_bytes > ENDED_BYTES_KEPT:
                self._forget(next(iter(self._ended)))

    def _forget(self, show_id: str) -> None:
        self._ended.pop(show_id).cancel()
        self._ended_bytes -= sum(feed.size for feed in self.shows.pop(show_id).feeds)
