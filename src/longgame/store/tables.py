"""The tables as they are today. Each change to them needs a file in `migrations/versions`."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite would drop the time zone, and PostgreSQL would answer in its own."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


# SQLite numbers rows only if the key is a plain INTEGER.
_NUMBER = BigInteger().with_variant(Integer, "sqlite")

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
    Column("number", _NUMBER, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("finished_at", Moment, nullable=False),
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
    Column("chosen_seed", Boolean),
    Column("played", Text, nullable=False, server_default="unknown"),
    Index(None, "game", "number"),
    Index(None, "game", "reason", "played"),
)

# A match or a race. `journals.py` says how servers share these.
journals = Table(
    "journals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("setup", Text, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("owner", Text),
    Column("claim", Text),
    Column("expires_at", Moment),
    Index(None, "is_open"),
    Index(None, "expires_at"),
)

journal_entries = Table(
    "journal_entries",
    metadata,
    Column("journal", ForeignKey(journals.c.id), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("entry", Text, nullable=False),
)

competitions = Table(
    "competitions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("prize", Text, nullable=False),
    Column("opens_at", Moment, nullable=False),
    Column("closes_at", Moment, nullable=False),
    Column("closed_at", Moment),
    Column("published_at", Moment),
    Column("evaluator", Text, nullable=False),
    Column("rules_version", Integer, nullable=False),
    Column("worlds", Integer, nullable=False),
    Column("public_banks", JSON, nullable=False),
    Column("secret_banks", JSON, nullable=False),
    Column("salt", Text, nullable=False),
    Column("commitment", Text, nullable=False),
)

entrants = Table(
    "entrants",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("competition", ForeignKey(competitions.c.id), nullable=False),
    Column("name", Text, nullable=False),
    # The token's SHA-256, or null once it is revoked.
    Column("token_hash", Text, unique=True),
    UniqueConstraint("competition", "name"),
)

submissions = Table(
    "submissions",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("entrant", ForeignKey(entrants.c.number), nullable=False),
    Column("sha256", Text, nullable=False),
    Column("submitted_at", Moment, nullable=False),
    UniqueConstraint("entrant", "sha256"),
)

# In parts, so that the server never holds a whole archive to take it or to hand it out.
archive_parts = Table(
    "archive_parts",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# A submission on one stage's banks: a job in the queue at first, and then its result.
scorings = Table(
    "scorings",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("competition", ForeignKey(competitions.c.id), nullable=False),
    Column("submission", ForeignKey(submissions.c.number), nullable=False),
    Column("stage", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    # When a worker may next take it. One that has it keeps moving this on.
    Column("due_at", Moment, nullable=False),
    Column("fault", Text),
    Column("reason", Text),
    Column("evaluator", Text),
    Column("mean_xp", Double),
    Column("low", Double),
    Column("high", Double),
    Column("per_seed", JSON),
    Column("tied_with_leader", Boolean),
    UniqueConstraint("submission", "stage"),
    Index(None, "status", "due_at"),
    Index(None, "competition", "stage", "status"),
)

scored_games = Table(
    "scored_games",
    metadata,
    Column("scoring", ForeignKey(scorings.c.number), primary_key=True),
    # Each world's XP as a little-endian uint32, compressed with zlib.
    Column("xp", LargeBinary, nullable=False),
)
