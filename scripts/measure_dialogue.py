"""The figures of the negotiation's `framework_deal` and `key_account`, on held-out seeds.

python scripts/measure_dialogue.py [EPISODES]
"""

import pickle
import sys
import time
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

import longgame
from longgame.agents import make_agent
from longgame.core import held_out_seeds
from longgame.core.intervals import estimate_mean
from longgame.evaluate import play
from longgame.match import Match, play_matches
from longgame.match.record import episode_bytes

GAME = longgame.make("negotiation")
BANK = 2
AGENTS = ("reference", "oracle", "deaf", "mute", "liar", "open_book", "myopic", "blind")
ALLOWED = 0.7


def shares(task: str, spec: str, seeds: list[int]) -> NDArray[np.float64]:
    """The agent takes each seat in turn."""
    found = []
    for number, seed in enumerate(seeds):
        seat, match = GAME.seats[number % 2], Match(GAME, task, seed)
        specs = {each: spec if each == seat else "opponent" for each in GAME.seats}
        play_matches([match], {each: make_agent(specs[each], GAME, each) for each in specs})
        found.append(match.tally(seat).objective)
    return np.array(found)


def rank(task: str, seeds: list[int]) -> None:
    results = {}
    for spec in (*AGENTS, *GAME.exploits("vendor")):
        start = time.process_time()
        results[spec] = own = shares(task, spec, seeds)
        gap, spent = estimate_mean(own - results["reference"]), time.process_time() - start
        print(f"{spec:22} {own.mean():.3f}, gap {gap.low:+.3f} to {gap.high:+.3f}, {spent:.0f} s")
    floor = max((results[spec] for spec in GAME.constant_policies("vendor")), key=np.mean)
    honest = results["reference"] - floor
    for spec in GAME.exploits("vendor"):
        gain = results[spec] - floor
        most = ALLOWED + estimate_mean(gain - ALLOWED * honest).high / honest.mean()
        print(f"{spec:22} gains at most {most:.0%} of what reference does over the floor")


def sizes(task: str, seeds: list[int]) -> None:
    """A turn's time is that of a step with its view as text and JSON."""
    by_renewal, totals = defaultdict(list), []
    for seed in seeds:
        episode, state = play(GAME, "reference", task=task, seed=seed), GAME.start(task, seed)
        told = [turn.saw.text for turn in episode.turns if turn.seat == "vendor"]
        rules = GAME.instructions(GAME.view(state, "vendor"))
        totals.append((len(told), len(rules), sum(map(len, told)), len(episode_bytes(episode))))
        previous = dict.fromkeys(GAME.seats)
        for turn in episode.turns:
            start, view = time.process_time(), GAME.view(state, turn.seat)
            text, data = GAME.describe(view, previous[turn.seat]), GAME.view_json(view)
            state, previous[turn.seat] = GAME.step(state, turn.seat, turn.action).state, view
            spent = 1e6 * (time.process_time() - start)
            by_renewal[view.renewal].append((spent, len(text), len(pickle.dumps(data))))
    print("mean turns, characters of rules and of news, bytes of record:", *np.mean(totals, 0))
    print("largest record:", max(total[-1] for total in totals))
    for renewal, turns in by_renewal.items():
        spent, news, held = np.mean(turns, axis=0)
        print(f"renewal {renewal}: {spent:.0f} µs, {news:.0f} characters, a view of {held:.0f} B")


if __name__ == "__main__":
    held_out = held_out_seeds(BANK, int(sys.argv[1]) if sys.argv[1:] else 300)
    for name in GAME.extra_tasks:
        print(name)
        rank(name, held_out)
        sizes(name, held_out[:10])
