"""Opening what a user names: `champion`, an archive, a checkpoint or a run folder."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from longgame.core.files import expand_home, require_possible
from longgame.loot_learning.formats.architectures import EntryError, StoredModel
from longgame.loot_learning.formats.archive import (
    LENGTH_BYTES,
    MAX_ARCHIVE_BYTES,
    MIB,
    read_archive,
)
from longgame.loot_learning.formats.checkpoint import read_checkpoint

CHAMPION = "champion"
BEST_CHECKPOINT = "best.safetensors"
MAX_CHECKPOINT_BYTES = 256 * MIB

Source = Path | str


@dataclass(frozen=True)
class Opened:
    path: Path
    sha256: str
    model: StoredModel
    is_archive: bool


def open_source(source: Source, *, archive_only: bool = False) -> Opened:
    path = _locate(source)
    with naming(source):
        data, is_archive = _read(path)
        if archive_only and not is_archive:
            raise EntryError(
                "It is a checkpoint, not a ZIP. Make an archive with `longgame entry pack`.", 1
            )
        model = read_archive(data) if is_archive else read_checkpoint(data)[0]
    return Opened(path, hashlib.sha256(data).hexdigest(), model, is_archive)


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Put the file's name before a refusal."""
    try:
        yield
    except EntryError as error:
        error.args = (f"{source}: {error}",)
        raise


def _locate(source: Source) -> Path:
    if source == CHAMPION:
        return Path(__file__).with_name("champion.zip")
    require_possible(source, EntryError)
    path = expand_home(source)
    return path / BEST_CHECKPOINT if path.is_dir() else path


def _read(path: Path) -> tuple[bytes, bool]:
    """A file's bytes, and whether it should be taken for an archive."""
    try:
        if not path.is_file():
            no_checkpoint = path.name == BEST_CHECKPOINT and path.parent.is_dir()
            raise EntryError(
                f"The folder has no {BEST_CHECKPOINT}, which a run writes at its first checkpoint."
                if no_checkpoint
                else "There is no such file."
            )
        with path.open("rb") as file:
            start = file.read(LENGTH_BYTES + 1)
            is_archive = start[LENGTH_BYTES:] != b"{" or start.startswith(b"PK\x03\x04")
            limit = MAX_ARCHIVE_BYTES if is_archive else MAX_CHECKPOINT_BYTES
            data = start + file.read(limit + 1 - len(start))
    except OSError as error:
        raise EntryError(f"It cannot be read: {error.strerror}.") from None
    if not is_archive and len(data) > limit:
        raise EntryError("A checkpoint may be at most 256 MiB.")
    return data, is_archive
