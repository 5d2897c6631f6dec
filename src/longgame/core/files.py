"""Reading a file within a limit, and writing one so that nothing is lost.

A file is whole or untouched, replaces only its own kind, and takes no result down with it.
"""

import errno
import json
import os
import re
import shutil
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from longgame.core.errors import LonggameError, RecordError, UsageError, quote

DRAFTS = f".{'[0-9a-f]' * 32}.tmp"
"""The glob of what a killed `write_atomically` leaves behind."""
_FIRST_FAILURE = threading.Lock()
HEAD_BYTES = 2**16
MAX_JSON_BYTES = 64 * 2**20

T = TypeVar("T")


class SaveError(RecordError, OSError):
    """A file that could not be written."""

    result: object = None
    """What the call would have returned, if its work was done."""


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
        if not _is_stream(path):
            folder = path.resolve().parent
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror} ({error.filename}).") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name `path` in a failure. A full disk's error names no file, and others name a draft."""
    try:
        yield
    except OSError as error:
        raise SaveError(f"Cannot write {path}: {error.strerror}.") from None


def write_atomically(path: Path, data: bytes) -> None:
    """Replace whatever is at `path` in one step. Where a user may have a file, use a `FileKind`."""
    with writing(path):
        if _is_stream(path):
            own = _own_descriptor(path)
            with open(own or path, "wb", closefd=not own) as stream:
                stream.write(data)
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("xb") as file:
                # A private file stays private, on any disk that has permissions.
                with suppress(OSError):
                    shutil.copymode(path, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        # So that files outlast a power cut in the order of their writing. Windows cannot do it.
        with suppress(OSError):
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


@dataclass(frozen=True)
class FileKind:
    """What a writer makes, and so all that it may replace, besides an empty file."""

    name: str
    """With its article, as in "an episode's record"."""
    recognises: Callable[[Path], object]
    """It may raise what parsing another kind of file would."""

    @classmethod
    def starting_with(cls, name: str, pattern: bytes) -> Self:
        def recognises(path: Path) -> object:
            with path.open("rb") as file:
                return re.match(pattern, file.read(HEAD_BYTES), re.DOTALL)

        return cls(name, recognises)

    @classmethod
    def json_with(cls, name: str, *keys: str) -> Self:
        def recognises(path: Path) -> bool:
            fields = json.loads(read_within(path, MAX_JSON_BYTES, UsageError))
            return isinstance(fields, dict) and all(key in fields for key in keys)

        return cls(name, recognises)

    def require_writable(self, path: Path | str) -> None:
        """Call it before the work starts."""
        require_writable(path)
        self.require_replaceable(Path(path))

    def write(self, path: Path, data: bytes) -> None:
        """It looks again, since the work may have taken hours."""
        self.require_replaceable(path, SaveError)
        write_atomically(path, data)

    def require_replaceable(self, path: Path, refusal: type[LonggameError] = UsageError) -> None:
        require_possible(path, refusal)
        try:
            if _is_stream(path) or not path.exists():
                return
            if path.is_dir():
                raise refusal(f"Cannot write {path}: it is a folder.")
            with suppress(ValueError, LookupError, TypeError, RecursionError, LonggameError):
                if path.is_file() and (not path.stat().st_size or self.recognises(path)):
                    return
        except OSError as error:
            raise refusal(f"Cannot write {path}: {error.strerror}.") from None
        raise refusal(
            f"{path} is not {self.name}, and would be replaced. Move it, or name another place."
        )


class Saves:
    """Writes whose failure must not cost the result: it is raised at the end, with the result."""

    def __init__(self) -> None:
        self.failure: SaveError | None = None

    @contextmanager
    def attempt(self, on_first: Callable[[SaveError], None] | None = None) -> Iterator[None]:
        """Of all the attempts that fail, in any thread, only one is told with `on_first`."""
        try:
            yield
        except SaveError as error:
            with _FIRST_FAILURE:
                self.failure = self.failure or error
            if on_first and self.failure is error:
                on_first(error)

    def finish(self, result: T) -> T:
        if self.failure:
            self.failure.result = result
            raise self.failure
        return result


def _is_stream(path: Path) -> bool:
    """A pipe, a terminal or our own output. It is written into: a rename would destroy it."""
    with suppress(FileNotFoundError):
        # Unlike the tests below, this raises on a loop of links.
        path.stat()
    return path.is_fifo() or path.is_char_device() or bool(_own_descriptor(path))


def _own_descriptor(path: Path) -> int | None:
    """For a link such as /dev/stdout, which may lead to a log that a shell has opened."""
    for descriptor in (1, 2) if path.is_symlink() else ():
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None
