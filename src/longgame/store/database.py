"""Opening a database, and bringing its tables up to date."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from platformdirs import user_data_path
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Insert,
    Table,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from longgame.core import LonggameError, UsageError
from longgame.core.files import expand_home

WAIT_SECONDS = 10
"""How long to wait for a connection, or for another writer."""
ABANDONED_SECONDS = 60
"""A machine that drops off the network would keep its transaction's locks for hours."""
CHECKPOINT_BYTES = 4 * 2**20
"""SQLite's write-ahead log is moved into the file each time that it has grown by this much."""
CHECKPOINT_SECONDS = 2
"""How long a checkpoint may keep writers waiting, while it waits for readers."""
MIGRATION_LOCK = int.from_bytes(b"longgame")

_DRIVERS = {
    "sqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
}
_FORMS = "A database is a file's path, sqlite:///PATH or postgresql://USER:PASSWORD@HOST:PORT/NAME."


class StoreError(LonggameError):
    """A database that cannot be opened, read or written."""


def open_database(location: Path | str | None = None) -> Engine:
    """Connect and migrate. By default, the database is a file in the user's data folder."""
    url = _read_url(
        str(user_data_path("longgame") / "longgame.db" if location is None else location)
    )
    engine = _sqlite(url) if url.drivername == "sqlite" else _postgresql(url)
    try:
        with explaining(engine, "open"), engine.begin() as connection:
            _migrate(connection)
        if url.drivername == "sqlite":
            _make_private(name_of(engine))
    except StoreError:
        engine.dispose()
        raise
    checkpoint(engine)
    return engine


def name_of(engine: Engine) -> str:
    """Where a database is, without its password."""
    url = engine.url
    if url.drivername == "sqlite":
        return str(url.database)
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


@contextmanager
def explaining(engine: Engine, verb: str) -> Iterator[None]:
    """Turn a database's failure into one line, without the statement and its values."""
    try:
        yield
    except SQLAlchemyError as error:
        cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
        raise StoreError(f"Cannot {verb} the database {name_of(engine)}: {cause}") from None


@contextmanager
def reading(engine: Engine) -> Iterator[Connection]:
    with explaining(engine, "read"), engine.connect() as connection:
        yield connection


@contextmanager
def writing(engine: Engine) -> Iterator[Connection]:
    """A transaction, which is committed at the end unless something is raised."""
    logged = _log_bytes(engine)
    with explaining(engine, "write to"), engine.begin() as connection:
        if engine.dialect.name == "postgresql":
            setting = "idle_in_transaction_session_timeout", f"{ABANDONED_SECONDS}s"
            connection.execute(select(func.set_config(*setting, True)))
        yield connection
    if _log_bytes(engine) // CHECKPOINT_BYTES > logged // CHECKPOINT_BYTES:
        checkpoint(engine)


def checkpoint(engine: Engine, patience: float = 0) -> bool:
    """Move every commit from SQLite's log into its file, so that a plain copy of that holds them.

    It holds up no reader. False if an old read, or a full disk, still prevents it after `patience`
    seconds of trying. The commits are safe in the log either way.
    """
    deadline = time.monotonic() + patience
    while engine.dialect.name == "sqlite":
        with suppress(SQLAlchemyError), engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {CHECKPOINT_SECONDS * 1000:.0f}")
            try:
                _, logged, moved = connection.exec_driver_sql(
                    "PRAGMA wal_checkpoint(RESTART)"
                ).one()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000:.0f}")
            # Both are -1 while another connection is at it.
            if moved == logged >= 0:
                break
        if time.monotonic() >= deadline:
            return False
        # Writers that were kept waiting look again within a tenth of a second.
        time.sleep(0.2)
    return True


def insert_new(engine: Engine, table: Table) -> Insert:
    """An insert that passes over the rows that are there already."""
    dialect = sqlite if engine.dialect.name == "sqlite" else postgresql
    statement: Insert = dialect.insert(table).on_conflict_do_nothing()
    return statement


def _read_url(location: str) -> URL:
    # The messages leave the location out, since it may hold a password.
    try:
        url = make_url(location) if "://" in location else URL.create("sqlite", database=location)
    except (ArgumentError, ValueError):
        raise UsageError(_FORMS) from None
    driver = _DRIVERS.get(url.get_backend_name())
    if driver is None or (
        driver == "sqlite" and (url.host or url.database in (None, "", ":memory:"))
    ):
        raise UsageError(_FORMS)
    return url.set(drivername=driver)


def _postgresql(url: URL) -> Engine:
    patient = url.set(query={"connect_timeout": str(WAIT_SECONDS), **url.query})
    return create_engine(patient, pool_pre_ping=True)


def _sqlite(url: URL) -> Engine:
    # SQLite keeps its log beside the file that a link leads to.
    path = Path(os.path.realpath(expand_home(str(url.database))))
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        # A file that exists is not opened: closing it would drop this process's locks on it.
        with suppress(FileExistsError):
            path.touch(0o600, exist_ok=False)
    except OSError as error:
        raise StoreError(f"Cannot make the database {path}: {error.strerror}.") from None
    engine = create_engine(url.set(database=str(path)), connect_args={"timeout": WAIT_SECONDS})
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _make_private(database: str) -> None:
    """It holds secret banks and open matches. SQLite gives a new log the mode of the file."""
    for path in (Path(database + suffix) for suffix in ("", "-wal", "-shm")):
        try:
            with suppress(FileNotFoundError):
                if path.is_file() and (mode := path.stat().st_mode) & 0o077:
                    path.chmod(mode & 0o700)
        except OSError as error:
            raise StoreError(
                f"Other users can read {path}, which holds secrets, and that cannot be changed: "
                f"{error.strerror}. Run this as its owner, on a disk that keeps permissions."
            ) from None


def _log_bytes(engine: Engine) -> int:
    if engine.dialect.name == "sqlite":
        with suppress(OSError):
            return Path(f"{engine.url.database}-wal").stat().st_size
    return 0


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    """Let readers work beside the writer, and make each commit wait for the disk."""
    connection.execute("PRAGMA synchronous = FULL")
    # SQLite's own checkpoints skip the pages that a reader needs, which leaves a file that cannot
    # be opened without its log. `writing` makes whole ones, when the log outgrows this size.
    connection.execute("PRAGMA wal_autocheckpoint = 0")
    connection.execute(f"PRAGMA journal_size_limit = {CHECKPOINT_BYTES - 1}")
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # SQLite does not wait its turn for this one, when two servers meet on a new file.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _migrate(connection: Connection) -> None:
    # Servers that start together must not both make the tables.
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "longgame.store:migrations")
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    found = MigrationContext.configure(connection).get_current_revision()
    if found is not None and found not in known:
        raise StoreError(
            f"The database {name_of(connection.engine)} is at version {found}, which comes from a "
            f"newer Longgame or another program. This one knows up to {max(known)}."
        )
    command.upgrade(config, "head")
