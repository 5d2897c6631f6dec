"""Time each part of the CPU runtime against the libraries' own way, in CPU seconds on one thread.

The work is done by the shipped `trained` agents, sampling. Name games to time only those.
"""

import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from transformers import DynamicCache

import longgame
from longgame.agents import make_agent, make_agents
from longgame.agents.language import cpu
from longgame.agents.language.adapters import SHIPPED_RUNS
from longgame.agents.language.rollouts import Rollout, Student, TokenPlayer, play_rollouts
from longgame.agents.language.sampling import SamplerState
from longgame.agents.language.transcripts import Transcript
from longgame.agents.language.weights import Weights
from longgame.match.loop import EpisodeSpec
from longgame.train.language.imitation import relabelled
from longgame.train.language.policy import Policy
from longgame.train.language.scoring import score
from longgame.train.language.settings import SftSettings
from longgame.train.recipe import load_recipe

EPISODES = {"heist": 4, "negotiation": 1, "ad-fraud": 1}
"""Of one deal, at once: a group as in training, or one as in `longgame play`."""
IN_4_BITS = "ad-fraud"
UNSEEN = EpisodeSpec("task_hard_citywide_failsafe", 0, 0)

library = partial(patch.dict, os.environ, {cpu.SWITCH: "0"})


def one_by_one(network: Any, samplers: Sequence[SamplerState]) -> None:
    """The library's cache, which cannot follow a batch of conversations from reply to reply."""
    for each in samplers:
        each.kv_cache = cache = each.kv_cache or DynamicCache(config=network.config)
        while each.tokens_left:
            new = torch.tensor([(each.prompt + each.ids)[cache.get_seq_length() :]])
            each.sample(network(new, cache=cache, logits_to_keep=1).logits[0, -1])


def seconds(work: Callable[[], object], way: AbstractContextManager[Any] | None = None) -> float:
    with way or nullcontext():
        began = time.process_time()
        work()
        return time.process_time() - began


def show(part: str, ours: float, baseline: str, theirs: float) -> None:
    print(f"  {part}: {ours:.1f} s. {baseline}: {theirs:.1f} s. Saved: {1 - ours / theirs:.0%}")


def measure(name: str) -> None:
    changes = {"device": "cpu", "lora.quantize": "nf4" if name == IN_4_BITS else "none"}
    settings = load_recipe(SHIPPED_RUNS / name / "recipe.toml", changes)
    assert isinstance(settings, SftSettings)
    game, policy = longgame.make(name, **settings.options), Policy(settings)
    seat, how = game.seats[0], settings.player(temperature=1)
    policy.take(policy.read(str(SHIPPED_RUNS / name), seat))
    others = make_agents(game, {each: game.default_agent(each) for each in game.seats})
    specs = [EpisodeSpec(settings.tasks[0], 0, draw) for draw in range(EPISODES[name])]
    merged = policy.frozen()

    def play(weights: Weights = merged) -> list[Rollout]:
        return play_rollouts(TokenPlayer(game, weights, how), seat, others, specs)

    def learn(rows: Sequence[Transcript]) -> None:
        score(policy.network, rows).logprobs.sum().backward()

    print(f"{name}, {len(specs)} at once, quantize={settings.lora.quantize}")
    group, ours = [row for rollout in play() for row in rollout.transcripts], seconds(play)
    plain = seconds(play, patch.object(cpu, "MOST_GUESSES", 0))
    show("Guessing ahead", ours, "A token at a time", plain)
    unmerged = replace(merged, network=policy.network)
    show("Merging the adapter", ours, "PEFT's layers", seconds(partial(play, unmerged)))
    if len(specs) == 1:
        return
    show("Packing, with no guesses", plain, "`generate`", seconds(play, library()))
    singly = seconds(play, patch.object(cpu, "generate", one_by_one))
    show("Packing, with no guesses", plain, "The library's cache", singly)
    student = Student(game, merged, how, make_agent("reference", game))
    (taught,) = play_rollouts(student, seat, others, [UNSEEN])
    labelled = [row for each in taught.transcripts for row in relabelled(each)]
    for part, rows in ("Learning from a group", group), ("Learning in DAgger", labelled):
        theirs = sum(seconds(partial(learn, [row]), library()) for row in rows)
        show(part, seconds(partial(learn, rows)), "A pass for each row", theirs)


torch.set_num_threads(1)
for name in sys.argv[1:] or EPISODES:
    measure(name)
