"""Writing a file so that it is either whole or untouched."""

import os
import tempfile
import uuid
from pathlib import Path

from longgame.core.errors import UsageError


def require_writable(given: Path | str) -> None:
    """Refuse a place that cannot be written to, before the work that would be lost there."""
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
    finally:
        draft.unlink(missing_ok=True)
