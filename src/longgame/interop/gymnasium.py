"""Gymnasium. Importing this registers `longgame/GAME` for every installed game."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import longgame
from longgame.agents import make_agent
from longgame.core import GiveUp, UsageError
from longgame.core.extras import needing_extra
from longgame.games import game_names
from longgame.interop.seeding import next_seed
from longgame.match import Observation, SeatEnv

with needing_extra("gymnasium"):
    import gymnasium

    from longgame.interop import text


class TextEnv(gymnasium.Env[str, Any]):
    """One seat of any game. An observation is the prompt, and an action is any move."""

    metadata = {"render_modes": text.RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        *,
        task: str | None = None,
        seat: str | None = None,
        opponents: Mapping[str, str] | None = None,
        render_mode: str | None = None,
        **options: object,
    ) -> None:
        self.game = longgame.make(game, **options)
        agents = {at: make_agent(spec, self.game, at) for at, spec in (opponents or {}).items()}
        self._env = SeatEnv(self.game, seat, agents)
        self._task = text.chosen_task(self.game, task)
        self.render_mode = text.checked_render_mode(render_mode)
        self.observation_space, self.action_space = text.prompt_space(), text.move_space()
        self._seed: int | None = None
        self._seen: Observation | None = None
        self._last_word: Observation | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        self._seed = next_seed(seed, self._seed)
        self._seen = self._env.reset(text.chosen_task(self.game, self._task, options), self._seed)
        self._last_word = deepcopy(self._seen) if self._seen.done else None
        return self._seen.prompt, text.info_of(self._seen)

    def step(self, action: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        # The other seats can end an episode before this one moves, but only a step can say so.
        seen = self._last_word or self._env.step(action)
        self._seen, self._last_word = seen, None
        terminated = seen.done and not seen.truncated
        return seen.prompt, seen.reward, terminated, seen.truncated, text.info_of(seen)

    def give_up(self) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """The last step of an episode that would otherwise be left unfinished."""
        return self.step(GiveUp())

    def render(self) -> Any:
        if self._seen is None:
            raise UsageError("Call reset before render.")
        return self.game.describe(self._seen.view) if self.render_mode else None


for _name in game_names():
    gymnasium.register(f"longgame/{_name}", f"{__name__}:TextEnv", kwargs={"game": _name})

gymnasium.register(
    "longgame/loot-survivor-arrays",
    "longgame.interop.loot_arrays:ArrayEnv",
    vector_entry_point="longgame.interop.loot_arrays:ArrayVectorEnv",
)
