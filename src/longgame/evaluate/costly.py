"""A ladder's row in which a model plays: resumed, counted in tokens, and with losses left out."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from longgame.core import Episode, Tally, Trace, Turn
from longgame.core.agent import Costly, Lost
from longgame.core.errors import LostEpisodeError
from longgame.evaluate.jobs import Job, Tallies, as_array
from longgame.evaluate.lanes import play_in_lanes
from longgame.evaluate.shelf import Shelf

LEAST_FOR_AN_INTERVAL = 2
LOSSES_TO_GIVE_UP = 8
"""In a row, beyond those that were under way together when the server failed."""
_HOW_TO_RESUME = "Finished episodes are saved, so the same call will go on from here."


@dataclass
class ModelUse:
    """What the model in one seat did, over all of a row's scored episodes."""

    moves: int = 0
    illegal: int = 0
    overrides: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def add(self, turn: Turn) -> None:
        trace = turn.trace or Trace()
        self.moves += 1
        self.illegal += turn.error is not None
        self.overrides += trace.override is not None
        self.prompt_tokens += trace.prompt_tokens or 0
        self.completion_tokens += trace.completion_tokens or 0


@dataclass(frozen=True)
class Results:
    tallies: Tallies
    is_scored: NDArray[np.bool_]
    """For each of the ladder's seeds, whether it has a tally."""
    losses: list[str] = field(default_factory=list)
    models: dict[str, ModelUse] = field(default_factory=dict)

    @classmethod
    def of(cls, tallies: Tallies) -> Self:
        return cls(tallies, np.ones(len(tallies), np.bool_))

    def paired_with(self, other: Self) -> tuple[Tallies, Tallies]:
        """Both sides' tallies, on the seeds that neither lost."""
        both = self.is_scored & other.is_scored
        _require_enough(int(both.sum()), [*self.losses, *other.losses])
        return self.tallies[both[self.is_scored]], other.tallies[both[other.is_scored]]


def run_costly(
    job: Job, costs: Mapping[str, Costly], shelf: Shelf, advance: Callable[[int], None]
) -> Results:
    folder = shelf.folder_for(job, costs)
    tallies: dict[int, Tally] = {}
    models = {seat: ModelUse() for seat in costs}
    losses: list[str] = []

    def count(episode: Episode) -> None:
        tallies[episode.seed] = _tally(episode, job.seat)
        for turn in episode.turns:
            if turn.seat in models:
                models[turn.seat].add(turn)

    for seed in job.seeds:
        if episode := shelf.find(folder, seed):
            count(episode)
            advance(1)
    left = replace(job, seeds=[seed for seed in job.seeds if seed not in tallies])
    patience = LOSSES_TO_GIVE_UP + min(cost.concurrency for cost in costs.values())
    lost_in_a_row = 0
    with closing(play_in_lanes(left, costs, partial(shelf.keep, folder))) as endings:
        for _, ending in endings:
            if isinstance(ending, Lost):
                losses.append(ending.reason)
                lost_in_a_row += 1
            else:
                count(ending)
                lost_in_a_row = 0
            if lost_in_a_row == patience:
                raise LostEpisodeError(
                    f"{patience} episodes in a row were lost. {losses[-1]} {_HOW_TO_RESUME}"
                )
            advance(1)
    _require_enough(len(tallies), losses)
    return Results(
        as_array([tallies[seed] for seed in job.seeds if seed in tallies]),
        np.array([seed in tallies for seed in job.seeds]),
        losses,
        models,
    )


def _require_enough(scored: int, losses: list[str]) -> None:
    if scored < LEAST_FOR_AN_INTERVAL:
        raise LostEpisodeError(
            f"Too many episodes were lost to score the rest. {losses[0]} {_HOW_TO_RESUME}"
        )


def _tally(episode: Episode, seat: str) -> Tally:
    outcome, turns = episode.outcome, [turn for turn in episode.turns if turn.seat == seat]
    assert outcome is not None
    errors = [turn.error for turn in turns if turn.error is not None]
    return Tally(
        episode_return=episode.returns[seat],
        objective=outcome.objectives[seat],
        moves=len(turns),
        illegal=len(errors),
        overrides=sum(bool(turn.trace and turn.trace.override) for turn in turns),
        truncated=outcome.truncated,
        metrics=outcome.metrics.get(seat, {}),
        first_error=next(iter(errors), None),
        gave_up=any(turn.gave_up for turn in turns),
    )
