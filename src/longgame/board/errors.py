"""Why a competition says no."""

from longgame.core import LonggameError, UsageError


class BoardError(LonggameError):
    """A request that a competition refuses, or a server or a file that gives no board."""


class UnknownError(BoardError, UsageError):
    """No such competition, submission or archive."""


class TokenError(BoardError):
    """A token that is no entrant's."""


class TooManyError(BoardError):
    """An entrant who has sent as much as one may, for now."""

    def __init__(self, message: str, wait_seconds: int) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds
