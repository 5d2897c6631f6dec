"""Marking the entries that cannot be told apart from the leader.

All play the same worlds, so they are compared world by world. That is done as each is scored,
which leaves a board quick to read.
"""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from longgame.board.competitions import ENTRIES
from longgame.board.models import Stage
from longgame.board.standings import RANKING, on_board
from longgame.core.intervals import estimate_mean
from longgame.store.tables import scored_games, scorings

XP_TYPE = "<u4"


def mark_ties(
    connection: Connection, competition: str, stage: Stage, newcomer: int, xp: Sequence[int]
) -> None:
    """Keep the games of a scoring that has just joined a board, and bring the marks up to date."""
    packed = zlib.compress(np.array(xp, XP_TYPE).tobytes())
    connection.execute(scored_games.insert().values(scoring=newcomer, xp=packed))
    board = on_board(competition, stage)
    leader = connection.execute(
        select(scorings).select_from(ENTRIES).where(board).order_by(*RANKING).limit(1)
    ).one()
    outdated = board if leader.number == newcomer else scorings.c.number == newcomer
    connection.execute(scorings.update().where(outdated).values(tied_with_leader=False))
    # A difference's interval is never wider than the two intervals together, so those that do not
    # overlap the leader's need no closer look.
    near = outdated, scorings.c.high >= leader.low, scorings.c.number != leader.number
    best = _games(connection, leader.number)
    for number in connection.scalars(select(scorings.c.number).where(*near)).all():
        if estimate_mean(best - _games(connection, number)).low <= 0:
            tied = scorings.update().where(scorings.c.number == number)
            connection.execute(tied.values(tied_with_leader=True))


def _games(connection: Connection, scoring: int) -> NDArray[np.float64]:
    query = select(scored_games.c.xp).where(scored_games.c.scoring == scoring)
    packed = connection.execute(query).scalar_one()
    return np.frombuffer(zlib.decompress(packed), XP_TYPE).astype(np.float64)
