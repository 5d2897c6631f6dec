"""The figures of the long tasks: the heist campaign, the negotiation with talk, and the dossiers.

Every agent plays the same held-out seeds. A negotiator takes each seat in turn, against `opponent`,
and ad-fraud is solo.
"""

import argparse
import time
import tracemalloc
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import bootstrap
from tokenizers import Tokenizer

import longgame
from longgame.agents import make_agent
from longgame.agents.language.chats import replayed_calls
from longgame.core import Agent, AnyGame, Episode, Tally, held_out_seeds
from longgame.core.intervals import estimate_mean
from longgame.evaluate import play
from longgame.match import Match, play_matches
from longgame.match.record import episode_bytes

CAMPAIGN, TALK = longgame.make("heist-campaign"), longgame.make("negotiation")
REVIEW = longgame.make("ad-fraud", solo=True)
GAMES = dict.fromkeys(CAMPAIGN.tasks, CAMPAIGN) | {
    task: game for game in (TALK, REVIEW) for task in game.extra_tasks
}
RIVALS = {
    CAMPAIGN: ("oracle", "credulous", "myopic", "heuristic"),
    TALK: ("oracle", "myopic", "deaf", "mute", "open_book", "liar"),
    REVIEW: ("heuristic", "word_classifier", "free_fields"),
}
SIZED_EPISODES = 20
TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHAT_TEMPLATE = "<|im_start|>{role}\n{content}<|im_end|>\n"

Scores = NDArray[np.float64]


def seated(game: AnyGame, seat: str, spec: str) -> dict[str, Agent]:
    return {
        s: make_agent(spec if s == seat else game.default_agent(s), game, s) for s in game.seats
    }


def tallies(task: str, spec: str, seeds: Sequence[int]) -> list[Tally]:
    game, found = GAMES[task], []
    for number, seed in enumerate(seeds):
        seat, match = game.seats[number % len(game.seats)], Match(game, task, seed)
        play_matches([match], seated(game, seat, spec))
        found.append(match.tally(seat))
    return found


def mean(scores: Scores) -> str:
    found = estimate_mean(scores)
    return f"{found.mean:.3f} ({found.low:.3f} to {found.high:.3f})"


def ratio(top: Scores, bottom: Scores) -> str:
    def of_means(a: Scores, b: Scores, axis: int = -1) -> Scores:
        return np.asarray(a.mean(axis) / b.mean(axis))

    if not top.any():
        return "0%"
    found = bootstrap((top, bottom), of_means, paired=True, method="percentile", rng=0)
    low, high = 100 * np.array(found.confidence_interval)
    return f"{of_means(top, bottom):.0%} ({low:.0f} to {high:.0f})"


def rivals(task: str, seeds: Sequence[int]) -> None:
    def objectives(spec: str) -> Scores:
        return np.array([tally.objective for tally in tallies(task, spec, seeds)])

    began, honest = time.process_time(), objectives("reference")
    print(f"  reference {mean(honest)}, in {time.process_time() - began:.0f} CPU s")
    for spec in RIVALS[GAMES[task]]:
        own = objectives(spec)
        share = ratio(honest, own) if spec == "oracle" else ratio(own, honest)
        print(f"  {spec} {mean(own)}; gap {mean(own - honest)}; lesser over greater {share}")


def exploits(task: str, seeds: Sequence[int]) -> None:
    """Each one's gain in return over the floor, as a share of `reference`'s."""
    game = GAMES[task]
    returns = {
        spec: np.array([tally.episode_return for tally in tallies(task, spec, seeds)])
        for spec in ("reference", *game.exploits(game.seats[0]))
    }
    floor = max((returns[spec] for spec in game.constant_policies(game.seats[0])), key=np.mean)
    honest = returns.pop("reference") - floor
    for spec, own in returns.items():
        print(f"  {spec} gains {ratio(own - floor, honest)}")


def sizes(task: str, seeds: Sequence[int]) -> None:
    game, tokenizer = GAMES[task], Tokenizer.from_pretrained(TOKENIZER)
    episodes = [play(game, "reference", task=task, seed=seed) for seed in seeds[:SIZED_EPISODES]]
    chats = [[*replayed_calls(game, e, game.seats[0], history=10**6)] for e in episodes]
    moves = [len(chat) for chat in chats]
    texts = ("".join(map(CHAT_TEMPLATE.format_map, chat[-1].messages)) for chat in chats)
    print(f"  {np.mean(moves):.0f} moves on average, and {max(moves)} at most")
    print(f"  the longest chat has {max(len(tokenizer.encode(text)) for text in texts):,} tokens")
    print(f"  the largest record has {max(len(episode_bytes(e)) for e in episodes):,} bytes")
    for unit, is_memory in ("CPU microseconds", False), ("kB allocated", True):
        thirds = zip(*(turn_costs(game, e, is_memory) for e in episodes), strict=True)
        print(f"  a turn's {unit}, by thirds:", *(f"{np.median(np.hstack(t)):.0f}" for t in thirds))


def turn_costs(game: AnyGame, episode: Episode, is_memory: bool) -> list[Scores]:
    """A turn is a view, its news, its JSON, its listed moves and a step."""
    state, previous, costs = game.start(episode.task, episode.seed), dict.fromkeys(game.seats), []
    for turn in episode.turns:
        if is_memory:
            tracemalloc.start()
        began, view = time.process_time(), game.view(state, turn.seat)
        _ = game.describe(view, previous[turn.seat]), game.view_json(view), game.moves(view)
        state, previous[turn.seat] = game.step(state, turn.seat, turn.action).state, view
        spent, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
        costs.append(peak / 1e3 if is_memory else spent * 1e6)
        tracemalloc.stop()
    return np.array_split(np.array(costs), 3)


def main() -> None:
    parts = {part.__name__: part for part in (rivals, exploits, sizes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", nargs="+", choices=GAMES, default=GAMES)
    parser.add_argument("--part", nargs="+", choices=parts, default=parts)
    parser.add_argument("--episodes", type=int, default=300)
    parser.add_argument("--bank", type=int, default=7)
    chosen = parser.parse_args()
    for task in chosen.task:
        print(task, flush=True)
        for part in chosen.part:
            parts[part](task, held_out_seeds(chosen.bank, chosen.episodes))


if __name__ == "__main__":
    main()
