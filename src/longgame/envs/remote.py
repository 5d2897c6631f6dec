"""An environment at a URL: OpenEnv's WebSocket protocol, or plain `/reset` and `/step`.

Neither client uses a proxy or follows a redirect, so headers go to that address alone.
"""

import json
import logging
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlsplit

from longgame.core import Env, IllegalMoveError, Observation
from longgame.core.episode import Json
from longgame.core.errors import FAULT_LENGTH, EnvError
from longgame.core.extras import needing_extra
from longgame.envs.observations import MOST_BYTES, observed, observed_in, small_seed
from longgame.envs.schemas import fields_of, simplify, takes_tools, tool_calls
from longgame.envs.settings import Settings

with needing_extra("remote"):
    import httpx
    from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
    from websockets.sync.client import ClientConnection
    from websockets.sync.client import connect as open_socket

PAUSES = (0.05, 0.2, 0.5, 1.0, 2.0)
"""A server frees a closed session late, so one that is full is tried again."""
_BUSY = ("CAPACITY_REACHED", "RATE_LIMITED")
_SESSION_KEYS = ("session_id", "episode_id", "env_id", "game_id")
# The library would log each header at the debug level.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


def connect(url: str, settings: Settings) -> Env:
    with _Server(url, settings) as server:
        schemas = server.fetch("/schema")
        # OpenEnv's own /reset and /step make a new environment at each call, so it needs /ws.
        if schemas.keys() >= {"action", "observation", "state"} or not server.lacks_socket():
            about = server.fetch("/metadata").get("description")
            env = OpenEnvClient(url, settings)
            env.describe(schemas.get("action"), about)
            return env
        return HttpEnv(url, settings, server.fetch("/openapi.json"), schemas.get("action"))


class _Server(Env):
    def __init__(self, url: str, settings: Settings) -> None:
        self._url, self._settings, self._stack = url, settings, ExitStack()
        self._http: httpx.Client | None = None
        self._takes_seed: bool | None = None

    def __enter__(self) -> "_Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http = None
        self._stack.close()

    def reset(self, task: str, seed: int) -> Observation:
        """A server that refuses its first seed is given none."""
        arguments = self._settings.reset
        if self._takes_seed is not False:
            try:
                seen = self._reset(arguments | {"seed": small_seed(seed)})
            except EnvError as error:
                if self._takes_seed or not error.is_raised:
                    raise
            else:
                self._takes_seed = True
                return seen
        seen, self._takes_seed = self._reset(arguments), False
        return seen

    def _reset(self, arguments: Json) -> Observation:
        raise NotImplementedError

    def step(self, move: Any) -> Observation:
        raise NotImplementedError

    def fetch(self, path: str) -> Json:
        """An optional page of JSON."""
        status, page = self._request("GET", path)
        return page if status == httpx.codes.OK and isinstance(page, dict) else {}

    def lacks_socket(self) -> bool:
        try:
            with self._failing():
                self._open_socket()
        except EnvError:
            return True
        return False

    def _request(self, method: str, path: str, **sent: Any) -> tuple[int, Any]:
        settings, body = self._settings, bytearray()
        if self._http is None:
            client = httpx.Client(
                headers=settings.headers, timeout=settings.timeout, trust_env=False
            )
            self._http = self._stack.enter_context(client)
        deadline = time.monotonic() + settings.timeout
        with self._failing(), self._http.stream(method, self._url + path, **sent) as reply:
            for chunk in reply.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > 8 * MOST_BYTES:
                    raise EnvError(f"Its reply to {path} is over {8 * MOST_BYTES >> 20} MB.")
        if reply.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            raise EnvError(f"{path} answered {reply.status_code}. It may need a header with a key.")
        try:
            return reply.status_code, json.loads(body)
        except (ValueError, RecursionError):
            return reply.status_code, body.decode(errors="backslashreplace")

    def _open_socket(self) -> ClientConnection:
        parts, wait = urlsplit(self._url), self._settings.timeout
        address = parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
        plain = self._stack.enter_context(socket.create_connection(address, wait))
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        plain.settimeout(None)
        opening = open_socket(
            f"{parts.scheme.replace('http', 'ws')}://{parts.netloc}{quote(parts.path, '/%')}/ws",
            sock=plain,
            additional_headers=self._settings.headers,
            compression=None,
            open_timeout=wait,
            close_timeout=1,
            ping_interval=None,
            max_size=8 * MOST_BYTES,
            logger=_SILENT,
        )
        return self._stack.enter_context(opening)

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except (TimeoutError, httpx.TimeoutException):
            raise EnvError(f"It gave no reply in {self._settings.timeout:g} seconds.") from None
        except InvalidStatus as error:
            raise EnvError(f"/ws answered {error.response.status_code}.") from None
        except (OSError, ValueError, WebSocketException, httpx.HTTPError) as error:
            raise EnvError(f"The connection failed: {self._said(str(error))}") from None

    def _said(self, words: object) -> str:
        """A server may repeat what it was sent, and a header may be secret."""
        text = words if isinstance(words, str) else json.dumps(words, ensure_ascii=False)
        for value in filter(None, self._settings.headers.values()):
            text = text.replace(value, "(hidden)").replace(value.split()[-1], "(hidden)")
        return text[:FAULT_LENGTH].removesuffix(".") + "."


