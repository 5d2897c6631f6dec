"""Dropping clients that have stopped reading."""

import time
from asyncio import WriteTransport
from collections.abc import Iterable


class Stalls:
    """It watches connections, so it covers sockets, streams and plain replies alike.

    A timeout around a write would not do: closing a connection waits for its unsent bytes.
    """

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._backlogs: dict[WriteTransport, tuple[int, float]] = {}
        """Each one's unsent bytes, and when they were last seen to shrink."""

    def sweep(self, transports: Iterable[WriteTransport]) -> None:
        now, earlier = time.monotonic(), self._backlogs
        self._backlogs = {}
        for transport in list(transports):
            if unsent := transport.get_write_buffer_size():
                before, since = earlier.get(transport, (0, now))
                if unsent < before:
                    since = now
                if now - since < self._patience:
                    self._backlogs[transport] = unsent, since
                else:
                    transport.abort()
