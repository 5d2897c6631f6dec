"""Dependencies that are installed only on request."""

from collections.abc import Iterator
from contextlib import contextmanager

from longgame.core.errors import LonggameError


class MissingExtraError(LonggameError, ImportError):
    """Something was asked for whose extra is not installed."""


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an extra, so that a missing one gives the line that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package == "longgame":
            raise
        raise MissingExtraError(
            f"This needs {package}. Install it with: pip install 'longgame[{extra}]'"
        ) from None
