"""The speed of training and scoring Loot Survivor networks."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event

import numpy as np

from longgame.bench.timing import Measurement, Workload, median_rates
from longgame.core import held_out_seeds
from longgame.core.workers import usable_cores
from longgame.entries import PUBLIC_BANKS, bank_seeds
from longgame.games.loot_survivor import Batch
from longgame.loot_learning.agent import NetworkAgent
from longgame.loot_learning.formats.sources import CHAMPION, open_source
from longgame.loot_learning.networks import Network, load_network
from longgame.loot_learning.scoring import play_adjusted, play_worlds
from longgame.loot_learning.trainers import ppo
from longgame.loot_learning.trainers.loop import learner_for
from longgame.loot_learning.trainers.settings import PpoSettings
from longgame.train.recipe import load_recipe

SLICE_SECONDS = 0.7
ONE_MINIBATCH = 256
"""The public recipe on this many worlds does the same work for each step, in an eighth the time."""
LOCKSTEP_WORLDS = 2048
LEAST_ADJUSTED, MOST_ADJUSTED = 64, 8192
UNIT = "steps per CPU second"
WINNER = "the competition's winner (a quoted figure)", 350.94


def measure_training(seconds: float) -> list[Measurement]:
    with ExitStack() as stack:

        def rollouts(recipe: str, clock: Callable[[], float], **changes: object) -> Workload:
            settings = load_recipe(recipe, {"threads": 1, **changes})
            assert isinstance(settings, PpoSettings)
            learner = stack.enter_context(learner_for(settings))

            def iterate() -> tuple[int, float]:
                started = clock()
                ppo.iterate(settings, learner)
                return settings.rollout_size, clock() - started

            return iterate

        workloads = {
            "ours": rollouts("loot-quick", time.process_time),
            "float32": rollouts("loot-quick", time.process_time, precision="float32"),
            "public": rollouts("loot-public", time.process_time, worlds=ONE_MINIBATCH),
        }
        rates = median_rates(workloads, seconds, SLICE_SECONDS)
        workloads = {
            "one": rollouts("loot-quick", time.perf_counter),
            "two": rollouts("loot-quick", time.perf_counter, threads=2),
        }
        with _cores_held(usable_cores() - 1):
            crowded = median_rates(workloads, seconds, SLICE_SECONDS)
    public = "the public recipe", rates["public"]
    return [
        Measurement.of("training loot-quick", rates["ours"], UNIT, *public),
        Measurement.of("training loot-quick in float32", rates["float32"], UNIT, *public),
        Measurement.of(
            "training, 2 threads, 1 free core",
            crowded["two"],
            "steps per second",
            "1 thread",
            crowded["one"],
        ),
    ]


def measure_scoring(games: int) -> list[Measurement]:
    """The champion on the public banks, beside the public evaluator's way of playing them.

    That is lockstep, in which finished worlds go on through the network. It is timed on a
    sample of the games, and scaled.
    """
    network = load_network(open_source(CHAMPION).model)
    worlds = math.ceil(games / len(PUBLIC_BANKS))
    seeds = [seed for bank in PUBLIC_BANKS for seed in bank_seeds(bank, worlds)][:games]
    play_worlds(network, seeds[:1])
    started = time.process_time()
    xp, _ = play_worlds(network, seeds)
    ours = time.process_time() - started

    batch, agent = Batch(seeds[:LOCKSTEP_WORLDS]), NetworkAgent(network)
    counters = np.arange(len(batch), dtype=np.uint64)
    memory = np.zeros((len(batch), agent.memory_size), np.float32)
    started = time.process_time()
    while not (batch.terminated | batch.truncated).all():
        batch.step(agent.choose(batch.obs, batch.mask, counters, memory))
    lockstep = (time.process_time() - started) * games / len(batch)
    baseline = f"in lockstep, scaled from {len(batch):,}"
    return [
        Measurement.of(f"scoring {games:,} games", ours, "CPU seconds", baseline, lockstep),
        Measurement.of("the champion in those games", float(xp.mean()), "XP", *WINNER),
        _measure_adjusting(network, max(LEAST_ADJUSTED, min(MOST_ADJUSTED, games))),
    ]


def _measure_adjusting(network: Network, games: int) -> Measurement:
    """A standard error of 1 XP takes as many games as the variance of one."""
    seeds = held_out_seeds(0, games)
    play_adjusted(network, seeds[:1])
    started = time.process_time()
    xp, _ = play_worlds(network, seeds)
    between = time.process_time()
    _, adjusted = play_adjusted(network, seeds)
    ours = (time.process_time() - between) / games * float(adjusted.var())
    raw = (between - started) / games * float(xp.var())
    return Measurement.of("a standard error of 1 XP, less luck", ours, "CPU seconds", "raw", raw)


@contextmanager
def _cores_held(count: int) -> Iterator[None]:
    stop = Event()

    def hold() -> None:
        # Long draws, during which NumPy lets go of the interpreter.
        generator, buffer = np.random.default_rng(0), np.empty(2**20)
        while not stop.is_set():
            generator.random(out=buffer)

    with ThreadPoolExecutor(count + 1) as pool:
        try:
            for _ in range(count):
                pool.submit(hold)
            yield
        finally:
            stop.set()
