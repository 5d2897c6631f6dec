"""OpenEnv's WebSocket protocol, spoken to one address within a budget."""

import json
import logging
import socket
import time
from contextlib import ExitStack
from urllib.parse import quote, urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode
from websockets.sync.client import ClientConnection, connect

from longgame.audit.remote.budget import Budget, SpentError, within
from longgame.audit.remote.episodes import DROPPED, UNANSWERED, UNREADABLE, Reply
from longgame.audit.remote.messages import MOST_REPLY_BYTES, Reader, explain_status
from longgame.audit.remote.settings import AuditSettings
from longgame.core.episode import Json

CLOSE_SECONDS = 0.5
RETRY_SECONDS = (0.02, 0.2, 1.0)
LONGEST_PAUSE = 0.5
FULL, THROTTLED = "CAPACITY_REACHED", "RATE_LIMITED"

# The library would log each header at the debug level.
_SILENT = logging.Logger("longgame.audit.remote", logging.CRITICAL)


class UnreachableError(Exception):
    """No session could be had."""


class Connection:
    """One session. After a loss, the next request opens another."""

    def __init__(self, url: str, settings: AuditSettings, budget: Budget, reader: Reader) -> None:
        self._url, self._headers = url, settings.headers
        self._budget, self._reader = budget, reader
        self._socket: ClientConnection | None = None
        self._stack = ExitStack()

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close_timeout = min(CLOSE_SECONDS, self._budget.seconds_left)
        self._socket = None
        self._stack.close()

    def reset(self, arguments: Json, patience: float | None = None) -> Reply:
        """Start an episode. A full server is waited for, since it frees our last slot late."""
        give_up = time.monotonic() + (self._budget.patience if patience is None else patience)
        pause, losses = RETRY_SECONDS[0], 0
        while True:
            if self._socket is None:
                self._open()
            reply = self.ask("reset", arguments)
            # The server may have closed an idle socket, or a full one before it said why.
            losses += reply.error == DROPPED
            if reply.error not in (FULL, DROPPED) or losses > len(RETRY_SECONDS):
                return reply
            if reply.error == FULL and time.monotonic() >= give_up:
                raise UnreachableError("The server has no free session.")
            time.sleep(min(pause, self._budget.seconds_left))
            pause = min(2 * pause, LONGEST_PAUSE)

    def ask(self, kind: str, data: Json | None = None) -> Reply:
        request = json.dumps({"type": kind} if data is None else {"type": kind, "data": data})
        while True:
            self._budget.spend()
            reply = self._exchange(request)
            if reply.is_fatal or reply.error == FULL:
                self.close()
            if reply.error != THROTTLED:
                return reply
            time.sleep(min(LONGEST_PAUSE, self._budget.seconds_left))

    def _exchange(self, request: str) -> Reply:
        if self._socket is None:
            return _loss(DROPPED, "The connection was closed.")
        wait = self._budget.wait
        try:
            try:
                self._socket.send(request)
            except ConnectionClosed:
                # Its last words, such as that it is full, may still be waiting to be read.
                wait = min(wait, CLOSE_SECONDS)
            text = self._socket.recv(wait)
            message = self._reader.parse(text)
        except TimeoutError:
            if wait < self._budget.patience:
                self.close()
                raise SpentError from None
            return _loss(UNANSWERED, f"No reply came in {wait:.3g} seconds.")
        except ConnectionClosed as closed:
            if (
                closed.sent
                and closed.sent.code == CloseCode.MESSAGE_TOO_BIG
                and not closed.rcvd_then_sent
            ):
                return _loss(UNREADABLE, f"The reply is over {MOST_REPLY_BYTES >> 20} MB.")
            return _loss(DROPPED, "The connection was closed.")
        except ValueError:
            return _loss(UNREADABLE, "The reply is not JSON, or is nested too deeply.")
        if not isinstance(message, dict) or not isinstance(data := message.get("data"), dict):
            return _loss(UNREADABLE, "The reply is not an OpenEnv message.")
        if message.get("type") == "error":
            return Reply(data, str(data.get("code") or "EXECUTION_ERROR")[:40], len(text))
        if message.get("type") != "state" and not isinstance(data.get("observation"), dict):
            return _loss(UNREADABLE, "The reply holds no observation.")
        return Reply(data, None, len(text))

    def _open(self) -> None:
        for pause in (*RETRY_SECONDS, None):
            self._budget.spend()
            wait = self._budget.wait
            try:
                self._stack, self._socket = within(wait, self._connect)
            except InvalidStatus as error:
                cause = explain_status(error.response.status_code)
            except (OSError, ValueError, WebSocketException) as error:
                if isinstance(error, TimeoutError):
                    if wait < self._budget.patience:
                        raise SpentError from None
                    pause = None
                is_redirect = isinstance(error.__cause__, InvalidStatus)
                cause = "a redirect, which the audit does not follow" if is_redirect else str(error)
            else:
                return
            if pause is None or pause >= self._budget.seconds_left:
                raise UnreachableError(f"Cannot open /ws: {self._reader.hide(cause)[:200]}.")
            time.sleep(pause)

    def _connect(self) -> tuple[ExitStack, ClientConnection]:
        parts, wait = urlsplit(self._url), self._budget.wait
        port = parts.port or (443 if parts.scheme == "https" else 80)
        uri = f"{parts.scheme.replace('http', 'ws')}://{parts.netloc}{quote(parts.path, '/%')}/ws"
        with ExitStack() as stack:
            # Given a socket, the library uses no proxy and follows no redirect.
            plain = stack.enter_context(socket.create_connection((parts.hostname, port), wait))
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            plain.settimeout(None)
            opening = connect(
                uri,
                sock=plain,
                additional_headers=dict(self._headers),
                compression=None,
                open_timeout=wait,
                close_timeout=CLOSE_SECONDS,
                ping_interval=None,
                max_size=MOST_REPLY_BYTES,
                logger=_SILENT,
            )
            connection = stack.enter_context(opening)
            return stack.pop_all(), connection


def _loss(code: str, message: str) -> Reply:
    return Reply({"code": code, "message": message}, code)
