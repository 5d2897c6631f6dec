"""The review of any episode that a page can replay.

It is made from a record alone. A match has none until it has ended for every seat, so no review can
tell an open one's secrets.
"""

import hashlib
import logging
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends

from longgame.core import RecordError, UsageError
from longgame.core.episode import Json
from longgame.core.errors import WorkerError
from longgame.evaluate.review_process import review_apart
from longgame.serve.arena import audits, leaderboard, replays, scripts
from longgame.serve.arena.site import SiteDep, new_router
from longgame.serve.episode_routes import stored_record
from longgame.serve.http_errors import RefusalError

SOURCES: dict[str, Callable[..., Any]] = {
    "episodes/{id}": stored_record,
    "record": replays.file_record,
    "episode": scripts.script_record,
    "audit/episode": audits.audit_record,
    "result/episode": leaderboard.result_record,
}
"""What gives a record, by the address under which its review is."""

router = new_router()
_log = logging.getLogger(__name__)


def _add_route(path: str, source: Callable[..., Any]) -> None:
    @router.get(f"/games/{{game}}/{path}/review")
    async def review(
        record: Annotated[bytes, Depends(source)], site: SiteDep, seat: str | None = None
    ) -> Json:
        key = hashlib.sha256(record).digest(), seat
        seconds = site.pool.limits.review_seconds
        return await site.reviews.result(_review, record, seat, seconds, key=key)


def _review(record: bytes, seat: str | None, seconds: float) -> Json:
    try:
        return review_apart(record, seat, seconds)
    except RecordError as error:
        raise UsageError(f"It cannot be reviewed. {error}") from None
    except WorkerError as error:
        _log.error("%s", error)
        raise RefusalError(503, "The review did not finish. The server's log says why.") from None


for _path, _source in SOURCES.items():
    _add_route(_path, _source)
