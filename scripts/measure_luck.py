"""Measure luck-adjusted results: bias, savings and coverage. About 9 CPU minutes at full size.

python scripts/measure_luck.py [--training] [--scale 0.1] [CASE...]
"""

import argparse
from dataclasses import replace
from time import process_time

import numpy as np

import longgame
from longgame.agents import AgentSpec, fill_seats
from longgame.core import AnyGame, held_out_seeds, training_seeds
from longgame.core.intervals import estimate_mean
from longgame.evaluate.jobs import Job, run_job
from longgame.evaluate.ranking import EPISODES_PER_JOB
from longgame.evaluate.scores import ADJUSTED, Scores
from longgame.games.loot_survivor.engine.actions import EXPLORE_MACRO, FIGHT_MACRO
from longgame.games.loot_survivor.engine.sampling import sample_legal
from longgame.games.loot_survivor.players import (
    NO_MEMORY,
    Actions,
    Counters,
    Legal,
    Memory,
    Obs,
    Reference,
)

SMALL, DRAWS = 20, 1000


class Sloppy(Reference):
    """One move in ten is random."""

    def choose(
        self, obs: Obs, mask: Legal, counters: Counters, memory: Memory = NO_MEMORY
    ) -> Actions:
        slips = np.zeros(len(obs), np.int64)
        sample_legal(mask, counters, slips)
        return np.where(counters % np.uint64(10) == 0, slips, super().choose(obs, mask, counters))


class Reviver(Reference):
    """It uses the macros whenever it can, of which exploring can undo a death."""

    def choose(
        self, obs: Obs, mask: Legal, counters: Counters, memory: Memory = NO_MEMORY
    ) -> Actions:
        usual = np.where(mask[:, FIGHT_MACRO], FIGHT_MACRO, super().choose(obs, mask, counters))
        return np.where(mask[:, EXPLORE_MACRO], EXPLORE_MACRO, usual)


CASES: dict[str, tuple[str, dict[str, bool], list[tuple[AgentSpec, int]]]] = {
    "dungeon": (
        "loot-survivor",
        {},
        [
            ("reference", 4000),
            ("entry:champion", 2000),
            (Sloppy(), 3000),
            ("random", 6000),
            (Reviver(), 6000),
        ],
    ),
    "sophisticated": (
        "ad-fraud",
        {"solo": True},
        [("reference", 3000), ("heuristic", 3000), ("random", 7000), ("free_fields", 7000)],
    ),
    "networks": ("ad-fraud", {}, [("heuristic", 600), ("link_everything", 600)]),
    "dossier_networks": ("ad-fraud", {"solo": True}, [("reference", 400), ("random", 1000)]),
    "simple_saas": (
        "negotiation",
        {},
        [
            ("reference", 5000),
            ("bayesian", 2000),
            ("conceder", 5000),
            ("random", 4000),
            ("always_concede", 4000),
        ],
    ),
    "data_processing": ("negotiation", {}, [("reference", 600), ("bayesian", 600)]),
    "level_3": ("heist", {}, [("heuristic", 2000), ("guarded:random", 1000)]),
}


def play(game: AnyGame, task: str, agent: AgentSpec, seeds: list[int]) -> Scores:
    seat = game.seats[0]
    job = Job(game, task, seat, fill_seats(game, {seat: agent}), seeds, adjust=True)
    starts = range(0, len(seeds), EPISODES_PER_JOB)
    return Scores.joined(
        [run_job(replace(job, seeds=seeds[i : i + EPISODES_PER_JOB])) for i in starts]
    )


def part(scores: Scores, rows: np.typing.NDArray[np.int64]) -> Scores:
    return Scores(scores.tallies[rows], scores.is_scored[rows], [])


def report(own: Scores, base: Scores, is_share: bool) -> str:
    """A saving is a ratio of variances or, for small runs, of their means' squared errors."""
    raw, adjusted, rng = own["objective"], own.adjusted, np.random.default_rng(0)
    bias, truth = estimate_mean(adjusted - raw), adjusted.mean()
    small = [part(own, rng.integers(len(raw), size=SMALL)) for _ in range(DRAWS)]
    figures = []
    for name in "objective", ADJUSTED:
        found = [each.mean(name, is_share) for each in small]
        centre = raw.mean() if name == "objective" else truth
        covered = np.mean([each.low <= centre <= each.high for each in found])
        error = np.mean([(each.mean - centre) ** 2 for each in found])
        figures.append((covered, error, np.array([each.high - each.low for each in found])))
    (raw_covered, raw_error, raw_widths), (covered, error, widths) = figures
    both = np.arange(min(len(raw), len(base.tallies)))
    gaps = [part(own, both)[name] - part(base, both)[name] for name in ("objective", ADJUSTED)]
    paired = f"{gaps[0].var() / gaps[1].var():.1f}x" if gaps[1].var() else "-"
    return (
        f"n={len(raw):,} raw {raw.mean():.3f} adjusted {truth:.3f} "
        f"gap [{bias.low:+.3f},{bias.high:+.3f}] saving {raw.var() / adjusted.var():.1f}x "
        f"paired {paired} | at {SMALL}: saving {raw_error / error:.1f}x "
        f"covers {covered:.1%} (raw {raw_covered:.1%}) "
        f"over a quarter wider {np.mean(widths > 1.25 * raw_widths):.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*CASES])
    parser.add_argument("--training", action="store_true", help="use training seeds, for tuning")
    parser.add_argument("--scale", type=float, default=1.0)
    given = parser.parse_args()
    for task in given.cases:
        name, options, agents = CASES[task]
        game, played = longgame.make(name, **options), []
        for agent, count in agents:
            seeds = (training_seeds if given.training else held_out_seeds)(25, count)
            seeds, started = seeds[: int(count * given.scale)], process_time()
            played.append(play(game, task, agent, seeds))
            cost = (process_time() - started) / len(seeds)
            label = agent if isinstance(agent, str) else type(agent).__name__.lower()
            figures = report(played[-1], played[0], game.binary_objective)
            print(f"{task} {label}: {figures} | {1000 * cost:.1f} CPU ms each", flush=True)


if __name__ == "__main__":
    main()
