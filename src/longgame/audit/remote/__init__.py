"""The audit of any OpenEnv server, which it knows only through the wire protocol."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from longgame.audit.remote.ids import CHECK_IDS
from longgame.audit.results import Audit
from longgame.core.extras import needing_extra
from longgame.envs.settings import read_url

__all__ = ["CHECK_IDS", "audit_server"]


def audit_server(
    target: str,
    *,
    seconds: float = 60,
    steps: int | None = None,
    connections: int | None = None,
    seed: int | str = 0,
    headers: Mapping[str, str] | None = None,
    reset: Mapping[str, object] | None = None,
    examples: Sequence[object] = (),
    reference: str | Callable[..., Any] | None = None,
    success: str | Callable[..., Any] | None = None,
    model: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Audit:
    """Audit the server at a URL, or the environment class named by `py:MODULE:CLASS`.

    `reference` maps an observation to an action, and `success` says whether an episode's last
    observation shows the task done. docs/auditing-a-server.md explains the rest.
    """
    with needing_extra("audit"):
        from longgame.audit.remote import hosting, running, settings, user_hooks

    chosen = settings.read_settings(seconds, steps, connections, seed, headers, reset, examples)
    given = user_hooks.read_hooks(reference, success, model)
    if isinstance(target, str) and target.startswith("py:"):
        with hosting.hosted(target) as url:
            return replace(running.run(url, chosen, given, progress), target=target)
    return running.run(read_url(target), chosen, given, progress)
