"""An environment at a URL: OpenEnv's WebSocket protocol, or plain `/reset` and `/step`.

Neither client uses a proxy or follows a redirect, so headers go to that address alone.
"""

import json
import logging
import re
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import quote, urlsplit

from longgame.core import Env, IllegalMoveError, Observation
from longgame.core.episode import Json
from longgame.core.errors import FAULT_LENGTH, EnvError
from longgame.core.extras import needing_extra
from longgame.envs.observations import MOST_BYTES, observed, observed_in, small_seed
from longgame.envs.schemas import (
    alternatives,
    fields_of,
    is_open,
    simplify,
    takes_tools,
    tool_calls,
    without_metadata,
)
from longgame.envs.settings import Settings
from longgame.envs.task_arguments import arguments_in

with needing_extra("remote"):
    import httpx
    from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
    from websockets.sync.client import ClientConnection
    from websockets.sync.client import connect as open_socket

PAUSES = (0.05, 0.2, 0.5, 1.0, 2.0)
"""A server frees a closed session late, so one that is full is tried again."""
SHORTEST_SECRET = 4
_BUSY = ("CAPACITY_REACHED", "RATE_LIMITED")
_NO_ROUTE = (None, "Not Found")
_SESSION_HEADER = "X-Session-Id"
_SESSION_KEYS = ("session_id", "episode_id", "env_id", "game_id")
# The library would log each header at the debug level.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


class _NotOpenEnvError(EnvError):
    """`/ws` is missing, or speaks a protocol of its own."""


def connect(base: str, settings: Settings, prefix: str = "") -> Env:
    """With a `prefix`, the environment lies under it, and may be described at the `base`."""
    url = base + prefix
    with _Server(url, settings) as server:
        action = server.fetch("/schema").get("action")
        try:
            # OpenEnv's own /reset and /step make a new environment at each call, so /ws is first.
            env = OpenEnvClient(url, settings)
            env.describe(action, server.fetch("/metadata").get("description"))
        except _NotOpenEnvError:
            openapi = server.fetch("/openapi.json")
            if prefix and not openapi:
                openapi = _described_at(base, prefix, settings)
            return HttpEnv(url, settings, openapi, action)
        return env


def _described_at(base: str, prefix: str, settings: Settings) -> Json:
    with _Server(base, settings) as server:
        page = server.fetch("/openapi.json")
    paths = {at: each for at, each in _at(page, "paths").items() if at.startswith(prefix)}
    return page | {"paths": {at.removeprefix(prefix): each for at, each in paths.items()}}


