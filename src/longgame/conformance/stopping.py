"""Stopping never pays: wherever a seat stops, giving up there would take nothing back.

Trainers cap turns, and models stop answering. Both keep the rewards so far and miss the rest, so
the rest must not be negative. Where it depends on secrets, that is on average over them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np

from longgame.agents import make_agent
from longgame.conformance.samples import NONSENSE, Sample, play_sample, require
from longgame.core import AnyGame, Game, training_seeds
from longgame.core.seeds import derive_seed
from longgame.match import Match, play_matches

TOLERANCE = 1e-9
SCREENED, SCREENING_DRAWS = 60, 4
CONFIRMED, CONFIRMING_DRAWS = 3, 150
STANDARD_ERRORS = 5
"""A reward may be exactly what giving up is worth on average, and must not fail by chance."""
MOST_STOPS_PLAYED_OUT = 100
"""In each episode of a game with no `give_up` of its own, where each costs a whole episode."""


@dataclass(frozen=True)
class Stop:
    sample: Sample
    moves: int
    """How many of the sample's moves had been made."""
    seat: str
    state: Any
    note: str = ""


def stopping(game: AnyGame, samples: Sequence[Sample]) -> None:
    """After every move, the rewards so far sum to no more than giving up would return.

    Bad luck alone can make giving up dear. So the stops where it is dear are screened on a few
    draws of the secrets, and the worst are then judged on many fresh ones.
    """
    for seat in game.seats:
        stops = [stop for sample in samples for stop in _stops(game, sample, seat)]
        rests = [(_rest(game, stop, stop.state), stop) for stop in stops]
        dear = [stop for rest, stop in sorted(rests, key=lambda r: r[0]) if rest < -TOLERANCE]
        half = SCREENED // 2
        screened = dear[:half] + dear[half :: 1 + len(dear) // half]
        screened.sort(key=lambda stop: _upper_bound(_draws(game, stop, 0, SCREENING_DRAWS), 1))
        for stop in screened[:CONFIRMED]:
            draws = _draws(game, stop, 1, CONFIRMING_DRAWS)
            require(
                _upper_bound(draws, STANDARD_ERRORS) >= -TOLERANCE,
                f"{stop.sample.where(stop.moves - 1)}{stop.note}: by stopping here, {seat} keeps "
                f"{-fmean(draws):.3g} more than giving up would return, on average over "
                f"{len(draws)} draws.",
            )


def _stops(game: AnyGame, sample: Sample, seat: str) -> Iterator[Stop]:
    """Wherever a seat has just moved or is to move, and after an illegal move at its first turn."""
    is_played_out = type(game).give_up is Game.give_up
    stride = 1 + is_played_out * len(sample.moves) // MOST_STOPS_PLAYED_OUT
    movers = [mover for mover, _ in sample.moves]
    for moves, pair in list(enumerate(pairwise(movers), 1))[::stride]:
        if seat in pair:
            yield Stop(sample, moves, seat, sample.states[moves])
    if seat in movers:
        first = movers.index(seat)
        after = game.step(sample.states[first], seat, NONSENSE).state
        if game.to_move(after):
            yield Stop(sample, first + 1, seat, after, " made illegal")


def _rest(game: AnyGame, stop: Stop, state: Any) -> float:
    """What a seat is still paid if it gives up, while the default agents play on."""
    match = Match(game, stop.sample.episode.task, stop.sample.episode.seed)
    match.state = state
    match.give_up(stop.seat)
    if match.to_move:
        others = [seat for seat in game.seats if seat != stop.seat]
        play_matches([match], {s: make_agent(game.default_agent(s), game, s) for s in others})
    return match.tally(stop.seat).episode_return


def _draws(game: AnyGame, stop: Stop, series: int, count: int) -> list[float]:
    """A game that cannot redraw its secrets is stopped after as many moves on other seeds."""
    episode, rests = stop.sample.episode, []
    for seed in training_seeds(derive_seed(episode.seed, f"{stop.moves}/{series}"), count):
        twin = game.resample(stop.state, stop.seat, seed)
        if twin is None:
            states = play_sample(game, episode.task, seed, stop.sample.spec).states
            twin = states[min(stop.moves, len(states) - 1)]
        rests.append(_rest(game, stop, twin) if game.to_move(twin) else 0.0)
    return rests


def _upper_bound(draws: Sequence[float], errors: float) -> float:
    return fmean(draws) + errors * float(np.std(draws, ddof=1)) / float(np.sqrt(len(draws)))
