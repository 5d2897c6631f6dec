"""Finished episodes: adding, listing, reading and counting them."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, Engine, Row, Select, func, select
from typing_extensions import TypedDict

from longgame.core.episode import Json
from longgame.store.database import insert_new, reading, writing
from longgame.store.tables import episodes

# Records shrink about fourfold at the quickest level, and little more at the others.
COMPRESSION_LEVEL = 1

SeatResult = TypedDict(
    "SeatResult",
    {
        "agent": str,
        "oracle": bool,
        "return": float,
        "objective": float,
        "forfeited": bool,
        "advisers": Annotated[tuple[str, ...] | None, Field(default=None)],
    },
)

Played = Literal["unaided", "assisted", "agents", "unknown"]
"""By remote players on their own, or with advice or a chosen seed, or by the server's agents."""


class Summary(BaseModel):
    """What a list says about a finished episode.

    `chosen_seed` says whether the request named the seed. A seat's `advisers` are the agents that
    gave it advice, and it has `forfeited` if it gave up or was idle. `chosen_seed` and `advisers`
    are null where `played` is `unknown`.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    id: str
    finished_at: datetime
    source: str
    game: str
    rules_version: int
    options: Json
    task: str
    seed: str
    turns: int
    reason: str
    truncated: bool
    seats: dict[str, SeatResult]
    chosen_seed: bool | None = None
    played: Played = "unknown"


Finished = tuple[Summary, bytes]
"""An episode's summary and its record."""

_SUMMARIES = select(episodes.c.number, *(episodes.c[name] for name in Summary.model_fields))


class EpisodeStore:
    """Every method blocks, may be called from any thread, and may raise `StoreError`."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        # With RETURNING, SQLAlchemy sends a whole batch as one statement.
        self._insert = insert_new(engine, episodes).returning(episodes.c.id)

    def add(self, finished: Sequence[Finished]) -> None:
        """Keep summaries and their records, all or none. Adding one again changes nothing."""
        with writing(self.engine) as connection:
            self.insert(connection, finished)

    def insert(self, connection: Connection, finished: Sequence[Finished]) -> None:
        """The same, as part of a transaction."""
        rows = [
            vars(summary) | {"record": zlib.compress(record, COMPRESSION_LEVEL)}
            for summary, record in finished
        ]
        connection.execute(self._insert, rows)

    def page(
        self, limit: int, *, before: int | None = None, game: str | None = None
    ) -> tuple[list[Summary], int | None]:
        """The newest episodes, and the `before` of the next page if there is one."""
        query = _SUMMARIES.order_by(episodes.c.number.desc()).limit(limit + 1)
        if before is not None:
            query = query.where(episodes.c.number < before)
        if game is not None:
            query = query.where(episodes.c.game == game)
        rows = self._read(query)
        following = rows[limit - 1].number if len(rows) > limit else None
        return [_summary(row) for row in rows[:limit]], following

    def summary(self, episode_id: str) -> Summary | None:
        rows = self._read(_SUMMARIES.where(episodes.c.id == episode_id))
        return _summary(rows[0]) if rows else None

    def record(self, episode_id: str) -> bytes | None:
        rows = self._read(select(episodes.c.record).where(episodes.c.id == episode_id))
        return zlib.decompress(rows[0].record) if rows else None

    def endings(self, played: Played | None = None) -> dict[str, dict[str, int]]:
        """For each game, how many episodes ended for each reason."""
        keys = episodes.c.game, episodes.c.reason
        counts: dict[str, dict[str, int]] = defaultdict(dict)
        query = select(*keys, func.count()).group_by(*keys)
        if played is not None:
            query = query.where(episodes.c.played == played)
        for game, reason, count in self._read(query):
            counts[game][reason] = count
        return dict(counts)

    def _read(self, query: Select[*tuple[Any, ...]]) -> Sequence[Row[*tuple[Any, ...]]]:
        with reading(self.engine) as connection:
            return connection.execute(query).all()


def _summary(row: Row[*tuple[Any, ...]]) -> Summary:
    return Summary.model_validate(row._asdict())
