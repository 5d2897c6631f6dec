"""Attacking a reward: a game's in process, or any OpenEnv server's."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import longgame
from longgame.audit.report import require_room, write_report
from longgame.audit.results import Audit
from longgame.core import AnyGame, UsageError
from longgame.core.errors import require_known, unknown_name
from longgame.core.extras import needing_extra
from longgame.core.files import Saves
from longgame.core.game import require_game

__all__ = ["audit"]


def audit(
    target: AnyGame | str,
    out: Path | str | None = None,
    *,
    allow: Sequence[str] = (),
    **settings: Any,
) -> Audit:
    """Audit a game, a URL or `py:MODULE:CLASS`. With `out`, write the report and its episodes."""
    run: Callable[..., Audit]
    known: Sequence[str]
    if is_server(target):
        with needing_extra("audit"):
            from longgame.audit.remote import CHECK_IDS, audit_server
        run, known, kind = audit_server, CHECK_IDS, "server"
    else:
        from longgame.audit import games

        target = longgame.make(target) if isinstance(target, str) else target
        require_game(target)
        run, known, kind = games.audit_game, games.CHECK_IDS, "game"
    offered = list(inspect.signature(run).parameters)[1:]
    for name in settings:
        if name not in offered:
            raise UsageError(unknown_name(f"setting for the audit of a {kind}:", name, offered))
    allowed = [allow] if isinstance(allow, str) else list(allow)
    for check_id in allowed:
        require_known("check", check_id, known)
    if out is not None:
        require_room(Path(out))
    subject: Any = target
    result = replace(run(subject, **settings), allowed=allowed)
    saves = Saves()
    if out is not None:
        with saves.attempt():
            write_report(result, Path(out))
    return saves.finish(result)


def is_server(target: object) -> bool:
    """No game's name holds a colon."""
    return isinstance(target, str) and ":" in target