class OpenEnvClient(_Server):
    """One session. It holds its place on the server from the start."""

    def __init__(self, url: str, settings: Settings) -> None:
        super().__init__(url, settings)
        self._socket: ClientConnection | None = None

    def describe(self, schema: Json | None, about: object) -> None:
        try:
            self._begin("state", {})
            if schema and takes_tools(schema):
                with suppress(IllegalMoveError):
                    schema = tool_calls(self.step({"type": "list_tools"}).view) or schema
        except EnvError as error:
            if not error.is_raised:
                self.close()
                raise
        if schema and "properties" in schema:
            fields = {name: each for name, each in fields_of(schema).items() if name != "metadata"}
            schema = schema | {"properties": fields}
        self.action_schema = schema or {"type": "object"}
        self.instructions = about if isinstance(about, str) else ""

    def close(self) -> None:
        self._socket = None
        super().close()

    def _reset(self, arguments: Json) -> Observation:
        try:
            return self._seen(self._begin("reset", arguments))
        except IllegalMoveError as error:
            raise EnvError(f"Its reset was refused: {error}", True) from None

    def step(self, move: Any) -> Observation:
        with self._failing():
            return self._seen(self._ask("step", move))

    def _begin(self, kind: str, data: Json) -> Json:
        """No episode is open, so a socket that was closed while idle can be opened again."""
        with self._failing():
            for pause in PAUSES:
                try:
                    self._socket = self._socket or self._open_socket()
                    return self._ask(kind, data)
                except (ConnectionClosed, ConnectionRefusedError):
                    self.close()
                    time.sleep(pause)
            self._socket = self._open_socket()
            return self._ask(kind, data)

    def _ask(self, kind: str, data: Any) -> Json:
        assert self._socket is not None
        # A full server says so and closes, and its words are still there to be read.
        with suppress(ConnectionClosed):
            self._socket.send(
                json.dumps({"type": kind, "data": data} if kind != "state" else {"type": kind})
            )
        message = json.loads(self._socket.recv(self._settings.timeout))
        if not isinstance(message, dict) or not isinstance(data := message.get("data"), dict):
            raise EnvError("Its reply is not an OpenEnv message.")
        if message.get("type") != "error":
            return data
        if data.get("code") in _BUSY:
            raise ConnectionRefusedError("it has no free session")
        if data.get("code") == "VALIDATION_ERROR":
            raise IllegalMoveError(self._said(data.get("errors") or data.get("message")))
        is_raised = data.get("code") == "EXECUTION_ERROR"
        raise EnvError(f"It answered: {self._said(data.get('message'))}", is_raised)

    def _seen(self, data: Json) -> Observation:
        if not isinstance(view := data.get("observation"), dict):
            raise EnvError("Its reply holds no observation.")
        info = view.pop("metadata", None) or data.get("metadata")
        return observed(view, data.get("reward"), data.get("done"), info=info)


class HttpEnv(_Server):
    """The body of `/step` is the action. Any id that `/reset` gives is sent back with it."""

    def __init__(self, url: str, settings: Settings, openapi: Json, action: Json | None) -> None:
        super().__init__(url, settings)
        self._ids: Json = {}
        body: Any = openapi
        for key in (
            "paths",
            "/step",
            "post",
            "requestBody",
            "content",
            "application/json",
            "schema",
        ):
            body = body.get(key, {}) if isinstance(body, dict) else {}
        body = simplify({**body, "components": openapi.get("components")})
        fields = {name: each for name, each in fields_of(body).items() if name not in _SESSION_KEYS}
        required = [name for name in body.get("required", ()) if name in fields]
        if not fields or (action and "action" in fields):
            fields, required = {"action": simplify(action or {})}, ["action"]
        self.action_schema = {"type": "object", "properties": fields, "required": required}

    def _reset(self, arguments: Json) -> Observation:
        status, reply = self._request("POST", "/reset", json=arguments, params=_flat(arguments))
        if status == httpx.codes.METHOD_NOT_ALLOWED:
            status, reply = self._request("GET", "/reset", params=_flat(arguments))
        self._require_success("/reset", status, reply)
        fields = reply if isinstance(reply, dict) else {}
        self._ids = {name: fields.pop(name) for name in _SESSION_KEYS if name in fields}
        return replace(observed_in(reply, is_step=False), error=None)

    def step(self, move: Any) -> Observation:
        status, reply = self._request(
            "POST", "/step", json=move | self._ids, params=_flat(self._ids)
        )
        if status in (httpx.codes.BAD_REQUEST, httpx.codes.UNPROCESSABLE_ENTITY):
            raise IllegalMoveError(self._said(reply))
        self._require_success("/step", status, reply)
        if isinstance(reply, dict):
            reply = {name: value for name, value in reply.items() if name not in self._ids}
        return observed_in(reply, is_step=True)

    def _require_success(self, path: str, status: int, reply: object) -> None:
        if not httpx.codes.is_success(status):
            is_raised = status in (400, 422, 500)
            raise EnvError(f"{path} answered {status}: {self._said(reply)}", is_raised)


def _flat(arguments: Json) -> Json:
    """FastAPI reads plain arguments from the query and a model from the body, so both are sent."""
    return {
        name: value for name, value in arguments.items() if isinstance(value, str | int | float)
    }
