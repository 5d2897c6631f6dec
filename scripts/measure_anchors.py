"""Measure ad-fraud's grader anchors for `tasks.py`, and how near the upper one is to the bound.

It plays solo, and takes about ten minutes. The anchors use a bank of training seeds that nothing
else does, and the bound uses held-out seeds. Changing an anchor needs a new rules version.
Name tasks to measure only those. The tasks with documents must be named, and get no bound.
"""

import sys

import numpy as np
from scipy import stats

import longgame
from longgame.core import AnyGame, held_out_seeds, training_seeds
from longgame.core.intervals import estimate_mean
from longgame.evaluate.jobs import Job, run_job
from longgame.evaluate.ranking import EPISODES_PER_JOB
from longgame.games.ad_fraud.players.bound import upper_bound

ANCHOR_BANK = 0xA2C40125
EPISODES = {"triage": 20_000, "sophisticated": 10_000, "networks": 4_000, "networks_unseen": 4_000}
EPISODES |= {"dossiers": 2_000, "dossier_networks": 1_000}
BOUND_EPISODES = 1_000
CONSTANT_POLICIES = ("approve_all", "reject_all", "escalate_all")

Scores = np.typing.NDArray[np.float64]


def review_scores(game: AnyGame, task: str, spec: str, seeds: list[int]) -> Scores:
    seat, starts = game.seats[0], range(0, len(seeds), EPISODES_PER_JOB)
    jobs = (Job(game, task, seat, {seat: spec}, seeds[i : i + EPISODES_PER_JOB]) for i in starts)
    return np.concatenate([run_job(job)["metrics"]["review"] for job in jobs])


def anchor_scores(game: AnyGame, task: str, seeds: list[int]) -> tuple[str, Scores, Scores]:
    """The best constant policy's name and scores, and the Bayes reviewer's scores."""
    constants = {spec: review_scores(game, task, spec, seeds) for spec in CONSTANT_POLICIES}
    best = max(constants, key=lambda spec: constants[spec].mean())
    return best, constants[best], review_scores(game, task, "bayes", seeds)


def share_of_the_way(constant: Scores, bayes: Scores, bound: Scores, axis: int = -1) -> Scores:
    return np.asarray((bayes - constant).mean(axis) / (bound - constant).mean(axis))


def shown(scores: Scores) -> str:
    estimate = estimate_mean(scores)
    return f"{estimate.mean:.3f} ± {estimate.high - estimate.mean:.3f}"


def main() -> None:
    game = longgame.make("ad-fraud", solo=True)
    for task in game.chosen_tasks(sys.argv[1:]):
        own_seeds = training_seeds(ANCHOR_BANK, EPISODES[task])
        name, constant, bayes = anchor_scores(game, task, own_seeds)
        print(f"{task}, anchors: {name} {shown(constant)}, bayes {shown(bayes)}", flush=True)
        if task in game.extra_tasks:
            continue

        seeds = held_out_seeds(0, BOUND_EPISODES)
        name, constant, bayes = anchor_scores(game, task, seeds)
        bound = np.array([upper_bound(game.start(task, seed)) for seed in seeds])
        scores = constant, bayes, bound
        low, high = stats.bootstrap(
            scores, share_of_the_way, paired=True, n_resamples=2_000, method="percentile", rng=0
        ).confidence_interval
        print(
            f"{task}, held out: {name} {shown(constant)}, bayes {shown(bayes)}, bound "
            f"{shown(bound)}: {share_of_the_way(*scores):.1%} ({low:.1%} to {high:.1%})",
            flush=True,
        )


if __name__ == "__main__":
    main()
