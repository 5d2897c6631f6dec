"""The process that serves an author's environment. It says its port, or why it cannot start."""

import json
import os
import pkgutil
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from longgame.envs.hosting import app_for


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


def _load(name: str) -> Any:
    # OpenEnv does without Gradio, which takes seconds to import. The author's code may need it.
    sys.modules["gradio"] = None  # type: ignore[assignment]
    with suppress(ImportError):
        import openenv.core.env_server  # noqa: F401
    del sys.modules["gradio"]
    return app_for(pkgutil.resolve_name(name))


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
