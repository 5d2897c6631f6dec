"""Agents that read the observation arrays, and so can play a whole `Batch` at once."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from longgame.core import Agent, Decision, Request
from longgame.games.loot_survivor.actions import ALL_ACTIONS
from longgame.games.loot_survivor.arrays import read_only
from longgame.games.loot_survivor.batch import Batch
from longgame.games.loot_survivor.engine.actions import ACTIONS
from longgame.games.loot_survivor.engine.observation import OBSERVATION
from longgame.games.loot_survivor.engine.sampling import sample_legal
from longgame.games.loot_survivor.reference import Weights, choose_actions


class BatchAgent(Agent):
    """An agent with one way to choose, which gives the same episodes by either door."""

    @abstractmethod
    def choose(
        self, obs: NDArray[np.float32], mask: NDArray[np.bool_], counters: NDArray[np.uint64]
    ) -> NDArray[np.int64]:
        """An action for each row. `counters` are those of the agent's streams, and move on."""

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        streams = [request.sitting.stream for request in requests]
        counters = np.array([stream.counter for stream in streams], np.uint64)
        obs = np.array([np.frombuffer(request.view.obs, np.float32) for request in requests])
        mask = np.zeros((len(requests), ACTIONS), np.bool_)
        for row, request in zip(mask, requests, strict=True):
            row[list(request.view.legal)] = True
        chosen = self.choose(read_only(obs), read_only(mask), counters)
        for stream, counter in zip(streams, counters.tolist(), strict=True):
            stream.counter = counter
        return [Decision(ALL_ACTIONS[index]) for index in chosen]


class Uniform(BatchAgent):
    """The general `random` agent, choice for choice, but compiled."""

    def choose(
        self, obs: NDArray[np.float32], mask: NDArray[np.bool_], counters: NDArray[np.uint64]
    ) -> NDArray[np.int64]:
        actions = np.zeros(len(obs), np.int64)
        sample_legal(mask, counters, actions)
        return actions


class Reference(BatchAgent):
    def __init__(self, weights: Weights | None = None) -> None:
        self.weights = weights or Weights()

    def choose(
        self, obs: NDArray[np.float32], mask: NDArray[np.bool_], counters: NDArray[np.uint64]
    ) -> NDArray[np.int64]:
        actions = np.zeros(len(obs), np.int64)
        choose_actions(obs.view(OBSERVATION)[:, 0], mask, self.weights, actions)
        return actions


def play_to_the_end(
    batch: Batch, agent: BatchAgent, counters: NDArray[np.uint64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Finish every game of a batch that does not restart. Count each one's moves, and illegal."""
    moves, illegal = np.zeros((2, len(batch)), np.int64)
    while (playing := ~(batch.terminated | batch.truncated)).any():
        batch.step(agent.choose(batch.obs, batch.mask, counters))
        moves += playing
        illegal += batch.illegal
    return moves, illegal
