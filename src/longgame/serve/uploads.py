"""Receiving an entrant's archive, within limits that hold while it streams."""

import asyncio
import logging
import tempfile
from collections import Counter
from datetime import UTC, datetime
from typing import IO

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request

from longgame.board.models import Submission
from longgame.board.submissions import Sender
from longgame.serve.http_errors import FULL, RefusalError
from longgame.serve.middleware import BODY_SECONDS
from longgame.serve.settings import Limits

HOW_TO_SEND = "Send the archive itself as the body, as with curl --data-binary @FILE."

_log = logging.getLogger(__name__)


class Uploads:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._under_way: Counter[str] = Counter()
        # SQLite lets its writers race for the lock, and under a rush some would never win it.
        self._storing = asyncio.Lock()

    async def take(self, request: Request, sender: Sender) -> tuple[Submission, bool]:
        """The submission once it is committed, and whether it is new."""
        allowed = await run_in_threadpool(sender.admit)
        if request.headers.get("content-type", "").lower().startswith("multipart/"):
            raise RefusalError(415, f"A form is not read. {HOW_TO_SEND}")
        _check_size(int(request.headers.get("content-length", 0)), sender.max_bytes)
        if self._under_way[sender.token] >= allowed:
            raise RefusalError(429, "Your uploads under way use up this hour's entries.")
        if self._under_way.total() >= self.limits.uploads:
            raise RefusalError(503, FULL)
        this_one = Counter([sender.token])
        self._under_way += this_one
        try:
            with tempfile.TemporaryFile() as file:
                await self._receive(request, file, sender.max_bytes)
                arrived_at = datetime.now(UTC)
                async with self._storing:
                    return await run_in_threadpool(sender.submit, file, arrived_at)
        except OSError as error:
            _log.error("Cannot hold an upload in %s: %s", tempfile.gettempdir(), error.strerror)
            raise RefusalError(503, "The server cannot take it now. Try again shortly.") from None
        finally:
            self._under_way -= this_one

    async def _receive(self, request: Request, file: IO[bytes], max_bytes: int) -> None:
        seconds, clock = self.limits.upload_seconds, asyncio.get_running_loop().time
        deadline = clock() + seconds
        try:
            async with asyncio.timeout(min(seconds, BODY_SECONDS)) as patience:
                async for chunk in request.stream():
                    _check_size(file.tell() + len(chunk), max_bytes)
                    file.write(chunk)
                    patience.reschedule(min(deadline, clock() + BODY_SECONDS))
        except TimeoutError:
            limit = f"{seconds:,g} seconds, with no pause of {BODY_SECONDS}"
            raise RefusalError(408, f"An archive must arrive within {limit}.") from None
        except ClientDisconnect:
            raise RefusalError(400, "The upload was cut off.") from None
        if not file.tell():
            raise RefusalError(422, f"The body is empty. {HOW_TO_SEND}")


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise RefusalError(413, f"An archive is at most {max_bytes // 2**20} MiB.")
