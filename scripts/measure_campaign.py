"""The campaign's figures, on paired held-out seeds: python scripts/measure_campaign.py [SEEDS]"""

import sys
import time
import tracemalloc

import numpy as np
from numpy.typing import NDArray
from scipy.stats import bootstrap

import longgame
from longgame.agents import make_agent
from longgame.core import held_out_seeds
from longgame.evaluate import play
from longgame.match import Match, play_matches
from longgame.match.record import episode_bytes

GAME, SEAT = longgame.make("heist-campaign"), "crew"
Scores = NDArray[np.float64]


def returns(agent: str, task: str, seeds: list[int]) -> Scores:
    matches = [Match(GAME, task, seed) for seed in seeds]
    play_matches(matches, {SEAT: make_agent(agent, GAME)})
    return np.array([match.tally(SEAT).episode_return for match in matches])


def ratio(top: Scores, bottom: Scores) -> str:
    def of_means(a: Scores, b: Scores, axis: int = -1) -> Scores:
        return np.asarray(a.mean(axis) / b.mean(axis))

    found = bootstrap((top, bottom), of_means, paired=True, method="percentile", rng=0)
    low, high = found.confidence_interval
    return f"{of_means(top, bottom):.3f} ({low:.3f} to {high:.3f})"


def compare(task: str, seeds: list[int]) -> None:
    began = time.process_time()
    reference = returns("reference", task, seeds)
    print(f"{task}: reference {reference.mean():.3f}, in {time.process_time() - began:.0f} CPU s")
    oracle = returns("oracle", task, seeds)
    print(f"  oracle {oracle.mean():.3f}; reference's share of it {ratio(reference, oracle)}")
    for agent in "credulous", "myopic", "heuristic":
        scores = returns(agent, task, seeds)
        print(f"  {agent} {scores.mean():.3f}; share of reference {ratio(scores, reference)}")
    tried = {name: returns(name, task, seeds) for name in GAME.exploits(SEAT)}
    floor = max((tried[name] for name in GAME.constant_policies(SEAT)), key=np.mean)
    for name, scores in tried.items():
        gain = ratio(scores - floor, reference - floor) if (scores - floor).any() else "none"
        print(f"  {name} {scores.mean():.3f}; share of reference's gain {gain}")


def sizes(seeds: list[int]) -> None:
    """A turn is a step, a view, its JSON, its text and its listed moves."""
    episodes = [play(GAME, "reference", task="campaign_3", seed=seed) for seed in seeds]
    rules = len(GAME.instructions(GAME.view(GAME.start("campaign_3", 0), SEAT)))
    chats = [rules + sum(len(turn.saw.text + turn.move) for turn in e.turns) for e in episodes]
    print(f"campaign_3: the longest of {len(seeds)} chats has {max(chats):,} characters")
    print(f"  the largest record has {max(len(episode_bytes(e)) for e in episodes):,} bytes")
    for unit, is_memory in ("CPU microseconds", False), ("kB at the peak", True):
        thirds: list[list[float]] = [[], [], []]
        for episode in episodes:
            state = GAME.start(episode.task, episode.seed)
            for number, turn in enumerate(episode.turns):
                if is_memory:
                    tracemalloc.start()
                began, previous = time.process_time(), GAME.view(state, SEAT)
                state = GAME.step(state, SEAT, turn.move).state
                view = GAME.view(state, SEAT)
                _ = GAME.view_json(view), GAME.describe(view, previous), GAME.moves(view)
                spent, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
                thirds[3 * number // len(episode.turns)].append(peak / 1e3 or spent * 1e6)
                tracemalloc.stop()
        print(f"  a turn's {unit}, by thirds:", *(f"{np.median(third):.0f}" for third in thirds))


if __name__ == "__main__":
    chosen = held_out_seeds(0, int(sys.argv[1]) if sys.argv[1:] else 300)
    for each in GAME.tasks:
        compare(each, chosen)
    sizes(chosen[:10])
