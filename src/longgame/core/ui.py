"""What a game brings to the arena, which is the server's pages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from longgame.core.episode import Json


class Component(NamedTuple):
    """A line of the reward table."""

    name: str
    worth: str
    paid_for: str


class Page(NamedTuple):
    """The game's own page, from `templates/SLUG.html`. It replaces a shared one of its slug."""

    slug: str
    title: str
    invitation: str


class Claim(NamedTuple):
    """A promise on the home page. Its figure is read from the evidence, and never typed in."""

    text: str
    evidence: Literal["audit", "ladder", "training"]
    subject: str = ""
    """The id of a check, or the agent on the ladder."""
    rival: str = "reference"
    """Whom that agent is set beside."""


@dataclass(frozen=True)
class UIManifest:
    title: str
    story: str
    folder: Path | None = None
    """It holds `templates/` and `static/`. The docstring of `serve.arena` lists the files."""
    order: int = 1000
    """Its place on the home page."""
    rewards: tuple[Component, ...] = ()
    pages: tuple[Page, ...] = ()
    claims: tuple[Claim, ...] = ()
    models: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The specs of the models that ship with the game, each with the seats that it plays."""
    racers: tuple[str, ...] = ("random", "reference")
    adviser: str | None = None
    """Who advises a person by default."""
    endings: Mapping[str, str] = field(default_factory=dict)
    """Words for those of the game's end reasons whose own names would mislead."""
    quick_recipe: str | None = None
    """One that trains an agent in minutes, for the home page to offer."""
    facts: Json = field(default_factory=dict)
    """The numbers of the rules, for the game's scripts and templates."""
    details: Callable[[Any], Json] | None = None
    """More of a player's view than its JSON holds, for a page that asks."""
