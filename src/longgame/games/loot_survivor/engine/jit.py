"""How the engine is compiled and cached."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Nothing allocates, so reference counting is off. Nothing divides by 0, so that check is too.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_log = logging.getLogger(__name__)
_slow_to_compile: list[Any] = []


@cache
def _sources_digest(folder: Path) -> str:
    """Of the engine, its tables, and the folder of a kernel."""
    engine = Path(__file__).parent
    sources = {*engine.glob("*.py"), *engine.with_name("data").glob("*.csv"), *folder.glob("*.py")}
    digest = hashlib.sha256()
    for path in sorted(sources):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def rule(function: F) -> F:
    """Mark a function that compiled code calls. It is inlined there, and stays plain Python."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


def routine(function: F) -> F:
    """Like `rule`, but not forced inline: for long or rare rules, which would slow the compile."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    # Numba checks only the kernel's own file for changes, so it would keep stale code after an
    # edit to a rule or a table. It names cache files by `__qualname__`, so the digest goes there.
    function.__qualname__ += f"_{_sources_digest(Path(function.__code__.co_filename).parent)}"
    try:
        return cast(F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:
        # Numba found no folder that it may write to.
        return cast(F, numba.njit(nogil=True, **_OPTIONS)(function))


def announced(compiled: F) -> F:
    """Mark a kernel whose compile is long enough that the user should be told what it is."""
    _slow_to_compile.append(compiled)
    return compiled


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Numba sends this event only when its cache cannot help."""

    def on_start(self, happening: Any) -> None:
        if happening.data["dispatcher"] in _slow_to_compile:
            _slow_to_compile.clear()
            _log.warning("Compiling the Loot Survivor engine: about 20 seconds, this once.")

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
