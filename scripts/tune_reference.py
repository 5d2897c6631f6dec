"""Tune the constants of Loot Survivor's `reference` by the cross-entropy method.

It starts from `reference.Weights`, plays training seeds only, and prints the new values.
"""

import numpy as np

from longgame.core import training_seeds
from longgame.games.loot_survivor.batch import Batch
from longgame.games.loot_survivor.players import Reference, play_to_the_end
from longgame.games.loot_survivor.reference import Weights

GENERATIONS = 50
CANDIDATES = 48
ELITE = 10
WORLDS = 4096
FIRST_SPREAD = 0.4
SPREAD_KEPT = 0.8


def mean_xp(log_weights: np.typing.NDArray[np.float64], seeds: list[int]) -> float:
    batch = Batch(seeds)
    agent = Reference(Weights(*np.exp(log_weights).tolist()))
    play_to_the_end(batch, agent, np.zeros(len(batch), np.uint64))
    return float(batch.xp.mean())


def main() -> None:
    generator = np.random.default_rng(0)
    centre = np.log(Weights())
    spread = np.full_like(centre, FIRST_SPREAD)
    for generation in range(GENERATIONS):
        seeds = training_seeds(generation, WORLDS)
        candidates = generator.normal(centre, spread, (CANDIDATES, len(centre)))
        scores = [mean_xp(candidate, seeds) for candidate in candidates]
        elite = candidates[np.argsort(scores)[-ELITE:]]
        centre = elite.mean(axis=0)
        spread = SPREAD_KEPT * spread + (1 - SPREAD_KEPT) * elite.std(axis=0, ddof=1)
        print(f"generation {generation}: {mean_xp(centre, seeds):.1f} XP", flush=True)
    for name, value in zip(Weights._fields, np.exp(centre), strict=True):
        print(f"{name}: float = {float(f'{value:.3g}')}")


if __name__ == "__main__":
    main()
