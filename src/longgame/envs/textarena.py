"""`textarena:ID`: TextArena's games, for one player or several."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from longgame.core import Env, Observation, Outcome, UsageError
from longgame.core.errors import require_known
from longgame.core.extras import needing_extra
from longgame.envs.observations import as_data, small_seed
from longgame.envs.settings import Settings

with needing_extra("textarena"):
    import textarena

MOST_PLAYERS = 15
_LIST_OF_MOVES = re.compile(r"(?:available|valid|legal) (?:moves|actions): *(.*\[.*)", re.I)
_MOVE = re.compile(r"\[[^][]+\]")


def open_env(name: str, settings: Settings) -> Env:
    game = name.partition(":")[2]
    require_known("TextArena game", game, textarena.envs.registration.ENV_REGISTRY)
    return TextArenaEnv(partial(textarena.make, game, **settings.options), settings)


class TextArenaEnv(Env):
    def __init__(self, make: Callable[[], Any], settings: Settings) -> None:
        self._make, self._arguments = make, dict(settings.reset)
        count = self._arguments["num_players"] = self._fewest_players()
        self.seats = tuple(f"player_{number}" for number in range(count))

    def _fewest_players(self) -> int:
        """A game says how many it takes only by refusing any other number."""
        given = self._arguments.get("num_players")
        for count in [given] if given else range(1, MOST_PLAYERS + 1):
            with suppress(AssertionError, ValueError):
                self._make().reset(**self._arguments | {"num_players": count})
                return int(count)
        raise UsageError(f"The game cannot be played by {given or f'1 to {MOST_PLAYERS}'} players.")

    def reset(self, task: str, seed: int) -> Observation:
        # Its wrappers keep the last episode's messages through a reset.
        self._env = self._make()
        self._env.reset(**self._arguments, seed=small_seed(seed))
        self._error: str | None = None
        self._paid: dict[str, float] = {}
        refuse = self._env.state.set_invalid_move

        def note(reason: str | None = None, *more: Any, **named: Any) -> Any:
            self._error = reason or "The move is invalid."
            return refuse(reason, *more, **named)

        self._env.state.set_invalid_move = note
        return self._seen(is_done=False)

    def step(self, move: Any) -> Observation:
        self._error = None
        return self._seen(is_done=self._env.step(str(move))[0])

    def _seen(self, *, is_done: bool) -> Observation:
        player, said = self._env.get_observation()
        text = (said if isinstance(said, str) else "\n".join(each[1] for each in said)).strip()
        lists = _LIST_OF_MOVES.findall(text)
        moves = tuple(_MOVE.findall(lists[-1])) if lists else ()
        rewards, details = self._env.close() if is_done else ({}, {})
        # They are totals, which a step after the end reads again.
        totals = {self.seats[who]: float(total) for who, total in (rewards or {}).items()}
        components = {seat: total - self._paid.get(seat, 0) for seat, total in totals.items()}
        self._paid |= totals
        return Observation(
            text,
            text,
            moves=moves,
            error=self._error,
            components=components,
            outcome=Outcome("done", {}, details={"info": as_data(details)}) if is_done else None,
            seat=self.seats[player],
        )
