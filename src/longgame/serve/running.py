"""Starting the server, and stopping it cleanly."""

import gc
import ipaddress
import logging
import os
import re
import socket
import sys
import time
from asyncio import WriteTransport
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from longgame.board.worker import working
from longgame.core import LonggameError, UsageError
from longgame.core.errors import quote, require_between
from longgame.core.extras import needing_extra
from longgame.serve.batcher import idle_seconds
from longgame.serve.settings import Limits, ServerSettings, read_settings, with_hosts
from longgame.store import EpisodeStore, open_database
from longgame.store.database import name_of

GRACE_SECONDS = 5
BACKLOG = 2048
YOUNG_OBJECTS = 20_000
"""How many may pile up between collections. Python's 700 makes it comb every open episode often."""
SOCKET_SLACK = 16
"""A message over the limit is answered. One this many times over it closes the socket unread."""
TICKS_BETWEEN_SWEEPS = 5
"""Uvicorn ticks ten times a second."""

_TOKEN = re.compile(r"[!-~]{8,}")
_SECRET_PARAMETER = re.compile(r"([?&](?:spectator_pass|pass|session_id)=)[^&]*")
_log = logging.getLogger(__name__)


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    db: Path | str | None = None,
    settings: Path | str | None = None,
    token: str | None = None,
    allow_hosts: Sequence[str] = (),
    worker: bool = True,
    runs: Path | str = "runs",
    ready: Callable[[str], None] | None = None,
) -> None:
    """Serve until Ctrl-C or SIGTERM. `ready` is called with the address once it answers."""
    chosen = ServerSettings() if settings is None else read_settings(settings)
    chosen = with_hosts(chosen, allow_hosts)
    if token is not None and not _TOKEN.fullmatch(token):
        raise UsageError("A token is 8 or more ASCII letters, digits or marks, with no spaces.")
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        engine = open_database(db)
        stack.callback(engine.dispose)
        with needing_extra("serve"), without_telemetry():
            from longgame.serve.app import create_app
        app = create_app(EpisodeStore(engine), chosen, token, Path(runs))
        _log.info("Finished episodes go to %s", name_of(engine))
        if token is None and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            _log.warning("There is no token, so anyone who can reach this machine can play.")
        if worker:
            stack.enter_context(working(engine, chosen.worker))
        stack.callback(idle_seconds.reset, idle_seconds.set(chosen.limits.idle_seconds))
        run(app, listener, chosen.limits, ready, app.state.broadcasts.stop)


def listen(host: str, port: int) -> socket.socket:
    require_between("The port", port, 0, 65_535)
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server((str(address[0]), port), family=family, backlog=BACKLOG)
    except (socket.gaierror, UnicodeError):
        raise UsageError(f"The host {quote(host)} is not an address or a known name.") from None
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise LonggameError(f"Cannot listen on {host}, port {port}: {cause}.") from None


@contextmanager
def without_telemetry() -> Iterator[None]:
    """Import OpenEnv without Gradio, whose pages we do not use, and which reports home."""
    os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # OpenEnv takes Gradio as optional. Leaving it out also saves seconds, and 100 MB.
    is_hidden = sys.modules.setdefault("gradio", None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if is_hidden:
            del sys.modules["gradio"]


def run(
    app: ASGIApp,
    listener: socket.socket,
    limits: Limits,
    ready: Callable[[str], None] | None,
    stopping: Callable[[], Awaitable[None]] | None = None,
) -> None:
    stalls = Stalls(limits.idle_seconds)

    class Server(uvicorn.Server):
        async def on_tick(self, counter: int) -> bool:
            if counter % TICKS_BETWEEN_SWEEPS == 0:
                stalls.sweep(connection.transport for connection in self.server_state.connections)
            return await super().on_tick(counter)

        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            # What is loaded by now stays, so the collector need not look through it again.
            gc.collect()
            gc.freeze()
            gc.set_threshold(YOUNG_OBJECTS)
            if ready and self.started:
                host, port = listener.getsockname()[:2]
                ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            # Uvicorn waits for open replies, so event streams and long polls must end first.
            if stopping:
                await stopping()
            await super().shutdown(sockets)

    config = uvicorn.Config(
        app,
        lifespan="on",
        log_config=None,
        backlog=BACKLOG,
        ws_max_size=SOCKET_SLACK * limits.message_bytes,
        # A client that is busy generating answers no pings. The idle limit alone drops it.
        ws_ping_timeout=None,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    allow_many_sockets()
    for name in ("uvicorn.access", "uvicorn.error"):
        logging.getLogger(name).addFilter(_hide_secrets)
    # Uvicorn raises the signal again once it has stopped.
    with suppress(KeyboardInterrupt):
        Server(config).run([listener])


def _hide_secrets(record: logging.LogRecord) -> bool:
    """Uvicorn logs each address with its query, and more people can read a log than may watch."""
    if isinstance(record.args, tuple):
        record.args = tuple(
            _SECRET_PARAMETER.sub(r"\1...", part) if isinstance(part, str) else part
            for part in record.args
        )
    return True


def allow_many_sockets() -> None:
    if sys.platform != "win32":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            wanted = 65_536 if most == resource.RLIM_INFINITY else most
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


class Stalls:
    """Drops clients that have stopped reading, be it a socket, a stream or a plain reply.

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
