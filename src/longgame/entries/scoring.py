"""Playing a network on banks of worlds, as the competition did."""

from collections.abc import Callable, Sequence
from threading import Event

import numpy as np
from numpy.typing import NDArray

from longgame.core import Sitting
from longgame.entries.agent import NetworkAgent
from longgame.entries.networks import Network
from longgame.entries.networks.base import single_threaded_workers
from longgame.games.loot_survivor import Batch
from longgame.games.loot_survivor.game import SEAT, TASK
from longgame.games.loot_survivor.players import play_to_the_end

WORLDS_AT_ONCE = 4096


def play_worlds(
    network: Network,
    seeds: Sequence[int],
    threads: int = 1,
    progress: Callable[[int, int], None] | None = None,
    width: int = WORLDS_AT_ONCE,
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each world's XP, and whether it was truncated. They do not depend on `threads`."""
    xp, truncated = np.zeros(len(seeds)), np.zeros(len(seeds), np.bool_)
    agent, given_up = NetworkAgent(network), Event()

    def play(start: int) -> int:
        part = slice(start, start + width)
        batch = Batch(list(seeds[part]))
        # The streams that `longgame play` gives, so that it can show any one of these games.
        counters = [Sitting.of(TASK, seed, SEAT).stream.counter for seed in seeds[part]]
        play_to_the_end(batch, agent, np.array(counters, np.uint64), given_up)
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
