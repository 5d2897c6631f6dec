import socket
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text

from longgame.board.organiser import Organiser
from longgame.core import UsageError
from longgame.store import EpisodeStore, StoreError, Summary, open_database
from longgame.store.tables import episodes, metadata
from support.postgres import administer, new_postgres_database

AWKWARD = "'); DROP TABLE episodes; -- \u202e 🎲"


def finished(number, game="heist", reason="caught"):
    seat = {
        "agent": AWKWARD,
        "oracle": False,
        "return": 0.1 + 0.2,
        "objective": 1e-300,
        "forfeited": True,
    }
    summary = Summary(
        id=f"{number:032x}",
        finished_at=datetime(2026, 1, 2, 3, 4, 5, 678901, UTC),
        source="match",
        game=game,
        rules_version=1,
        options={"note": "\0"},
        task=AWKWARD,
        seed=str(2**64 - 1),
        turns=number,
        reason=reason,
        truncated=False,
        seats={"z": seat, "a": seat},
    )
    return summary, bytes(range(256)) * number


@pytest.fixture
def store(database_url):
    engine = open_database(database_url)
    yield EpisodeStore(engine)
    engine.dispose()


def test_an_episode_comes_back_as_it_went_in_after_reopening(store, database_url):
    summary, record = finished(3)
    store.add([(summary, record)])
    again = EpisodeStore(open_database(database_url))
    assert again.summary(summary.id).model_dump_json() == summary.model_dump_json()
    assert again.record(summary.id) == record
    assert (again.summary("other"), again.record("other")) == (None, None)
    again.engine.dispose()


@pytest.mark.parametrize("size", [1, 3, 6, 7])
def test_pages_give_each_episode_once_while_more_arrive(store, size):
    store.add([finished(number, ["heist", "cards"][number % 2]) for number in range(12)])
    found, before = store.page(size, game="cards")
    while before is not None:
        store.add([finished(100 + before, "cards")])
        more, before = store.page(size, before=before, game="cards")
        assert more
        found += more
    assert [summary.turns for summary in found] == [11, 9, 7, 5, 3, 1]


def test_adding_again_changes_nothing_and_endings_are_counted(store):
    assert store.endings() == {}
    store.add([finished(1), finished(2, reason="extracted")])
    store.add([finished(2), finished(3), finished(4, "cards", "done")])
    assert store.endings() == {"heist": {"caught": 2, "extracted": 1}, "cards": {"done": 1}}


def test_a_batch_is_stored_whole_or_not_at_all(store):
    batch = [finished(number % 3) for number in range(2500)]
    batch.append((finished(9)[0].model_copy(update={"game": None}), b""))
    with pytest.raises(StoreError, match="Cannot write to the database") as caught:
        store.add(batch)
    assert "DROP TABLE" not in str(caught.value)
    assert store.endings() == {}


def test_many_writers_lose_nothing(store):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: store.add([finished(number)]), range(64)))
    assert store.endings() == {"heist": {"caught": 64}}


def test_the_migrations_give_todays_tables(store):
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_before_competitions_is_upgraded_and_keeps_its_episodes(
    database_url, monkeypatch
):
    summary, record = finished(3)
    with monkeypatch.context() as patch:
        patch.setattr(
            command, "upgrade", lambda config, _, real=command.upgrade: real(config, "0001")
        )
        old = open_database(database_url)
    row = summary.model_dump(exclude={"chosen_seed", "played"}) | {"record": zlib.compress(record)}
    row["seats"] = {
        seat: {name: value for name, value in result.items() if name != "advisers"}
        for seat, result in summary.seats.items()
    }
    with old.begin() as connection:
        connection.execute(episodes.insert(), row)
    assert set(inspect(old).get_table_names()) == {"alembic_version", "episodes"}
    old.dispose()
    with Organiser(database_url) as organiser:
        assert organiser.open("cup", title="The Cup", closes="1d").phase == "open"
        store = EpisodeStore(organiser.engine)
        assert (store.summary(summary.id), store.record(summary.id)) == (summary, record)


def test_servers_that_start_together_share_one_migration(database_url):
    script = (
        "import sys, longgame.store as s; print(flush=True); input(); s.open_database(sys.argv[1])"
    )
    command = [sys.executable, "-c", script, database_url]
    starts = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)
    ]
    for start in starts:
        start.stdout.readline()
    for start in starts:
        start.stdin.write(b"\n")
        start.stdin.flush()
    for start in starts:
        start.communicate()
    assert [start.returncode for start in starts] == [0, 0, 0]


def test_a_database_from_a_newer_release_is_refused(store, database_url):
    with store.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match="version 9999, which comes from a newer Longgame"):
        open_database(database_url)


def test_postgresql_is_reconnected_to_and_its_password_is_never_shown():
    with new_postgres_database() as url:
        store = EpisodeStore(open_database(url.replace("postgresql:", "postgres:")))
        name = url.rpartition("/")[2]
        administer(
            f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = '{name}'"
        )
        store.add([finished(1)])
        assert store.endings() == {"heist": {"caught": 1}}
        store.engine.dispose()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(StoreError, match="Connection refused") as caught:
            open_database(
                f"postgresql://me:hunter2@127.0.0.1:{deaf.getsockname()[1]}/x?password=hunter2"
            )
    assert "hunter2" not in str(caught.value)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    path = tmp_path / "notes 100% ?.txt"
    path.write_text("my notes " * 100)
    with pytest.raises(StoreError, match="not a database"):
        open_database(path)
    assert path.read_text() == "my notes " * 100


@pytest.mark.parametrize(
    "location",
    ["", "sqlite://", "sqlite://a.db", ":memory:", "mysql://x", "://", "postgresql://a:b:c"],
)
def test_a_location_that_cannot_keep_episodes_is_refused(location):
    with pytest.raises(UsageError, match="A database is a file's path"):
        open_database(location)