class _Server(Env):
    def __init__(self, url: str, settings: Settings) -> None:
        self._url, self._settings, self._stack = url, settings, ExitStack()
        self._http: httpx.Client | None = None
        self._session_header: str | None = None
        """In the last reply."""
        self._takes_seed: bool | None = None
        parts = (part for each in settings.headers.values() for part in (each, *each.split()[-1:]))
        self._secrets = [part for part in parts if len(part) >= SHORTEST_SECRET]

    def __enter__(self) -> "_Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http = None
        self._stack.close()

    def reset(self, task: str, seed: int) -> Observation:
        """A server that refuses its first seed is given none."""
        arguments = self._settings.reset | arguments_in(task)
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

    def _request(self, method: str, path: str, **sent: Any) -> tuple[int, Any]:
        settings, body = self._settings, bytearray()
        if self._http is None:
            client = httpx.Client(
                headers=settings.headers, timeout=settings.timeout, trust_env=False, verify=_tls()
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
        self._session_header = reply.headers.get(_SESSION_HEADER)
        if reply.is_server_error:
            # After a crash, uvicorn drops the connection without a word.
            self._http.close()
            self._http = None
        if reply.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            raise EnvError(f"{path} answered {reply.status_code}. It may need a header with a key.")
        try:
            return reply.status_code, self._hidden(json.loads(body))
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
            status = error.response.status_code
            kind = EnvError if httpx.codes.is_server_error(status) else _NotOpenEnvError
            raise kind(f"/ws answered {status}.") from None
        except IllegalMoveError:
            raise
        except (OSError, ValueError, WebSocketException, httpx.HTTPError) as error:
            raise EnvError(f"The connection failed: {self._said(str(error))}") from None

    def _said(self, words: object) -> str:
        text: str = words if isinstance(words, str) else json.dumps(words, ensure_ascii=False)
        return f"{self._hidden(text)[:FAULT_LENGTH].removesuffix('.')}."

    def _hidden(self, node: Any) -> Any:
        """A server may repeat what it was sent, and a header may be secret."""
        if not self._secrets:
            return node
        if isinstance(node, dict):
            return {self._hidden(key): self._hidden(each) for key, each in node.items()}
        if isinstance(node, list):
            return [self._hidden(each) for each in node]
        for secret in self._secrets if isinstance(node, str) else ():
            node = node.replace(secret, "(hidden)")
        return node


class OpenEnvClient(_Server):
    """One session. It holds its place on the server from the start."""

    def __init__(self, url: str, settings: Settings) -> None:
        super().__init__(url, settings)
        self._socket: ClientConnection | None = None

    def describe(self, schema: Json | None, about: object) -> None:
        with self._trying():
            self._begin("state", {})
        if schema and takes_tools(schema):
            # Many can take no step before their first reset.
            with self._trying():
                self.reset("default", 0)
            with self._trying():
                schema = tool_calls(self.step({"type": "list_tools"}).view) or schema
        self.action_schema = without_metadata(schema or {"type": "object"})
        self.instructions = about if isinstance(about, str) else ""

    @contextmanager
    def _trying(self) -> Iterator[None]:
        """An error that the environment raises is let be. A fault of the connection is not."""
        try:
            with suppress(IllegalMoveError):
                yield
        except EnvError as error:
            if not error.is_raised:
                self.close()
                raise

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

    def read_state(self) -> Json:
        with self._failing():
            return self._ask("state", {})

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

    def _ask(self, kind: str, sent: Any) -> Json:
        assert self._socket is not None
        # A full server says so and closes, and its words are still there to be read.
        with suppress(ConnectionClosed):
            self._socket.send(
                json.dumps({"type": kind, "data": sent} if kind != "state" else {"type": kind})
            )
        message = self._hidden(json.loads(self._socket.recv(self._settings.timeout)))
        if not isinstance(message, dict) or not isinstance(data := message.get("data"), dict):
            raise _NotOpenEnvError("Its reply is not an OpenEnv message.")
        if message.get("type") != "error":
            return data
        if data.get("code") in _BUSY:
            raise ConnectionRefusedError("it has no free session")
        if data.get("code") == "VALIDATION_ERROR":
            said = self._said(data.get("errors") or data.get("message"))
            if _is_about_another(data.get("errors"), sent):
                raise EnvError(f"It answered with a validation error for its reply: {said}", True)
            raise IllegalMoveError(said)
        # Some servers have no state to give before the first reset.
        is_early = (kind, data.get("code")) == ("state", "SESSION_ERROR")
        is_raised = is_early or data.get("code") == "EXECUTION_ERROR"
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
        self._headers: dict[str, str] = {}
        self.has_sessions = False
        self._is_by_query = "requestBody" not in _at(openapi, "paths", "/step", "post")
        body = _fields_for("/step", openapi)
        forms = [each for each in alternatives(body) if fields_of(each)]
        self._id_fields = [n for n in _SESSION_KEYS if any(n in fields_of(each) for each in forms)]
        self._is_typed = bool(forms) and not self._is_by_query
        forms = [each for each in map(_without_ids, forms) if each["properties"]]
        inner = fields_of(forms[0]).get("action") if len(forms) == 1 else None
        if not forms or (action and inner is not None and is_open(inner)):
            wrapped = {"action": simplify(action or {})}
            # A server that declares no body may want its action bare, and ignore a wrapped one.
            bare = [wrapped["action"]] * (not forms and bool(fields_of(wrapped["action"])))
            forms = [{"type": "object", "properties": wrapped, "required": ["action"]}, *bare]
        self.action_schema = forms[0] if len(forms) == 1 else {"anyOf": forms}
        resets = alternatives(_fields_for("/reset", openapi))
        self.reset_fields = {name: v for each in resets for name, v in fields_of(each).items()}

    def _reset(self, arguments: Json) -> Observation:
        status, reply = self._request("POST", "/reset", json=arguments, params=_flat(arguments))
        if status == httpx.codes.METHOD_NOT_ALLOWED:
            status, reply = self._request("GET", "/reset", params=_flat(arguments))
        self._require_success("/reset", status, reply)
        fields = reply if isinstance(reply, dict) else {}
        info = fields["info"] if isinstance(fields.get("info"), dict) else {}
        self._ids = {name: info[name] for name in self._id_fields if name in info}
        self._ids |= {name: fields.pop(name) for name in _SESSION_KEYS if name in fields}
        session = self._session_header or str(self._ids.get("session_id", ""))
        is_given = _SESSION_HEADER in httpx.Headers(self._settings.headers)
        fits = re.fullmatch("[!-~]{1,200}", session) and not is_given
        self._headers = {_SESSION_HEADER: session} if fits else {}
        return replace(observed_in(reply, is_step=False), error=None)

    def step(self, move: Any) -> Observation:
        query = _flat(self._ids | (move if self._is_by_query else {}))
        ids = {k: v for k, v in self._ids.items() if k in self._id_fields or not self._is_typed}
        sent = {"json": move | ids, "params": query, "headers": self._headers}
        status, reply = self._request("POST", "/step", **sent)
        # A route that is missing says only "Not Found", and one that lacks an item says which.
        lacks_item = status == httpx.codes.NOT_FOUND and _at(reply).get("detail") not in _NO_ROUTE
        if lacks_item or status in (httpx.codes.BAD_REQUEST, httpx.codes.UNPROCESSABLE_ENTITY):
            raise IllegalMoveError(self._said(reply))
        self._require_success("/step", status, reply)
        if isinstance(reply, dict):
            reply = {name: value for name, value in reply.items() if name not in self._ids}
            if reply.keys() == {"error"} and reply["error"]:
                raise IllegalMoveError(self._said(reply["error"]))
        return observed_in(reply, is_step=True)

    def read_state(self) -> Json:
        status, state = self._request(
            "GET", "/state", params=_flat(self._ids), headers=self._headers
        )
        return state if status == httpx.codes.OK and isinstance(state, dict) else {}

    def _require_success(self, path: str, status: int, reply: object) -> None:
        if not httpx.codes.is_success(status):
            is_raised = status in (400, 422, 500)
            hint = " Name the root of a server that has /reset and /step, or /ws." * (status == 404)
            raise EnvError(f"{path} answered {status}: {self._said(reply)}{hint}", is_raised)


@cache
def _tls() -> SSLContext:
    """Loading the certificates takes as long as twenty steps."""
    return httpx.create_ssl_context(trust_env=False)


def _fields_for(path: str, openapi: Json) -> Json:
    """The schema of a route's body or, if it has none, of its query."""
    route = _at(openapi, "paths", path, "post")
    schema = _at(route, "requestBody", "content", "application/json", "schema")
    if not schema and isinstance(query := route.get("parameters"), list):
        schema = {"properties": {str(_at(each).get("name")): _at(each, "schema") for each in query}}
    return simplify({**schema, "components": openapi.get("components")})


def _is_about_another(errors: Any, sent: Any) -> bool:
    """Whether every fault is in a value that was never sent, such as a field of the observation."""
    faults = [_at(each) for each in errors] if isinstance(errors, list) else []
    places = [each["loc"] for each in faults if each.get("type") != "missing" and each.get("loc")]
    names = {*re.findall(r"\w+", str(sent))}
    return len(places) == len(faults) > 0 and all(
        not {*re.findall(r"\w+", str(at))} & names for at in places
    )


def _at(node: Any, *keys: str) -> Json:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}


def _without_ids(form: Json) -> Json:
    fields = {name: each for name, each in fields_of(form).items() if name not in _SESSION_KEYS}
    required = [name for name in form.get("required", ()) if name in fields]
    return {"type": "object", "properties": fields, "required": required}


def _flat(arguments: Json) -> Json:
    """FastAPI reads plain arguments from the query and a model from the body, so both are sent."""
    return {
        name: value for name, value in arguments.items() if isinstance(value, str | int | float)
    }
