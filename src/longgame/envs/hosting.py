"""Serving an author's OpenEnv environment on loopback."""

import inspect
import socket
import threading
import typing
from contextlib import suppress
from typing import Any

SESSIONS = 8


def serve_in_a_thread(app: Any) -> str:
    """The app's address. It is served until the process ends."""
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws_ping_interval=None))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def app_for(found: Any) -> Any:
    """An OpenEnv app for an environment's class or factory. An app is served as it is."""
    from openenv.core.env_server import Environment, create_fastapi_app
    from starlette.applications import Starlette

    if isinstance(found, Starlette):
        return found
    if not callable(found):
        raise TypeError("it is not an Environment class, a function that makes one, or an app")
    environment = found()
    if not isinstance(environment, Environment):
        raise TypeError(f"it makes a {type(environment).__name__}, not an OpenEnv Environment")
    kind = type(environment)
    environment.close()
    action, observation = _models_of(kind)
    sessions = SESSIONS if kind.SUPPORTS_CONCURRENT_SESSIONS else 1
    return create_fastapi_app(found, action, observation, max_concurrent_envs=sessions)


def _models_of(kind: Any) -> tuple[Any, Any]:
    from openenv.core.env_server import Action, Observation
    from openenv.core.env_server.mcp_environment import MCPEnvironment
    from openenv.core.env_server.mcp_types import CallToolAction, CallToolObservation

    if issubclass(kind, MCPEnvironment):
        return CallToolAction, CallToolObservation
    declared = [
        argument
        for parent in kind.__mro__
        for base in vars(parent).get("__orig_bases__", ())
        for argument in typing.get_args(base)
    ]
    for method in (kind.step, kind.step_async):
        with suppress(NameError, TypeError):
            declared += typing.get_type_hints(method).values()
    imported = list(vars(inspect.getmodule(kind)).values())
    actions = _subclasses(Action, declared)[:1] or _subclasses(Action, imported)
    if len(actions) != 1:
        raise TypeError(
            "its action class is unclear. Annotate it, as in `def step(self, action: MyAction)`, "
            "or name the app that create_app made"
        )
    return actions[0], next(iter(_subclasses(Observation, declared)), Observation)


def _subclasses(base: type, candidates: list[Any]) -> list[Any]:
    found = (each for each in candidates if inspect.isclass(each) and each is not base)
    return [each for each in dict.fromkeys(found) if base in getattr(each, "__mro__", ())]
