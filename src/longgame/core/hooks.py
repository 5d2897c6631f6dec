"""What a game may add for the audit, the server and the arena. `Playable` has the other hooks."""

from collections.abc import Mapping
from typing import ClassVar

from longgame.core.episode import Episode, Json
from longgame.core.playable import ActionT, Options, Playable, StateT, ViewT
from longgame.core.ui import UIManifest


class Hooks(Playable[StateT, ViewT, ActionT]):
    options_type: ClassVar[type[Options]] = Options
    quirks: ClassVar[tuple[str, ...]] = ()
    """Oddities of the rules that are kept on purpose, for an audit to report."""
    counted_endings: ClassVar[Mapping[str, str]] = {}
    """End reasons that a server counts, by the counter's name."""
    ui: ClassVar[UIManifest | None] = None
    """Its own pages in the arena. Without them, it is drawn plainly from its views."""

    def resample(self, state: StateT, seat: str, seed: int) -> StateT | None:
        """Draw afresh what `seat` cannot know, for honest search. None if the game cannot."""
        return None

    def constant_policies(self, seat: str) -> tuple[str, ...]:
        """The exploits that do nothing, or always one thing. The best sets the audit's floor."""
        return ()

    def analyse(self, episode: Episode) -> Json | None:
        """Whatever helps to understand a finished episode and is too dear for its outcome."""
        return None
