"""Agents that read the observation arrays, and so can play a whole `Batch` at once."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from longgame.core import Agent, Decision, Request, Sitting, Trace
from longgame.games.loot_survivor.actions import ALL_ACTIONS
from longgame.games.loot_survivor.arrays import read_only
from longgame.games.loot_survivor.batch import Batch
from longgame.games.loot_survivor.engine.actions import ACTIONS
from longgame.games.loot_survivor.engine.observation import OBSERVATION
from longgame.games.loot_survivor.engine.sampling import sample_legal
from longgame.games.loot_survivor.reference import Weights, choose_actions

Obs = NDArray[np.float32]
Legal = NDArray[np.bool_]
Counters = NDArray[np.uint64]
Memory = NDArray[np.float32]
Actions = NDArray[np.int64]

NO_MEMORY: Memory = np.zeros((0, 0), np.float32)


class BatchAgent(Agent):
    """An agent with one way to choose, which gives the same episodes by either door."""

    retryable = True
    memory_size = 0
    """How many numbers it keeps for each game. They start at 0."""

    def __init__(self) -> None:
        self._memories: WeakKeyDictionary[Sitting, Memory] = WeakKeyDictionary()

    @abstractmethod
    def choose(
        self, obs: Obs, mask: Legal, counters: Counters, memory: Memory = NO_MEMORY
    ) -> Actions:
        """An action for each row. The `counters` of its streams and its `memory` move on."""

    def deliberate(
        self, obs: Obs, mask: Legal, counters: Counters, memory: Memory
    ) -> tuple[Actions, Sequence[Trace | None]]:
        """The same, with how each was reached. Only play through the `Game` asks for that."""
        return self.choose(obs, mask, counters, memory), [None] * len(obs)

    @contextmanager
    def recalling(self, requests: Sequence[Request]) -> Iterator[tuple[Counters, Memory]]:
        """The counters and memories of some sittings as arrays, whose changes are kept."""
        sittings = [request.sitting for request in requests]
        counters = np.array([sitting.stream.counter for sitting in sittings], np.uint64)
        blank = np.zeros(self.memory_size, np.float32)
        memory = np.array([self._memories.get(sitting, blank) for sitting in sittings])
        yield counters, memory
        for sitting, counter, kept in zip(sittings, counters.tolist(), memory, strict=True):
            sitting.stream.counter, self._memories[sitting] = counter, kept

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        obs = np.array([np.frombuffer(request.view.obs, np.float32) for request in requests])
        mask = np.zeros((len(requests), ACTIONS), np.bool_)
        for row, request in zip(mask, requests, strict=True):
            row[list(request.view.legal)] = True
        with self.recalling(requests) as (counters, memory):
            chosen, traces = self.deliberate(read_only(obs), read_only(mask), counters, memory)
        return [Decision(ALL_ACTIONS[i], trace) for i, trace in zip(chosen, traces, strict=True)]


class Uniform(BatchAgent):
    """The general `random` agent, choice for choice, but compiled."""

    def choose(
        self, obs: Obs, mask: Legal, counters: Counters, memory: Memory = NO_MEMORY
    ) -> Actions:
        actions = np.zeros(len(obs), np.int64)
        sample_legal(mask, counters, actions)
        return actions


class Reference(BatchAgent):
    def __init__(self, weights: Weights | None = None) -> None:
        super().__init__()
        self.weights = weights or Weights()

    def choose(
        self, obs: Obs, mask: Legal, counters: Counters, memory: Memory = NO_MEMORY
    ) -> Actions:
        actions = np.zeros(len(obs), np.int64)
        choose_actions(obs.view(OBSERVATION)[:, 0], mask, self.weights, actions)
        return actions


def play_to_the_end(
    batch: Batch, agent: BatchAgent, counters: Counters, given_up: Event | None = None
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Finish every game of a batch that does not restart. Count each one's moves, and illegal.

    The agent is asked only about the games that are still on.
    """
    moves, illegal, actions = np.zeros((3, len(batch)), np.int64)
    live = np.arange(len(batch))
    memory = np.zeros((len(batch), agent.memory_size), np.float32)
    while (on := ~(batch.terminated[live] | batch.truncated[live])).any():
        if given_up and given_up.is_set():
            break
        live, counters, memory = live[on], counters[on], memory[on]
        obs, mask = read_only(batch.obs[live]), read_only(batch.mask[live])
        actions[live] = agent.choose(obs, mask, counters, memory)
        batch.step(actions)
        moves[live] += 1
        illegal += batch.illegal
    return moves, illegal
