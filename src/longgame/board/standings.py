"""The board: who ranks where, and who has held the record."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Engine, select

from longgame.board.archives import archive_bytes
from longgame.board.competitions import ENTRIES, NAMING, banks_of, describe, find
from longgame.board.errors import BoardError, UnknownError
from longgame.board.models import BOARD_VERSION, MARKS, Board, Record, Row, Score, Stage
from longgame.board.terms import is_id
from longgame.core.intervals import estimate_mean
from longgame.store.database import reading
from longgame.store.tables import scored_games, scorings, submissions

RANKING = scorings.c.mean_xp.desc(), submissions.c.submitted_at, submissions.c.number

_COLUMNS = *scorings.c["submission", "tied_with_leader", *Score.model_fields], *NAMING


def on_board(competition: str, stage: Stage) -> ColumnElement[bool]:
    its_own = (scorings.c.competition == competition) & (scorings.c.stage == stage)
    return its_own & (scorings.c.status == "scored")


def read_board(
    engine: Engine, competition: str, stage: Stage | None = None, limit: int | None = None
) -> Board:
    """By default the final board if it is published, and otherwise the public one."""
    with reading(engine) as connection:
        stored = find(connection, competition)
        stage = stage or ("final" if stored.published_at else "public")
        public_xp = {}
        if stage == "final":
            if not stored.published_at:
                raise BoardError("The final board is published after the close, and not yet.")
            means = select(scorings.c.submission, scorings.c.mean_xp)
            public_xp = dict(connection.execute(means.where(on_board(competition, "public"))).all())
        ranked = connection.execute(
            select(*_COLUMNS)
            .select_from(ENTRIES)
            .where(on_board(competition, stage))
            .order_by(*RANKING)
        ).mappings()
        rows = [
            Row.model_validate(
                {
                    **each,
                    "rank": rank,
                    "submission": each["submission_id"],
                    "public_xp": public_xp.get(each["submission"]),
                }
            )
            for rank, each in enumerate(ranked, 1)
        ]
        return Board(
            version=BOARD_VERSION,
            competition=describe(connection, stored),
            stage=stage,
            banks=banks_of(stored, stage),
            marks=MARKS,
            ranked=len(rows),
            records=_records(rows),
            rows=rows[:limit],
        )


def published_archive(engine: Engine, competition: str, sha256: str) -> Iterator[bytes]:
    """A ranked entry's archive, which anyone may have once the final board is published."""
    with reading(engine) as connection:
        if not find(connection, competition).published_at:
            raise BoardError("The archives are published with the final board, and not yet.")
        ranked = select(scorings.c.number).select_from(ENTRIES)
        ranked = ranked.where(on_board(competition, "public"), submissions.c.sha256 == sha256)
        if not (is_id(sha256) and connection.execute(ranked).first()):
            raise UnknownError("No archive on the board has that SHA-256.")
    return archive_bytes(engine, sha256)


def _records(ranked: Sequence[Row]) -> list[Record]:
    """Going down the board, an entry set a record if it came before all that are above it."""
    records: list[Record] = []
    for row in ranked:
        if not records or row.submitted_at < records[-1].submitted_at:
            records.append(Record.model_validate(row, from_attributes=True))
    return records[::-1]


XP_TYPE = "<u4"


def mark_ties(
    connection: Connection, competition: str, stage: Stage, newcomer: int, xp: Sequence[int]
) -> None:
    """Keep a new scoring's games, and mark the entries that are statistically tied with the leader.

    All play the same worlds, so they are compared world by world. Doing that as each is scored
    leaves a board quick to read.
    """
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
