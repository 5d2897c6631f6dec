"""The process that serves an author's environment. It says its port, or why it cannot start."""

import inspect
import json
import os
import pkgutil
import socket
import sys
import threading
import typing
from contextlib import suppress
from pathlib import Path
from typing import Any

SESSIONS = 8


def main(name: str, *search_path: str) -> None:
    # Whatever the environment prints must not mix with our one line.
    announcements = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    threading.Thread(target=_end_with_the_audit, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.path[:] = [str(Path.cwd()), *search_path]
    os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    with announcements:
        try:
            app = _load(name)
            import uvicorn
        except Exception as error:
            print(json.dumps({"error": _explain(error)}), file=announcements)
            return
        listener = socket.create_server(("127.0.0.1", 0))
        print(json.dumps({"port": listener.getsockname()[1]}), file=announcements)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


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


def _load(name: str) -> Any:
    # OpenEnv does without Gradio, which takes seconds to import. The author's code may need it.
    sys.modules["gradio"] = None  # type: ignore[assignment]
    with suppress(ImportError):
        import openenv.core.env_server  # noqa: F401
    del sys.modules["gradio"]
    return app_for(pkgutil.resolve_name(name))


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


def _explain(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and (error.name or "").startswith("openenv"):
        return "This needs openenv. Install it with: pip install 'longgame[serve]'"
    return f"{type(error).__name__}: {error}"[:500].removesuffix(".") + "."


def _end_with_the_audit(pipe: int) -> None:
    """The audit holds the other end, which closes even if the audit is killed."""
    os.read(pipe, 1)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
