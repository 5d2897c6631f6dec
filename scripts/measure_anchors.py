"""Measure the anchors of ad-fraud's grader score, and print them for `tasks.py`.

It plays solo, on a bank of training seeds that nothing else uses, and takes about ten minutes.
Changing an anchor changes the objective, so it needs a new rules version.
"""

import longgame
from longgame.core import AnyGame, training_seeds
from longgame.evaluate.intervals import Estimate, estimate_mean
from longgame.evaluate.jobs import Job, run_job

ANCHOR_BANK = 0xA2C40125
EPISODES = {"triage": 20_000, "sophisticated": 10_000, "networks": 4_000, "networks_unseen": 4_000}
CONSTANT_POLICIES = ("approve_all", "reject_all", "escalate_all")


def review_score(game: AnyGame, task: str, spec: str) -> Estimate:
    seat, seeds = game.seats[0], training_seeds(ANCHOR_BANK, EPISODES[task])
    return estimate_mean(run_job(Job(game, task, seat, {seat: spec}, seeds))["metrics"]["review"])


def main() -> None:
    game = longgame.make("ad-fraud", solo=True)
    for task in game.tasks:
        scores = {spec: review_score(game, task, spec) for spec in (*CONSTANT_POLICIES, "bayes")}
        for spec, score in scores.items():
            print(f"{task}, {spec}: {score.mean:.3f} ± {score.high - score.mean:.3f}")
        constant = max(scores[spec].mean for spec in CONSTANT_POLICIES)
        print(f"{task}: Anchors({constant:.3f}, {scores['bayes'].mean:.3f})", flush=True)


if __name__ == "__main__":
    main()
