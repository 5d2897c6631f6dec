"""How near ad-fraud's Bayes reviewer comes to the upper bound, in solo play on held-out seeds."""

import numpy as np
from scipy import stats

import longgame
from longgame.core import held_out_seeds
from longgame.evaluate.jobs import Job, run_job
from longgame.games.ad_fraud.players.bound import upper_bound

EPISODES = 2_000
CONSTANT_POLICIES = ("approve_all", "reject_all", "escalate_all")

Scores = np.typing.NDArray[np.float64]


def share_of_the_way(constant: Scores, bayes: Scores, bound: Scores, axis: int = -1) -> Scores:
    return np.asarray((bayes - constant).mean(axis) / (bound - constant).mean(axis))


def main() -> None:
    game, seeds = longgame.make("ad-fraud", solo=True), held_out_seeds(0, EPISODES)
    seat = game.seats[0]
    for task in game.tasks:
        *constants, bayes = (
            run_job(Job(game, task, seat, {seat: spec}, seeds))["metrics"]["review"]
            for spec in (*CONSTANT_POLICIES, "bayes")
        )
        bound = np.array([upper_bound(game.start(task, seed)) for seed in seeds])
        scores = max(constants, key=np.mean), bayes, bound
        low, high = stats.bootstrap(
            scores, share_of_the_way, paired=True, n_resamples=2_000, method="percentile", rng=0
        ).confidence_interval
        means = "constant {:.3f}, bayes {:.3f}, bound {:.3f}".format(*map(np.mean, scores))
        print(f"{task}: {means}: {share_of_the_way(*scores):.1%} ({low:.1%} to {high:.1%})")


if __name__ == "__main__":
    main()
