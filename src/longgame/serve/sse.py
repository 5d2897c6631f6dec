"""What spectators are sent, as server-sent events."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from pydantic_core import to_json
from starlette.responses import StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from longgame.serve.http_errors import RefusalError

KEEP_ALIVE_SECONDS = 15
EVENTS_PER_WRITE = 16


class Signal:
    """Wakes everyone who waits for something to change."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def fire(self) -> None:
        self._event.set()
        self._event.clear()

    async def wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._event.wait()


class EventLog:
    """Every event so far. Each spectator reads at its own pace, so none can hold play up."""

    def __init__(self, flush: Callable[[], Awaitable[None]]) -> None:
        self._flush = flush
        """Waits until the events so far would outlast a crash, so that none is ever taken back."""
        self.entries: list[bytes] = []
        self.size = 0
        self.is_closed = False
        self._grown = Signal()

    def add(self, kind: str, **fields: object) -> None:
        # JSON holds no line break, so a player's text cannot pose as an event.
        event = b"id: %d\nevent: %b\ndata: %b\n\n" % (
            len(self.entries) + 1,
            kind.encode(),
            to_json(fields),
        )
        self.entries.append(event)
        self.size += len(event)
        self._grown.fire()

    def close(self) -> None:
        self.is_closed = True
        self._grown.fire()

    async def read(self, seen: int) -> AsyncIterator[bytes]:
        """The events after the first `seen`, until the log is closed."""
        while seen < len(self.entries) or not self.is_closed:
            if seen == len(self.entries):
                await self._grown.wait(KEEP_ALIVE_SECONDS)
            new = self.entries[seen : seen + EVENTS_PER_WRITE]
            seen += len(new)
            try:
                await self._flush()
            except RefusalError:
                return
            yield b"".join(new) or b": waiting\n\n"


class EventStream(StreamingResponse):
    """One spectator, who holds a place in `spectators`, and is dropped if it stops reading."""

    media_type = "text/event-stream"

    def __init__(
        self, events: EventLog, seen: int, spectators: set["EventStream"], patience: float
    ) -> None:
        super().__init__(
            events.read(seen), headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        )
        self._spectators, self._patience = spectators, patience

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(self._patience):
                await send(message)

        self._spectators.add(self)
        try:
            async with asyncio.TaskGroup() as group:
                sending = group.create_task(self.stream_response(send_in_time))
                listening = group.create_task(self.listen_for_disconnect(receive))
                sending.add_done_callback(lambda _: listening.cancel())
                listening.add_done_callback(lambda _: sending.cancel())
        except* OSError:
            pass
        finally:
            self._spectators.remove(self)
