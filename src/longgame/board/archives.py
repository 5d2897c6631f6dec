"""The archives that were sent, each kept once, under its SHA-256."""

from collections.abc import Iterator
from functools import partial
from io import BufferedIOBase
from itertools import count

from sqlalchemy import Connection, Engine, select

from longgame.store.database import insert_new, reading
from longgame.store.tables import archive_parts

PART_BYTES = 2**20


def keep_archive(connection: Connection, sha256: str, file: BufferedIOBase) -> None:
    file.seek(0)
    for position, data in enumerate(iter(partial(file.read, PART_BYTES), b"")):
        part = {"sha256": sha256, "position": position, "data": data}
        connection.execute(insert_new(connection.engine, archive_parts), part)


def archive_bytes(engine: Engine, sha256: str) -> Iterator[bytes]:
    """No connection is held between parts, so a slow download keeps nobody waiting."""
    parts = select(archive_parts.c.data).where(archive_parts.c.sha256 == sha256)
    for position in count():
        with reading(engine) as connection:
            data = connection.scalar(parts.where(archive_parts.c.position == position))
        if data is None:
            return
        yield data
