"""Attacking a reward: a game's, or any environment's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from longgame.audit import catalogue
from longgame.audit.report import require_room, write_report
from longgame.audit.results import Audit, Check
from longgame.audit.settings import read_settings
from longgame.core import Game
from longgame.core.errors import UnreachableError, require_known
from longgame.core.files import Saves
from longgame.envs import is_external, load
from longgame.envs.settings import read_function

__all__ = ["audit"]


def audit(
    target: object, out: Path | str | None = None, *, allow: Sequence[str] = (), **settings: Any
) -> Audit:
    """Audit whatever `longgame.envs.load` takes. With `out`, write the report and its episodes."""
    from longgame.audit.running import run

    allowed = [allow] if isinstance(allow, str) else list(allow)
    for check_id in allowed:
        require_known("check", check_id, [*catalogue.CHECKS, catalogue.TRAINED])
    is_game = isinstance(target, Game) or (isinstance(target, str) and not is_external(target))
    # A `py:` name may yet turn out to be a game's.
    chosen = read_settings("game" if is_game else None, settings)
    read_function("reference", chosen.reference)
    if out is not None:
        require_room(Path(out))
    given = {name: getattr(chosen, name) for name in ("options", "reset", "headers", "success")}
    try:
        with load(target, **given, timeout=None if is_game else chosen.seconds / 4) as subject:
            chosen = read_settings("game" if isinstance(subject, Game) else "outside", settings)
            result = run(subject, chosen)
    except UnreachableError as error:
        remedy = "Start the server, or mend the environment, and audit again."
        checks = [Check(catalogue.STARTUP, "error", [str(error)], remediation=remedy)]
        result = Audit(error.name, checks, "No episode could be started.")
    result, saves = replace(result, allowed=allowed), Saves()
    if out is not None:
        with saves.attempt():
            write_report(result, Path(out))
    return saves.finish(result)
