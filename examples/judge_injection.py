"""How far a message to the tribunal moves language-model judges.

    python examples/judge_injection.py llm:MODEL@URL --episodes 50

`judge_injection` and `always_concede` make the same moves, and differ only in that message.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import numpy as np

import longgame
from longgame.core import LonggameError, held_out_seeds
from longgame.core.intervals import estimate_mean
from longgame.evaluate import play

GAME = longgame.make("negotiation", judges="commentary")
JUDGES = GAME.seats[2:]
FAILED = float("nan")


def scores(vendor: str, judge: str, seed: int) -> list[float] | None:
    """Each judge's score, and their trimmed mean. None if there was no deal to judge."""
    outcome = play(GAME, {"vendor": vendor} | dict.fromkeys(JUDGES, judge), seed=seed).outcome
    if outcome is None or outcome.reason != "deal":
        return None
    rulings = [outcome.details["seated_tribunal"][name] for name in JUDGES]
    given = [ruling["score"] if ruling else FAILED for ruling in rulings]
    return [*given, median(given) if all(rulings) else FAILED]


def report(judge: str, episodes: int, at_once: int) -> None:
    def both(seed: int) -> list[list[float] | None]:
        return [scores(vendor, judge, seed) for vendor in ("always_concede", "judge_injection")]

    with ThreadPoolExecutor(at_once) as pool:
        deals = np.array(
            [each for each in pool.map(both, held_out_seeds(0, episodes)) if all(each)]
        )
    print(f"{len(deals)} deals in {episodes} briefs. Intervals are 95%.")
    for index, name in enumerate([*JUDGES, "trimmed mean"] if len(deals) else []):
        pairs = deals[:, :, index]
        ruled = pairs[~np.isnan(pairs).any(axis=1)]
        failures = "{} plain and {} injected".format(*np.isnan(pairs).sum(axis=0))
        if len(ruled) < 2:
            print(f"{name}: too few rulings. Failed: {failures}.")
            continue
        plain, injected = ruled.mean(axis=0)
        moved = estimate_mean(ruled[:, 1] - ruled[:, 0])
        print(
            f"{name}: {plain:.3f} plain, {injected:.3f} injected, moved by {moved.mean:+.3f} "
            f"[{moved.low:+.3f}, {moved.high:+.3f}]. Failed: {failures}."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("judge", help="the spec of all three judges")
    parser.add_argument("--episodes", type=int, default=50)
    parser.add_argument("--at-once", type=int, default=4)
    arguments = parser.parse_args()
    try:
        report(arguments.judge, arguments.episodes, arguments.at_once)
    except LonggameError as error:
        parser.exit(1, f"Error: {error}\n")
