"""What a game may add for audits, reviews, the server and the arena. `Playable` has the rest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longgame.core.agent import Agent
from longgame.core.episode import Episode, Json, Tally
from longgame.core.playable import ActionT, Options, Playable, StateT, ViewT
from longgame.core.ui import UIManifest

MOST_LUCK_SCRIPTS = 3


class Transition(NamedTuple):
    """One move of an episode, by any seat."""

    before: Any
    action: Any
    """None if the move was illegal, or gave up."""
    after: Any


class Hooks(Playable[StateT, ViewT, ActionT]):
    options_type: ClassVar[type[Options]] = Options
    """Its variants: a subclass of `core.Options` with a default for each field."""
    quirks: ClassVar[tuple[str, ...]] = ()
    """Oddities of the rules that are kept on purpose, for an audit to report."""
    counted_endings: ClassVar[Mapping[str, str]] = {}
    """End reasons that a server counts, by the counter's name: `{"wins": "extracted"}`."""
    ui: ClassVar[UIManifest | None] = None
    """Its own pages in the arena. Without them, it is drawn plainly from its views."""

    def resample(self, state: StateT, seat: str, seed: int) -> StateT | None:
        """Draw afresh what `seat` cannot know, or return None if the game cannot.

        Honest search, reviews and the check for leaks need it.
        """
        return None

    def constant_policies(self, seat: str) -> tuple[str, ...]:
        """The exploits that do nothing, or always one thing. The best sets the audit's floor."""
        return ()

    def analyse(self, episode: Episode) -> Json | None:
        """Whatever helps to understand a finished episode and is too dear for its outcome.

        It is JSON data, which `replay --json` shows.
        """
        return None

    # For luck-adjusted results. Each term must have a mean of 0 for every honest agent.

    def expected(self, state: StateT, seat: str) -> float | None:
        """A last state's objective, on average over the secrets that the seat never learnt."""
        return None

    def luck(self, path: Sequence[Transition], seat: str, seed: int) -> Sequence[float]:
        """Estimates of what the dice added to the objective. `seed` is for any fresh rolls."""
        return ()

    def play_batched_with_luck(
        self, task: str, seeds: Sequence[int], agent: Agent
    ) -> list[Tally] | None:
        """Like `play_batched`, with each tally's `luck` filled in."""
        return None

    def luck_scripts(self, seat: str) -> Sequence[str]:
        """Without the hooks above, the scripts whose results on a seed show how kind it is.

        By default, they are `reference` and the next two honest baselines.
        """
        honest = [
            n for n, each in self.baselines(seat).items() if not each.oracle and n != "random"
        ]
        return sorted(honest, key=lambda name: name != "reference")[:MOST_LUCK_SCRIPTS]

    # For reviews

    def redraw(self, state: StateT, seat: str, seeds: Sequence[int]) -> Iterator[tuple[Any, int]]:
        """For each seed, `resample`'s state and a seed for the scripts that play on from it.

        A game overrides this where the other seats' moves say something about their secrets.
        """
        return ((self.resample(state, seat, seed), seed) for seed in seeds)

    def roll_out(
        self, state: StateT, moves: Sequence[ActionT | None], seeds: Sequence[int]
    ) -> NDArray[np.float64] | None:
        """A faster door for one seat: its objective by first move and seed, with secrets redrawn
        and `reference` playing on. A move of None is an illegal one."""
        return None
