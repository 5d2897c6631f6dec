"""The errors that Longgame raises on purpose. Each message names the cause for a user."""

import difflib
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

QUOTE_LENGTH = 60
FAULT_LENGTH = 500
MOST_NAMES_LISTED = 20

_LIBRARY_FOLDERS = (
    str(Path(__file__).parents[1]),
    *map(sysconfig.get_path, ("stdlib", "purelib")),
    "<",
)


class LonggameError(Exception):
    """The base of every error below."""


class UsageError(LonggameError, ValueError):
    """A wrong call: an unknown name, a bad value, or a move out of turn or after the end."""


class IllegalMoveError(LonggameError, ValueError):
    """A move that cannot be read or played. `Game.step` turns it into the game's price."""


class RecordError(LonggameError):
    """A stored episode that cannot be read or written."""


class AgentError(LonggameError):
    """An agent that failed, or broke its side of the `Agent` contract."""


class LostEpisodeError(AgentError):
    """An episode that cannot go on, through no fault of its agents. It is never scored."""


class EnvError(LonggameError):
    """An outside environment that crashed, hung or could not be reached."""

    def __init__(self, message: str, is_raised: bool = False) -> None:
        super().__init__(message)
        self.is_raised = is_raised
        """Whether its own code raised an error, and it is still there."""


class UnreachableError(UsageError):
    """An outside environment that could not be opened."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class WorkerError(AgentError):
    """A process or a cluster that could not finish its jobs."""


class LeftGameError(AgentError):
    """A person who stopped playing before the end."""


def quote(value: object) -> str:
    """Show someone's input inside a message: escaped, and cut short."""
    text = repr(value)
    return text if len(text) <= QUOTE_LENGTH else text[: QUOTE_LENGTH - 3] + "..."


def unknown_name(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, and which name was probably meant."""
    names = list(known)
    if not names:
        return f"Unknown {kind} {quote(name)}. There are none."
    typed = str(name)[:QUOTE_LENGTH].lower()
    containing = [candidate for candidate in names if typed and typed in candidate]
    nearest = difflib.get_close_matches(typed, containing or names, 1, 0 if containing else 0.65)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    listed = f" Choose from: {', '.join(names)}." if len(names) <= MOST_NAMES_LISTED else ""
    return f"Unknown {kind} {quote(name)}.{hint}{listed}"


def require_known(kind: str, name: str, known: Iterable[str]) -> None:
    """Refuse a `name` that is not among the `known` ones."""
    names = tuple(known)
    if name not in names:
        raise UsageError(unknown_name(kind, name, names))


def require_between(what: str, value: int, least: int, most: int) -> None:
    """Refuse a count outside its stated limits."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value <= most:
        raise UsageError(
            f"{what} must be a whole number from {least:,} to {most:,}, not {quote(value)}."
        )


def require_flag(what: str, value: object) -> bool:
    """Refuse a switch such as the text "false", which Python would take as true."""
    if value not in (True, False):
        raise UsageError(f"{what} must be True or False, not {quote(value)}.")
    return bool(value)


def place_of(error: BaseException) -> str:
    """An error in someone's own code, with the last line of theirs that it came through."""
    frames = traceback.extract_tb(error.__traceback__)
    place = ([f for f in frames if not f.filename.startswith(_LIBRARY_FOLDERS)] or frames)[-1]
    cause = first_fault(error) if isinstance(error, ValidationError) else error
    return f"{Path(place.filename).name}, line {place.lineno}: {type(error).__name__}: {cause}"


def first_fault(error: ValidationError) -> str:
    """Put the first fault that Pydantic found on one line, led by its field."""
    fault = error.errors(include_url=False)[0]
    field = ".".join(str(part) for part in fault["loc"])
    message = fault["msg"].removeprefix("Value error, ").removesuffix(".")
    line = f"{field}: {message}" if field else message
    # Pydantic repeats a wrong key or tag whole, however long it is.
    half = FAULT_LENGTH // 2
    return line if len(line) <= FAULT_LENGTH else f"{line[:half]}...{line[-half:]}"
