"""Loot Survivor for Gymnasium as numbers, straight from the compiled `Batch`."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from longgame.core import UsageError
from longgame.core.errors import require_between
from longgame.core.seeds import draw_seed
from longgame.games.loot_survivor import Batch
from longgame.games.loot_survivor.arrays import checked_seeds
from longgame.interop.seeding import next_seed, seeds_after

CEILING = 2**15
"""Far above any value. Most lie below 1, and the ids of items and names reach 101."""
MAX_WORLDS = 2**31

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]


def _spaces(batch: Batch) -> tuple[Box[Any], Discrete[np.int64]]:
    return Box(0, CEILING, batch.obs.shape[1:], np.float32), Discrete(batch.mask.shape[1])


class ArrayEnv(gymnasium.Env[Floats, np.int64]):
    def __init__(
        self, *, macros: bool = True, flee_gate: bool = True, render_mode: None = None
    ) -> None:
        self._batch = Batch([0], macros=macros, flee_gate=flee_gate)
        self.observation_space, self.action_space = _spaces(self._batch)
        self._seed: int | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._seed = next_seed(seed, self._seed)
        self._batch.reset([0], [self._seed])
        return self._batch.obs[0].copy(), self._info()

    def step(self, action: np.int64) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        if self._seed is None or batch.terminated[0] or batch.truncated[0]:
            raise UsageError("No episode is under way. Call reset before step.")
        batch.step(np.reshape(action, -1))
        ended = bool(batch.terminated[0]), bool(batch.truncated[0])
        return batch.obs[0].copy(), float(batch.reward[0]), *ended, self._info()

    def action_masks(self) -> Flags:
        """The legal actions, under the name that sb3-contrib looks for."""
        return np.array(self._batch.mask[0])

    def _info(self) -> dict[str, Any]:
        batch = self._batch
        mask = batch.mask[0].astype(np.int8)
        return {"action_mask": mask, "xp": int(batch.xp[0]), "illegal": bool(batch.illegal[0])}


class ArrayVectorEnv(VectorEnv[Floats, NDArray[np.int64], NDArray[Any]]):
    """The same episodes as `SyncVectorEnv` gives over `ArrayEnv`, with one call for all worlds.

    A finished world shows its last observation, and restarts on the following step.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int,
        *,
        threads: int = 1,
        copy: bool = True,
        macros: bool = True,
        flee_gate: bool = True,
    ) -> None:
        require_between("num_envs", num_envs, 1, MAX_WORLDS)
        self.num_envs, self._copy = num_envs, copy
        self._seeds = np.uint64(draw_seed()) + np.arange(num_envs, dtype=np.uint64)
        self._batch = Batch(self._seeds, threads=threads, macros=macros, flee_gate=flee_gate)
        self.single_observation_space, self.single_action_space = _spaces(self._batch)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._is_started = False

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """One seed gives the worlds `seed`, `seed + 1` and so on. A list gives each its own."""
        if options:
            raise UsageError("This environment's reset takes no options.")
        if seed is None:
            self._seeds = seeds_after(self._seeds)
        else:
            if isinstance(seed, int | np.integer):
                seed = [int(seed) + lane for lane in range(self.num_envs)]
            self._seeds = checked_seeds("seed", seed, self.num_envs)
            super().reset(seed=int(self._seeds[0]))
        self._batch.reset(np.arange(self.num_envs), self._seeds)
        self._is_started = True
        return self._observations(), self._infos()

    def step(
        self, actions: NDArray[np.int64]
    ) -> tuple[Floats, Floats, Flags, Flags, dict[str, Any]]:
        if not self._is_started:
            raise UsageError("Call reset before step.")
        batch = self._batch
        finished = np.flatnonzero(batch.terminated | batch.truncated)
        batch.step(actions)
        if len(finished):
            self._seeds[finished] = seeds_after(self._seeds[finished])
            batch.reset(finished, self._seeds[finished])
        ended = batch.terminated.copy(), batch.truncated.copy()
        return self._observations(), batch.reward.copy(), *ended, self._infos()

    def action_masks(self) -> Flags:
        return self._batch.mask.copy()

    def _observations(self) -> Floats:
        return self._batch.obs.copy() if self._copy else self._batch.obs

    def _infos(self) -> dict[str, Any]:
        batch = self._batch
        infos = {
            "action_mask": batch.mask.astype(np.int8),
            "xp": batch.xp.copy(),
            "illegal": batch.illegal.copy(),
        }
        # Gymnasium marks which worlds each entry holds for.
        return infos | {f"_{name}": np.ones(self.num_envs, np.bool_) for name in infos}
