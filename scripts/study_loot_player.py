"""Print how a Loot Survivor network or script equips itself, and how it dies.

python scripts/study_loot_player.py entry:champion
"""

import argparse
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longgame.agents import make_agent
from longgame.core import LonggameError, Sitting, held_out_seeds
from longgame.games.loot_survivor import Batch, LootSurvivor
from longgame.games.loot_survivor.batch import world_records
from longgame.games.loot_survivor.engine import tables
from longgame.games.loot_survivor.engine.actions import OPEN_BUY, OPEN_DROP, OPEN_EQUIP, POTIONS
from longgame.games.loot_survivor.engine.damage import NECK_ITEM_THAT_WARDS
from longgame.games.loot_survivor.game import SEAT, TASK
from longgame.games.loot_survivor.players import Actions, BatchAgent
from longgame.loot_learning.trainers.statistics import CAUSES, causes_of_death

BANK, WORLDS = 1, 8192
LEVELS = (2, 7, 10, 13, 16, 20, 30)
"""Where each stretch of the game begins."""
COUNTED = {"shops": OPEN_BUY, "buys potions": POTIONS, "swaps": OPEN_EQUIP, "drops": OPEN_DROP}
ARMOUR = slice(tables.CHEST, tables.CHEST + tables.ARMOUR_SLOTS)

Records = NDArray[Any]


class Games(NamedTuple):
    ends: Records
    before_the_end: Records
    last_actions: Actions
    arrivals: list[Records]
    """For each of `LEVELS`, the games that reached it, as they then were."""
    moves: NDArray[np.int64]
    """How often each action was played in each stretch."""


def stretch_of(worlds: Records) -> NDArray[np.int64]:
    return np.searchsorted(LEVELS, worlds["level"], "right") - 1


def play(agent: BatchAgent) -> Games:
    seeds = held_out_seeds(BANK, WORLDS)
    batch = Batch(seeds)
    worlds, actions = world_records(batch), np.zeros(WORLDS, np.int64)
    counters = np.array([Sitting.of(TASK, seed, SEAT).stream.counter for seed in seeds], np.uint64)
    memory, live = np.zeros((WORLDS, agent.memory_size), np.float32), np.arange(WORLDS)
    before, arrivals = worlds.copy(), [worlds.copy() for _ in LEVELS]
    moves = np.zeros((len(LEVELS), batch.mask.shape[1]), np.int64)
    while len(live):
        before[live] = worlds[live]
        actions[live] = agent.choose(batch.obs[live], batch.mask[live], counters, memory)
        np.add.at(moves, (stretch_of(before[live]), actions[live]), 1)
        batch.step(actions)
        for level, states in zip(LEVELS, arrivals, strict=True):
            arrived = (worlds["level"] >= level) & (states["level"] < level)
            states[arrived] = worlds[arrived]
        on = ~(batch.terminated[live] | batch.truncated[live])
        live, counters, memory = live[on], counters[on], memory[on]
    arrivals = [each[each["level"] >= level] for level, each in zip(LEVELS, arrivals, strict=True)]
    return Games(worlds.copy(), before, actions, arrivals, moves)


def on_arrival(worlds: Records) -> dict[str, str]:
    worn = worlds["item"][:, : tables.SLOTS]
    ranks, types = np.asarray(tables.ITEM_RANK)[worn], np.asarray(tables.ITEM_TYPE)[worn]
    warded = np.asarray(NECK_ITEM_THAT_WARDS)[types[:, ARMOUR]] == worn[:, [tables.NECK]]
    stats = zip(tables.STAT_NAMES, worlds["base"].mean(0), strict=True)
    return {
        "reach it": f"{len(worlds) / WORLDS:.0%}",
        **{f"base {name}": f"{mean:.1f}" for name, mean in stats},
        "weapon's rank": f"{ranks[:, tables.WEAPON].mean():.1f}",
        "armour's mean rank": f"{ranks[:, ARMOUR].mean():.1f}",
        "armour that the neck item strengthens, of 5": f"{warded.sum(1).mean():.1f}",
        "items in the bag": f"{(worlds['item'][:, tables.SLOTS :] > 0).sum(1).mean():.1f}",
    }


def deaths(games: Games, stretch: int) -> dict[str, str]:
    here = stretch_of(games.ends) == stretch
    if not here.any():
        return {}
    causes = causes_of_death(games.ends[here], games.last_actions[here])
    before = games.before_the_end[here]
    return {
        "share of all deaths": f"{here.mean():.0%}",
        "share of all XP": f"{games.ends['xp'][here].sum() / games.ends['xp'].sum():.0%}",
        **{f"by {cause}": f"{(causes == i).mean():.0%}" for i, cause in enumerate(CAUSES)},
        "median health before the last move": f"{np.median(before['health']):.0f}",
        "median gold then": f"{np.median(before['gold']):.0f}",
    }


def column(games: Games, stretch: int) -> dict[str, str]:
    if not len(arrived := games.arrivals[stretch]):
        return {}
    counts = games.moves[stretch] / len(arrived)
    habits = {name: f"{counts[action]:.1f}" for name, action in COUNTED.items()}
    return on_arrival(arrived) | habits | deaths(games, stretch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", help="entry:FILE, reference or random")
    try:
        agent = make_agent(parser.parse_args().agent, LootSurvivor())
    except LonggameError as error:
        parser.error(str(error))
    if not isinstance(agent, BatchAgent):
        parser.error("The agent must be entry:FILE, reference or random.")
    games = play(agent)
    xp, steps = games.ends["xp"], games.ends["steps"]
    print(
        f"XP: mean {xp.mean():.1f}, median {np.median(xp):.0f}. Longest game: {steps.max()} moves."
    )
    titles = [f"{first} to {after - 1}" for first, after in pairwise(LEVELS)] + [f"{LEVELS[-1]} up"]
    columns = [column(games, stretch) for stretch in range(len(LEVELS))]
    print("| Levels |", " | ".join(titles), "|\n|---|" + "--:|" * len(LEVELS))
    for name in max(columns, key=len):
        print(f"| {name} |", " | ".join(each.get(name, "") for each in columns), "|")


if __name__ == "__main__":
    main()
