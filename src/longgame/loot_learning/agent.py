"""A network as a player."""

import json
import math

import numpy as np
import torch
from numpy.typing import NDArray

from longgame.core import Trace
from longgame.games.loot_survivor.actions import SPELLINGS
from longgame.games.loot_survivor.engine.actions import ACTIONS
from longgame.games.loot_survivor.engine.jit import kernel
from longgame.games.loot_survivor.engine.rng import GAMMA, full
from longgame.games.loot_survivor.players import (
    NO_MEMORY,
    Actions,
    BatchAgent,
    Counters,
    Legal,
    Memory,
    Obs,
)
from longgame.loot_learning.formats.architectures import TRANSFORMER, EntryError
from longgame.loot_learning.networks import Network
from longgame.loot_learning.networks.base import masked, single_threaded

# As many worlds as keep a forward pass in the cache.
ROWS_AT_ONCE = 1024
TRANSFORMER_ROWS_AT_ONCE = 64


class NetworkAgent(BatchAgent):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network, self.memory_size = network, network.memory_size
        is_transformer = network.architecture.name == TRANSFORMER
        small = is_transformer and network.device.type == "cpu"
        self._rows = TRANSFORMER_ROWS_AT_ONCE if small else ROWS_AT_ONCE

    def choose(
        self, obs: Obs, mask: Legal, counters: Counters, memory: Memory = NO_MEMORY
    ) -> Actions:
        return sample(self.predict(obs, mask, memory)[0], counters)

    def deliberate(
        self, obs: Obs, mask: Legal, counters: Counters, memory: Memory
    ) -> tuple[Actions, list[Trace]]:
        """A network's raw output is the chance of each legal move, the likeliest first."""
        logits = self.predict(obs, mask, memory)[0]
        rows = torch.from_numpy(logits).softmax(dim=1).tolist()
        traces = []
        for probs, legal in zip(rows, mask, strict=True):
            moves = sorted(np.flatnonzero(legal).tolist(), key=probs.__getitem__, reverse=True)
            traces.append(Trace(raw=json.dumps({SPELLINGS[i]: round(probs[i], 3) for i in moves})))
        return sample(logits, counters), traces

    def predict(self, obs: Obs, mask: Legal, memory: Memory) -> tuple[Obs, Obs]:
        """The masked logits and the values. `memory` moves on."""
        logits, values = np.empty(mask.shape, np.float32), np.empty(len(mask), np.float32)
        with torch.inference_mode(), single_threaded():
            for start in range(0, len(obs), self._rows):
                rows = slice(start, start + self._rows)
                inputs = self.network.prepare(obs[rows], mask[rows])
                kept = torch.from_numpy(memory[rows]).to(inputs.mask.device)
                outputs = self.network(inputs, kept)
                logits[rows] = masked(outputs.logits, inputs.mask).cpu().numpy()
                values[rows] = outputs.value.float().cpu().numpy()
                memory[rows] = outputs.memory.cpu().numpy()
        if not np.isfinite(logits).all():
            raise EntryError("The network's outputs overflow, so no action can be sampled.")
        return logits, values


NEGLIGIBLE = -40.0
"""A logit this far below the best has a chance too small for 53 random bits to draw."""


def sample(logits: NDArray[np.float32], counters: Counters) -> Actions:
    """Draw from the softmax of masked logits, with one number from each stream."""
    actions = np.zeros(len(logits), np.int64)
    _sample(logits, logits.max(1), counters, actions, np.empty(ACTIONS))
    return actions


@kernel
def _sample(
    logits: NDArray[np.float32],
    best: NDArray[np.float32],
    counters: Counters,
    actions: Actions,
    running: NDArray[np.float64],
) -> None:
    for world in range(len(actions)):
        total = 0.0
        for action in range(ACTIONS):
            gap = logits[world, action] - best[world]
            if gap > NEGLIGIBLE:
                total += math.exp(gap)
            running[action] = total
        drawn = total * (full(counters[world], 1) >> np.uint64(11)) / 2**53
        counters[world] += GAMMA
        chosen = 0
        for action in range(ACTIONS - 1):
            chosen += running[action] <= drawn
        actions[world] = chosen
