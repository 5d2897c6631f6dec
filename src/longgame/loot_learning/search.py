"""Monte Carlo search: a network's risky decisions, tried out on copies of the world.

Every copy gets fresh dice before its first step, so the world's own seed and generator, which hold
its future, decide nothing. Each choice meets the same dice, which cancels most of the luck.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from longgame.core import Agent, Decision, Request, Trace
from longgame.games.loot_survivor.actions import ALL_ACTIONS, SPELLINGS
from longgame.games.loot_survivor.batch import Batch, load_worlds
from longgame.games.loot_survivor.engine import actions as action
from longgame.games.loot_survivor.engine.world import DROP, MARKET, WORLD
from longgame.games.loot_survivor.players import Actions, Counters, Memory, Obs
from longgame.loot_learning.agent import NetworkAgent, sample
from longgame.loot_learning.specs import SearchSettings

COPIES_AT_ONCE = 8192
STEPS_PER_EXPLORE = 48
"""A rollout that takes more is cut short, as one caught in the free loop is."""
SEED_STRIDE = np.uint64(0xD1B54A32D192ED03)

PLAIN = np.arange(action.ACTIONS)
"""Each action, or the move that it repeats if it is a macro."""
PLAIN[[action.FIGHT_MACRO, action.FLEE_MACRO]] = action.ATTACK, action.FLEE
PLAIN[action.EXPLORE_MACRO] = action.EXPLORE


class SearchResult(NamedTuple):
    actions: Actions
    """The usual one, unless another beat it with confidence."""
    gains: NDArray[np.float64]
    """By world and action: the XP over the usual one, or NaN where it was not tried."""


class Search(Agent):
    oracle = True
    """It is handed states, to copy them. It reads nothing that a player could not keep track of."""

    def __init__(self, player: NetworkAgent, settings: SearchSettings) -> None:
        self.player, self.settings = player, settings

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        batch, indices = Batch(np.zeros(len(requests), np.uint64)), np.arange(len(requests))
        records = b"".join(request.state.record for request in requests)
        load_worlds(batch, indices, np.frombuffer(records, WORLD))
        with self.player.recalling(requests) as (counters, memory):
            logits = self.player.predict(batch.obs, batch.mask, memory)[0]
            found = self.improve(batch, logits, sample(logits, counters), counters, memory)
        return [Decision(ALL_ACTIONS[i], _trace(gains)) for i, gains in zip(*found, strict=True)]

    def improve(
        self, batch: Batch, logits: Obs, usual: Actions, counters: Counters, memory: Memory
    ) -> SearchResult:
        """`counters` seed the dice, and `memory` is the network's after it gave `logits`."""
        settings, indices = self.settings, np.arange(len(batch))
        tried = self._choices(batch, logits, usual)
        gains, standard_errors = np.full(tried.shape, np.nan), np.zeros(tried.shape)
        searched = np.flatnonzero(tried.sum(1) > 1)
        width = max(1, COPIES_AT_ONCE // (settings.choices * settings.rollouts))
        for start in range(0, len(searched), width):
            part = searched[start : start + width]
            rows, firsts = np.nonzero(tried[part])
            worlds = part[rows]
            rollout_seeds = np.array([self._rollout_seeds(c) for c in counters[part]])[rows]
            totals = self._roll_out(batch, worlds, firsts, rollout_seeds, memory)
            paired = totals - totals[firsts == usual[worlds]][rows]
            gains[worlds, firsts] = paired.mean(1)
            standard_errors[worlds, firsts] = paired.std(1, ddof=1) / settings.rollouts**0.5
        lower_bounds = np.nan_to_num(gains - settings.confidence * standard_errors, nan=-np.inf)
        best = lower_bounds.argmax(1)
        return SearchResult(
            np.where(lower_bounds[indices, best] > settings.margin, best, usual), gains
        )

    def _choices(self, batch: Batch, logits: Obs, usual: Actions) -> NDArray[np.bool_]:
        """The usual action and the likeliest others: in a fight, in the shop, and of stats."""
        indices, phase = np.arange(len(batch)), batch.obs[:, 0]
        probs = softmax(logits.astype(np.float64), 1) @ np.eye(action.ACTIONS)[PLAIN]
        probs[indices, PLAIN[usual]] = 0
        probs[(phase == DROP) | (phase == MARKET) & ~batch.mask[:, action.OPEN_BUY]] = 0
        likeliest = np.argsort(-probs, kind="stable")[:, : self.settings.choices - 1]
        tried = np.zeros(probs.shape, np.bool_)
        np.put_along_axis(tried, likeliest, True, 1)
        tried &= batch.mask & (probs > self.settings.least_chance)
        tried[indices, usual] = True
        return tried

    def _rollout_seeds(self, counter: np.uint64) -> Counters:
        generator = np.random.default_rng(counter)
        return generator.integers(2**64, size=self.settings.rollouts, dtype=np.uint64)

    def _roll_out(
        self, root: Batch, worlds: Actions, firsts: Actions, rollout_seeds: Counters, memory: Memory
    ) -> NDArray[np.float64]:
        """The XP after some explores, with the network's value of the rest, for each seed."""
        settings, seeds = self.settings, rollout_seeds.ravel()
        worlds, actions = worlds.repeat(settings.rollouts), firsts.repeat(settings.rollouts)
        batch, live, memory = root.copy(worlds), np.arange(len(worlds)), memory[worlds]
        batch.reseed(live, seeds)
        counters, explores, to_come = ~seeds, np.zeros_like(seeds), np.zeros(len(live))
        for _ in range(STEPS_PER_EXPLORE * settings.explores):
            # Choices use different numbers of draws, so the dice are aligned at each explore.
            setting_out = live[PLAIN[actions[live]] == action.EXPLORE]
            explores[setting_out] += np.uint64(1)
            batch.reseed(setting_out, seeds[setting_out] + SEED_STRIDE * explores[setting_out])
            batch.step(actions)
            is_over = batch.terminated[live] | batch.truncated[live]
            to_come[live[is_over]] = 0
            live, memory, counters = live[~is_over], memory[~is_over], counters[~is_over]
            if not len(live):
                break
            logits, to_come[live] = self.player.predict(batch.obs[live], batch.mask[live], memory)
            actions[live] = sample(logits, counters)
            stops = (PLAIN[actions[live]] == action.EXPLORE) & (explores[live] == settings.explores)
            actions[live[stops]] = action.NEVER_LEGAL
            live, memory, counters = live[~stops], memory[~stops], counters[~stops]
        totals: NDArray[np.float64] = batch.xp + settings.xp_per_value * to_come
        return totals.reshape(rollout_seeds.shape)


def _trace(gains: NDArray[np.float64]) -> Trace | None:
    tried = {SPELLINGS[i]: round(gains[i], 1) for i in np.flatnonzero(~np.isnan(gains)).tolist()}
    return Trace(raw=json.dumps({"xp_over_usual": tried})) if tried else None
