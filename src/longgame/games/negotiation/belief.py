"""Redrawing the other side's brief and style to fit the moves that it has made."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from longgame.core import Sitting, Stream
from longgame.core.seeds import derive_seed
from longgame.games.negotiation import rules
from longgame.games.negotiation.briefs import POINTS_PER_PERCENT, Side
from longgame.games.negotiation.clauses import ROLES
from longgame.games.negotiation.players.bayesian import Bayesian
from longgame.games.negotiation.rules import State
from longgame.games.negotiation.stakes import measure_stakes


def redraw(state: State, seat: int, seeds: Sequence[int]) -> Iterator[tuple[State, int]]:
    """By `bayesian`'s posterior. The seed is one with which `opponent` takes the drawn style."""
    view, styles = rules.make_view(state, seat), state.table.task.styles
    reader = Bayesian(view, Stream(0, "belief"))
    reader.move(view)
    posterior = reader.posterior
    cumulative = np.exp(posterior.log_chances - posterior.log_chances.max()).cumsum()
    for seed in seeds:
        cell = cumulative.searchsorted(cumulative[-1] * Stream(seed, "belief").random())
        style, index = divmod(int(cell), posterior.prior.size)
        like = posterior.prior.sides[index]
        limits = like.reservation // POINTS_PER_PERCENT, like.dealbreaker_clause, like.ruled_out
        other = Side(1 - seat, like.percents, *limits)
        stakes = measure_stakes((other, reader.side) if seat else (reader.side, other))
        keys = (derive_seed(seed, str(attempt)) for attempt in count())
        streams = ((key, Sitting.of(view.task_id, key, ROLES[1 - seat]).stream) for key in keys)
        key = next(k for k, stream in streams if stream.choice(styles) == styles[style])
        yield rules.resample(state, seat, seed, stakes), key
