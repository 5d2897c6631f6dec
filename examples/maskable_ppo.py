"""Train sb3-contrib's MaskablePPO on Loot Survivor, and score it on held-out worlds.

Usage: python examples/maskable_ppo.py [STEPS] [WORLDS]
"""

import sys

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from scipy import stats
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize

from longgame.core import held_out_seeds

ENV_ID = "longgame.interop.gymnasium:longgame/loot-survivor-arrays"
ENVS, ROLLOUT_STEPS = 16, 128


def score(model: MaskablePPO, scaler: VecNormalize, worlds: int) -> str:
    env, results = gymnasium.make(ENV_ID), []
    for seed in held_out_seeds(0, worlds):
        obs, info = env.reset(seed=seed)
        done = False
        while not done:
            action, _ = model.predict(scaler.normalize_obs(obs), action_masks=info["action_mask"])
            obs, _, terminated, truncated, info = env.step(action)
            done = terminated or truncated
        results.append(info["xp"])
    low, high = stats.ttest_1samp(results, 0).confidence_interval()
    return f"{np.mean(results):.1f} XP (95% interval: {low:.1f} to {high:.1f})"


def main(steps: int = 200_000, worlds: int = 500) -> None:
    torch.set_num_threads(1)
    # The observation mixes fractions with ids up to 101, so it needs scaling.
    envs = VecNormalize(VecMonitor(DummyVecEnv([lambda: gymnasium.make(ENV_ID)] * ENVS)))
    model = MaskablePPO("MlpPolicy", envs, n_steps=ROLLOUT_STEPS, batch_size=512, seed=0)
    print("Untrained:", score(model, envs, worlds))
    model.learn(steps)
    print(f"After {model.num_timesteps:,} steps:", score(model, envs, worlds))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
