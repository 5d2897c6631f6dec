import errno
import os

import pytest

from longgame.core import UsageError
from longgame.core.files import FileKind, SaveError, write_atomically


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    path = tmp_path / "kept"
    write_atomically(path, b"old")

    def disk_full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_is_written_through_and_stays_a_link(tmp_path):
    link = tmp_path / "link"
    link.symlink_to(tmp_path / "target")
    write_atomically(link, b"data")
    assert link.is_symlink()
    assert (tmp_path / "target").read_bytes() == b"data"


NOTE = FileKind.starting_with("a note", b"note")


@pytest.mark.parametrize("old", [None, b"", b"note 1"])
def test_a_kind_replaces_nothing_an_empty_file_or_its_own(old, tmp_path):
    if old is not None:
        (tmp_path / "file").write_bytes(old)
    NOTE.require_writable(tmp_path / "file")
    NOTE.write(tmp_path / "file", b"note 2")
    assert (tmp_path / "file").read_bytes() == b"note 2"


@pytest.mark.parametrize("name", ["thesis", "link"])
def test_another_kind_is_refused_before_the_work_and_after_it(name, tmp_path):
    (tmp_path / "link").symlink_to("thesis")
    NOTE.require_writable(tmp_path / name)
    (tmp_path / "thesis").write_bytes(b"written meanwhile")
    with pytest.raises(UsageError, match=f"{name} is not a note"):
        NOTE.require_writable(tmp_path / name)
    with pytest.raises(SaveError, match=f"{name} is not a note"):
        NOTE.write(tmp_path / name, b"note")
    assert (tmp_path / "thesis").read_bytes() == b"written meanwhile"


def test_a_loop_of_links_is_refused_with_the_cause(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(UsageError, match="symbolic links"):
        NOTE.require_writable(tmp_path / "loop")


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "file").touch(0o600)
    NOTE.write(tmp_path / "file", b"note")
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_into_and_never_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    NOTE.require_writable(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        NOTE.write(pipe, b"note")
        assert reader.read() == b"note"
    assert pipe.is_fifo()
