"""PettingZoo: every seat of a game, in turn."""

from typing import Any

import longgame
from longgame.core import Decision, GiveUp, UsageError
from longgame.core.extras import needing_extra
from longgame.interop.seeding import next_seed
from longgame.match import Match
from longgame.match.env import observe

with needing_extra("pettingzoo"):
    from pettingzoo import AECEnv
    from pettingzoo.utils import OrderEnforcingWrapper

    from longgame.interop import text

__all__ = ["env"]


def env(
    game: str, *, task: str | None = None, render_mode: str | None = None, **options: object
) -> Any:
    """An AEC environment whose agents are the game's seats."""
    return OrderEnforcingWrapper(SeatsEnv(game, task, render_mode, options))


class SeatsEnv(AECEnv):  # type: ignore[misc]
    def __init__(
        self, game: str, task: str | None, render_mode: str | None, options: dict[str, object]
    ) -> None:
        super().__init__()
        self.game = longgame.make(game, **options)
        self.metadata = {
            "name": game,
            "render_modes": text.RENDER_MODES,
            "is_parallelizable": False,
        }
        self.render_mode = text.checked_render_mode(render_mode)
        self.possible_agents = list(self.game.seats)
        self.observation_spaces = {seat: text.prompt_space() for seat in self.game.seats}
        self.action_spaces = {seat: text.move_space() for seat in self.game.seats}
        self._task = text.chosen_task(self.game, task)
        self._seed: int | None = None

    def observation_space(self, agent: str) -> text.AnyText:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> text.AnyText:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._seed = next_seed(seed, self._seed)
        self._match = Match(self.game, text.chosen_task(self.game, self._task, options), self._seed)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict(self.rewards)
        self._look()

    def observe(self, agent: str) -> str:
        return self._prompts[agent]

    def step(self, action: Any) -> None:
        seat = self.agent_selection
        if self.terminations[seat] or self.truncations[seat]:
            self._was_dead_step(action)
            return
        if action is None:
            raise UsageError(f"The seat {seat} is to move, so its action cannot be None.")
        earned = self._match.play(seat, Decision(action)).rewards
        self.rewards = {each: sum(earned.get(each, {}).values(), 0.0) for each in self.agents}
        self._cumulative_rewards[seat] = 0.0
        self._accumulate_rewards()
        self._look()

    def give_up(self) -> None:
        """The last step of the seat that is to move."""
        self.step(GiveUp())

    def render(self) -> str | None:
        """The whole view of the seat that is to move."""
        view = self._match.view(self.agent_selection)
        return self.game.describe(view) if self.render_mode else None

    def close(self) -> None:
        pass

    def _look(self) -> None:
        seen = {seat: observe(self._match, seat) for seat in self.agents}
        self._prompts = {seat: text.Prompt(each.prompt) for seat, each in seen.items()}
        self.infos = {seat: text.info_of(each) for seat, each in seen.items()}
        self.truncations = {seat: each.truncated for seat, each in seen.items()}
        self.terminations = {seat: each.done and not each.truncated for seat, each in seen.items()}
        self.agent_selection: str = (self._match.to_move or self.agents)[0]
