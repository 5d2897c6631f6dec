"""What the server says when it says no. Only these messages ever reach a visitor."""

from collections.abc import Mapping, Sequence
from typing import Any

from starlette.responses import JSONResponse

from longgame.core import LonggameError
from longgame.core.errors import quote

RETRY_SECONDS = 1
_RETRYABLE = (429, 503)


class RefusalError(LonggameError):
    def __init__(self, status: int, message: str, retry_seconds: int = RETRY_SECONDS) -> None:
        super().__init__(message)
        self.status, self.retry_seconds = status, retry_seconds

    def body(self) -> dict[str, Any]:
        return {"detail": str(self)}

    def response(self) -> JSONResponse:
        headers = {"Retry-After": str(self.retry_seconds)} if self.status in _RETRYABLE else {}
        response = JSONResponse(self.body(), self.status, headers)
        if self.status == 401:
            # A browser answers only the second, which it needs for every new path.
            for challenge in ("Bearer", 'Basic realm="Longgame"'):
                response.headers.append("WWW-Authenticate", challenge)
        return response


class LostError(RefusalError):
    """An episode that cannot go on. It is neither scored nor stored."""

    def __init__(self, cause: str) -> None:
        super().__init__(410, f"The episode is lost, and was not scored. {cause}")
        self.cause = cause


class FinishedError(RefusalError):
    """A match or a race of which only the episodes are left."""

    def __init__(self, episodes: Sequence[str]) -> None:
        places = " and ".join(f"/api/episodes/{each}" for each in episodes)
        super().__init__(410, f"It has finished, and is stored at {places}.")
        self.episodes = episodes

    def body(self) -> dict[str, Any]:
        return super().body() | {"episodes": self.episodes}


FULL = "The server is full. Try again shortly."
STOPPED = "The server has stopped."
RESTARTING = "The server is stopping. Try again once it is back, and play goes on."
ELSEWHERE = "Another server on this database is playing it. Ask there, or here once that one stops."
DATABASE_DOWN = "The database is not answering. Try again shortly."


def explain_faults(faults: Sequence[Mapping[str, Any]]) -> str:
    """Put on one line what Pydantic found wrong with a request."""
    lines = []
    for fault in faults[:3]:
        place = [
            str(part) for part in fault["loc"] if part not in ("body", "query", "header", "path")
        ]
        message = fault["msg"].removeprefix("Value error, ").removesuffix(".")
        if fault["type"] == "extra_forbidden":
            lines.append(f"Unknown field {quote('.'.join(place))}.")
        elif not place:
            lines.append("Send a JSON object, with the header Content-Type: application/json.")
        else:
            lines.append(f"Bad field {quote('.'.join(place))}: {message}.")
    return " ".join(lines)
