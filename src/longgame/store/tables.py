"""The tables as they are today. Each change to them needs a file in `migrations/versions`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

# Named constraints can be changed by later migrations, on SQLite too.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
    }
)

episodes = Table(
    "episodes",
    metadata,
    # SQLite numbers rows only if the key is a plain INTEGER.
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("finished_at", DateTime(timezone=True), nullable=False),
    Column("source", Text, nullable=False),
    Column("game", Text, nullable=False),
    Column("rules_version", Integer, nullable=False),
    Column("options", JSON, nullable=False),
    Column("task", Text, nullable=False),
    # Neither database has an unsigned 64-bit number.
    Column("seed", Text, nullable=False),
    Column("turns", Integer, nullable=False),
    Column("reason", Text, nullable=False),
    Column("truncated", Boolean, nullable=False),
    Column("seats", JSON, nullable=False),
    # The episode's JSON Lines, compressed with zlib.
    Column("record", LargeBinary, nullable=False),
    Index(None, "game", "number"),
    Index(None, "game", "reason"),
)
