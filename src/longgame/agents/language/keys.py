"""Which key a server may be sent."""

import ipaddress
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from longgame.agents.language.settings import KEY_VARIABLE, ServedSettings
from longgame.core import UsageError

_SERVICES = {
    "api.openai.com": ("OPENAI_API_KEY", "sk-proj-"),
    "api.anthropic.com": ("ANTHROPIC_API_KEY", "sk-ant-"),
    "generativelanguage.googleapis.com": ("GEMINI_API_KEY", "AIza"),
    "openrouter.ai": ("OPENROUTER_API_KEY", "sk-or-"),
    "api.deepseek.com": ("DEEPSEEK_API_KEY", None),
}
"""Each host's usual variable, and how only its keys begin."""

_owners: dict[str, str] = {}
"""The one server to which each key from the shared variable has gone."""
_askers: ContextVar[set[str] | None] = ContextVar("askers", default=None)
"""Set while servers are tried with the shared key held back."""


class _HeldBackError(UsageError):
    pass


def try_keyless(makers: Sequence[Callable[[], object]]) -> list[object]:
    """Make what needs no shared key. If two servers want it, refuse before either has seen it."""
    made, askers = [], set[str]()
    token = _askers.set(askers)
    try:
        for make in makers:
            with suppress(_HeldBackError):
                made.append(make())
    finally:
        _askers.reset(token)
    if len(askers) > 1:
        raise UsageError(
            f"{' and '.join(sorted(askers))} each want a key, and {KEY_VARIABLE} is for one. "
            "Name each server's variable in its spec, as in key_env=MY_KEY."
        )
    return made


def is_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host == "localhost"


@dataclass(frozen=True)
class Key:
    variable: str
    secret: str = field(repr=False)
    is_shared: bool
    """Nothing says which server it is for, so it is kept back until one asks for a key."""

    def released_to(self, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme != "https" and not is_this_machine(url):
            raise UsageError(
                f"The key in {self.variable} would travel to {parts.hostname} in the clear. "
                "Use https, or a tunnel that ends at 127.0.0.1."
            )
        if self.is_shared:
            if (askers := _askers.get()) is not None:
                askers.add(parts.netloc)
                raise _HeldBackError
            host = parts.hostname or ""
            marked = [
                at for at, (_, mark) in _SERVICES.items() if mark and self.secret.startswith(mark)
            ]
            is_foreign = host in _SERVICES and marked and host not in marked
            owner = marked[0] if is_foreign else _owners.setdefault(self.secret, parts.netloc)
            if owner != parts.netloc:
                raise UsageError(
                    f"The server at {url} wants a key, and the one in {self.variable} is for "
                    f"{owner}. Name this server's variable in its spec, as in key_env=MY_KEY."
                )
        return self.secret


def key_for(url: str, settings: ServedSettings) -> Key:
    usual, _ = _SERVICES.get(urlsplit(url).hostname or "", ("", None))
    variable = settings.key_env or (usual if os.environ.get(usual, "").strip() else KEY_VARIABLE)
    secret = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", secret):
        raise UsageError(f"The key in {variable} must be one word of ASCII text.")
    if not secret and variable != KEY_VARIABLE:
        raise UsageError("The environment variable that key_env names is not set.")
    return Key(variable, secret, is_shared=variable == KEY_VARIABLE and not settings.key_env)
