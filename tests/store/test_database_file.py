"""The SQLite file: what a plain copy of it holds, and who can read it."""

import os
import shutil
import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from longgame.board import organiser as organising
from longgame.board.organiser import Organiser
from longgame.store import StoreError, database, open_database
from longgame.store.tables import archive_parts
from support.board import opened, scored

OLD = Path(__file__).parents[1] / "formats" / "database-v2.db"


@pytest.fixture
def cup(tmp_path):
    with opened(tmp_path / "cup.db") as made:
        yield made


@contextmanager
def copy_of(engine, folder):
    with Organiser(shutil.copy(database.name_of(engine), folder / "copy.db")) as copy:
        yield copy


@contextmanager
def held_read(engine):
    with closing(sqlite3.connect(database.name_of(engine), check_same_thread=False)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM competitions")
        yield reader


def test_a_plain_copy_holds_each_thing_that_was_announced(cup, tmp_path):
    organiser = cup.organiser

    def facts(of):
        listed = [each.model_dump(exclude={"now"}) for each in of.competitions()]
        return listed, of.entrants("cup")

    def publish():
        cup.judge(scored(1), scored(2))
        organiser.final_board("cup")

    for change in (
        lambda: organiser.open("more", title="More", closes="1d"),
        lambda: organiser.issue("cup", "Bo"),
        lambda: organiser.revoke("cup", "Bo"),
        lambda: cup.send(b"one"),
        lambda: organiser.close("cup", early=True),
        publish,
    ):
        before = facts(organiser)
        with held_read(cup.engine) as reader:
            finishing = threading.Timer(0.1, reader.rollback)
            finishing.start()
            change()
            with copy_of(cup.engine, tmp_path) as copy:
                assert facts(copy) == facts(organiser) != before
            finishing.join()


def test_what_a_read_keeps_out_of_the_file_is_not_announced_and_can_be_repeated(cup, monkeypatch):
    monkeypatch.setattr(organising, "WAIT_SECONDS", 0)
    monkeypatch.setattr(database, "CHECKPOINT_SECONDS", 0.01)
    changes = (
        lambda: cup.organiser.open("more", title="More", closes="1d"),
        lambda: cup.organiser.issue("cup", "Bo"),
        lambda: cup.organiser.revoke("cup", "Ada"),
        lambda: cup.organiser.close("cup", early=True),
    )
    for change in changes:
        with held_read(cup.engine), pytest.raises(StoreError, match="keeps a read open"):
            change()
        change()
    assert [each.revoked for each in cup.organiser.entrants("cup")] == [True, False, False]


def test_the_log_stays_small_and_the_file_whole_while_writes_go_on_beside_readers(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(database, "CHECKPOINT_BYTES", 2**17)
    with opened(tmp_path / "cup.db") as cup:
        for position in range(60):
            with held_read(cup.engine) as reader:
                finishing = threading.Timer(0.01, reader.rollback)
                finishing.start()
                with database.writing(cup.engine) as connection:
                    part = {"sha256": "a", "position": position, "data": bytes(3000)}
                    connection.execute(archive_parts.insert(), part)
                finishing.join()
            assert (tmp_path / "cup.db-wal").stat().st_size < 2**18
            with copy_of(cup.engine, tmp_path) as copy, copy.engine.connect() as connection:
                assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"


def modes(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.glob("cup.db*")}


PRIVATE = dict.fromkeys(["cup.db", "cup.db-wal", "cup.db-shm"], 0o600)


@pytest.mark.parametrize("name", ["cup.db", "link"])
def test_a_new_database_is_private_from_the_start_under_any_umask(tmp_path, monkeypatch, name):
    monkeypatch.setattr(database, "_make_private", lambda _: None)
    (tmp_path / "link").symlink_to("cup.db")
    usual = os.umask(0)
    try:
        with opened(tmp_path / name):
            assert modes(tmp_path) == PRIVATE
    finally:
        os.umask(usual)


def test_an_older_database_is_made_private_with_its_log(tmp_path):
    shutil.copy(OLD, tmp_path / "cup.db").chmod(0o666)
    with closing(sqlite3.connect(tmp_path / "cup.db")) as older:
        older.executescript("PRAGMA journal_mode = WAL; SELECT count(*) FROM episodes")
        assert set(modes(tmp_path).values()) == {0o666}
        open_database(tmp_path / "cup.db").dispose()
        assert modes(tmp_path) == PRIVATE


def test_a_file_that_is_no_database_keeps_its_mode(tmp_path):
    (tmp_path / "cup.db").write_text("my notes " * 100)
    (tmp_path / "cup.db").chmod(0o644)
    with pytest.raises(StoreError):
        open_database(tmp_path / "cup.db")
    assert modes(tmp_path) == {"cup.db": 0o644}


def test_tokens_that_are_redirected_to_a_file_are_private(cup, tmp_path):
    saved = tmp_path / "tokens.txt"
    with saved.open("w") as file:
        saved.chmod(0o644)
        command = ["board", "issue", "cup", "Bo", f"--db={tmp_path}/cup.db"]
        subprocess.run([sys.executable, "-m", "longgame", *command], stdout=file, check=True)
    assert (saved.read_text().split()[1], stat.S_IMODE(saved.stat().st_mode)) == ("Bo", 0o600)
