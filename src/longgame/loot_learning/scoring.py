"""Playing a network on banks of worlds, as the competition did."""

from collections.abc import Callable, Sequence
from functools import partial
from threading import Event

import numpy as np
from numpy.typing import NDArray

from longgame.core import Sitting
from longgame.core.episode import Luck
from longgame.core.workers import run_in_workers
from longgame.evaluate.luck import adjusted
from longgame.games.loot_survivor import Batch
from longgame.games.loot_survivor.game import SEAT, TASK
from longgame.games.loot_survivor.luck import LuckyBatch
from longgame.games.loot_survivor.players import play_to_the_end
from longgame.loot_learning.agent import NetworkAgent
from longgame.loot_learning.formats.architectures import StoredModel
from longgame.loot_learning.networks import Network, load_network
from longgame.loot_learning.networks.base import single_threaded_workers

WORLDS_AT_ONCE = 4096
ROLLS = 16
"""For the luck of each move. Fewer take longer to reach a given error, and more gain nothing."""

Played = tuple[NDArray[np.float64], NDArray[np.bool_]]
"""Each world's XP, and whether it was truncated."""


def play_worlds(
    network: Network,
    seeds: Sequence[int],
    threads: int = 1,
    progress: Callable[[int, int], None] | None = None,
    width: int = WORLDS_AT_ONCE,
) -> Played:
    """The result does not depend on `threads`."""
    xp, truncated = np.zeros(len(seeds)), np.zeros(len(seeds), np.bool_)
    agent, given_up = NetworkAgent(network), Event()

    def play(start: int) -> int:
        part = slice(start, start + width)
        batch = Batch(list(seeds[part]))
        play_to_the_end(batch, agent, _streams(seeds[part]), given_up)
        xp[part], truncated[part] = batch.xp, batch.truncated
        return start + len(batch)

    with single_threaded_workers(threads) as pool:
        try:
            for done in pool.map(play, range(0, len(seeds), width)):
                if progress:
                    progress(done, len(seeds))
        finally:
            given_up.set()
    return xp, truncated


def play_adjusted(network: Network, seeds: Sequence[int]) -> tuple[Played, NDArray[np.float64]]:
    """The very games of `play_worlds`, and each one's XP less its luck."""
    agent, parts = NetworkAgent(network), []
    for start in range(0, len(seeds), WORLDS_AT_ONCE):
        some = seeds[start : start + WORLDS_AT_ONCE]
        batch = LuckyBatch(some, ROLLS)
        play_to_the_end(batch, agent, _streams(some))
        parts.append((batch.xp.astype(np.float64), batch.truncated, batch.luck))
    xp, truncated, luck = map(np.concatenate, zip(*parts, strict=True))
    return (xp, truncated), adjusted(xp, [Luck(0.0, tuple(terms)) for terms in luck.tolist()])


def play_on_a_cluster(
    model: StoredModel, seeds: Sequence[int], ray: str, progress: Callable[[int, int], None] | None
) -> Played:
    """In the same batches as `play_worlds`, and so with the same rounding."""
    starts, parts = range(0, len(seeds), WORLDS_AT_ONCE), []
    jobs = [partial(_play_model, model, seeds[start : start + WORLDS_AT_ONCE]) for start in starts]
    for played in run_in_workers(jobs, 1, ray):
        parts.append(played)
        if progress:
            progress(min(len(seeds), len(parts) * WORLDS_AT_ONCE), len(seeds))
    xp, truncated = map(np.concatenate, zip(*parts, strict=True))
    return xp, truncated


def _play_model(model: StoredModel, seeds: Sequence[int]) -> Played:
    return play_worlds(load_network(model), seeds)


def _streams(seeds: Sequence[int]) -> NDArray[np.uint64]:
    """Those that `longgame play` gives, so that it can show any one of these games."""
    return np.array([Sitting.of(TASK, seed, SEAT).stream.counter for seed in seeds], np.uint64)
