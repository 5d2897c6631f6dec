"""Serving an author's app, or an OpenEnv environment of MCP tools, on loopback."""

import inspect
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

SESSIONS = 8


def served_by(app: Any) -> tuple[Callable[[], Any], Any] | None:
    """The maker of environments, and their action class, in an app that OpenEnv made.

    Played without the server between, they go several times as fast.
    """
    for route in app.routes:
        if getattr(route, "path", None) == "/ws" and inspect.isfunction(route.endpoint):
            server = inspect.getclosurevars(route.endpoint).nonlocals.get("self")
            with suppress(AttributeError):
                return server._env_factory, server.action_cls  # type: ignore[union-attr]
            break
    return None


def root_of(app: Any) -> str | None:
    """The path under which an app has its environment, which may be `/api` or the like."""
    paths = [getattr(route, "path", "") for route in app.routes]
    if "/ws" in paths:
        return ""
    with suppress(Exception):
        # An included router's routes are listed only here.
        paths += app.openapi()["paths"]
    roots = [path.removesuffix("/reset") for path in paths if path.endswith("/reset")]
    for mount in (route for route in app.routes if hasattr(getattr(route, "app", None), "routes")):
        if (inner := root_of(mount.app)) is not None:
            roots.append(getattr(mount, "path", "") + inner)
    return min((root for root in roots if "{" not in root), key=len, default=None)


@cache
def serve_in_a_thread(app: Any) -> str:
    """The app's address. It is served until the process ends."""
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws_ping_interval=None))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


@cache
def app_for_tools(make: Callable[[], Any], is_concurrent: bool) -> Any:
    from openenv.core.env_server import create_fastapi_app
    from openenv.core.env_server.mcp_types import CallToolAction, CallToolObservation

    sessions = SESSIONS if is_concurrent else 1
    return create_fastapi_app(make, CallToolAction, CallToolObservation, sessions)
