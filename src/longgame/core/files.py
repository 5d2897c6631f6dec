"""Reading a file within a limit, and writing one so that it is either whole or untouched."""

import errno
import os
import tempfile
import uuid
from pathlib import Path

from longgame.core.errors import LonggameError, UsageError, quote


def expand_home(path: Path | str) -> Path:
    """As in a shell, `~name` stays as it is if there is no such user."""
    try:
        return Path(path).expanduser()
    except (RuntimeError, ValueError):
        return Path(path)


def require_possible(path: Path | str, refusal: type[LonggameError] = UsageError) -> None:
    """Refuse a name that no file could have. Even `Path.exists` raises on a long one."""
    try:
        Path(path).stat()
    except ValueError:
        raise refusal(f"No file can have the characters in {quote(str(path))}.") from None
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            raise refusal(f"{quote(str(path))} is too long to name a file.") from None


def read_within(path: Path | str, most_bytes: int, refusal: type[LonggameError]) -> bytes:
    require_possible(path, refusal)
    try:
        with Path(path).open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise refusal(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > most_bytes:
        raise refusal(f"{path} is over the limit of {most_bytes >> 20} MB.")
    return data


def require_writable(given: Path | str) -> None:
    """Refuse a place that cannot be written to, before the work that would be lost there."""
    require_possible(given)
    path = Path(given)
    try:
        if path.is_dir() or str(given).endswith(("/", os.sep)):
            raise UsageError(f"Cannot write {given}: it is a folder.")
        if not path.exists() or path.is_file():
            folder = path.resolve().parent
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror} ({error.filename}).") from None


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` with `data` in one step, making its folder if need be."""
    if path.exists() and not path.is_file():
        # Renaming over a device or a pipe would destroy it.
        path.write_bytes(data)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        # A full disk's error names no file, and others name the draft.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
