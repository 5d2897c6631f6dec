"""Luck-adjusted results: the objective less terms whose mean is exactly zero for any agent.

They are control variates, as in poker's AIVAT. A term's factor is fitted on the other episodes, so
it owes nothing to the term that it multiplies, and the mean stays that of the raw objective.

    scores = run_job(Job(game, task, seat, specs, seeds, adjust=True))
    scores.adjusted  # one objective for each scored episode
"""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.agents import make_agents
from longgame.core import AnyGame, AnyPlayable, Episode, Game, Player, Tally
from longgame.core.episode import Luck
from longgame.core.intervals import Estimate
from longgame.core.seeds import sibling_seeds
from longgame.match import Match, play_matches
from longgame.match.verify import recorded_moves, replayed

FRESH_SEEDS = 6
"""On which a script plays for each episode. With n, its term keeps n / (n + 1) of its worth."""
LEAST_TO_FIT = 6
RIDGE, SHRINKAGE, CAUTION = 4.0, 2.0, 1.5
"""Chosen on training seeds, for runs of 20 episodes."""
MOST_REMEMBERED = 100_000

_remembered: dict[tuple[object, ...], Luck] = {}


def why_unadjusted(game: AnyPlayable, seat: str) -> str | None:
    """Why a seat's luck cannot be measured, if it cannot."""
    if not isinstance(game, Game):
        return f"{game.name} cannot be branched and has no scripts, so its luck cannot be measured."
    if has_hooks(game) or game.luck_scripts(seat):
        return None
    return f"{game.name} has no honest script for the {seat}, so its luck cannot be measured."


def has_hooks(game: AnyGame) -> bool:
    return type(game).luck is not Game.luck or type(game).expected is not Game.expected


def episode_luck(game: AnyGame, episode: Episode, seat: str) -> Luck:
    """The luck that a seat had in a finished episode of `game`."""
    moves = recorded_moves(game, episode)
    return measure(game, episode.task, episode.seed, seat, episode.agents, moves)


def measure(
    game: AnyGame,
    task: str,
    seed: int,
    seat: str,
    players: Mapping[str, Player],
    moves: Sequence[tuple[str, object]],
) -> Luck:
    """By the game's own hooks or, without them, by how its scripts do on the seed."""
    # What an oracle can foresee is no luck, so the hooks' terms would not average 0.
    if moves and has_hooks(game) and not any(player.oracle for player in players.values()):
        path = replayed(game, task, seed, moves)
        last, dice = path[-1].after, game.luck(path, seat, seed)
        expected, outcome = game.expected(last, seat), game.outcome(last)
        if outcome and (dice or expected is not None):
            exact = 0.0 if expected is None else outcome.objectives[seat] - expected
            return Luck(exact, tuple(dice))
    table = scripted_table(game, players) | {seat: ""}
    # It is the same for every agent in the seat, so a ladder works it out once.
    key = type(game), game.options.model_dump_json(), task, seat, *table.values(), seed
    if (luck := _remembered.get(key)) is None:
        seeds, terms = [seed, *sibling_seeds(seed, "luck", FRESH_SEEDS)], []
        for script in game.luck_scripts(seat):
            own, *fresh = play_scripts(game, task, seat, table | {seat: script}, seeds)
            terms.append(own.objective - fmean(each.objective for each in fresh))
        if len(_remembered) >= MOST_REMEMBERED:
            _remembered.clear()
        luck = _remembered[key] = Luck(0.0, tuple(terms))
    return luck


def scripted_table(game: AnyGame, players: Mapping[str, Player]) -> dict[str, str]:
    """The game's own scripts keep their seats, and its default agents take the rest."""
    return {
        seat: spec
        if (spec := players[seat].spec) in {"random", *game.baselines(seat), *game.exploits(seat)}
        else game.default_agent(seat)
        for seat in game.seats
    }


def play_scripts(
    game: AnyGame, task: str, seat: str, specs: Mapping[str, str], seeds: Sequence[int]
) -> list[Tally]:
    agents = make_agents(game, specs)
    if (tallies := game.play_batched(task, seeds, agents[seat])) is not None:
        return tallies
    matches = [Match(game, task, seed) for seed in seeds]
    play_matches(matches, agents)
    return [match.tally(seat) for match in matches]


def adjusted(objectives: NDArray[np.float64], lucks: Sequence[Luck]) -> NDArray[np.float64]:
    """One agent's objectives on one task, each less its luck.

    They are then spread a little about their mean, so that an interval made from them in the usual
    way allows for the error in the factors.
    """
    count, values = len(lucks), objectives - np.array([luck.exact for luck in lucks], np.float64)
    terms = np.array([*zip_longest(*(luck.fitted for luck in lucks), fillvalue=0.0)]).T
    if count < LEAST_TO_FIT or not terms.any():
        return values
    common = terms.mean(axis=1, keepdims=True)
    terms = np.hstack([common, terms - common])
    factors = _factors(values, terms)
    rest = values - (factors * terms).sum(axis=1)
    jackknife = (count - 1) * (factors @ terms.mean(axis=0)).var()
    variance = max(rest.var(), min(values.var(), rest.var() + CAUTION * count * jackknife))
    return np.asarray(rest.mean() + (rest - rest.mean()) * (variance / (rest.var() or 1)) ** 0.5)


def _factors(values: NDArray[np.float64], terms: NDArray[np.float64]) -> Any:
    """For each episode, ridge regression on all the others, shrunk by James and Stein's rule.

    The first term is the mean of the rivals, and goes free of the ridge. The shrinking leaves an
    agent's figure as it is where the terms say nothing about it.
    """
    count, width = terms.shape
    data = np.column_stack([terms, values])
    data -= data.mean(axis=0)
    scatter = data.T @ data - data[:, :, None] * data[:, None, :] * count / (count - 1)
    inputs, cross, total = scatter[:, :-1, :-1], scatter[:, :-1, -1], scatter[:, -1, -1]
    ridge = RIDGE * inputs[:, :1, :1] / count * np.diag(np.arange(width) > 0)
    ridge += 1e-9 * (terms**2).sum() * np.eye(width)
    factors = np.linalg.solve(inputs + ridge, cross[..., None])[..., 0]
    explained = (factors * cross).sum(axis=1)
    by_chance = SHRINKAGE * (total - explained).clip(0) / (count - 3)
    return factors * (1 - by_chance / np.maximum(explained, by_chance).clip(1e-300))[:, None]


def narrowed(raw: Estimate, before: NDArray[np.float64], after: NDArray[np.float64]) -> Estimate:
    """A raw figure's interval, moved to the adjusted mean and scaled by the change in spread.

    It is for win rates, whose intervals keep their caution where nearly all are won or lost.
    """
    mean, ratio = float(after.mean()), float(after.std() / before.std()) if before.std() else 1.0
    return Estimate(mean, mean + ratio * (raw.low - raw.mean), mean + ratio * (raw.high - raw.mean))
