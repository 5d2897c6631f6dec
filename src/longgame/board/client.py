"""A competition from the outside, over HTTP: for entrants, and for anyone who checks the result."""

import hashlib
import json
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from longgame import entries
from longgame.board.errors import BoardError, UnknownError
from longgame.board.models import Board, Stage, Submission, Submissions
from longgame.board.saved import parse_board
from longgame.board.terms import is_id, read_id
from longgame.core import UsageError
from longgame.core.errors import quote
from longgame.core.extras import needing_extra
from longgame.loot_learning.formats.archive import MAX_ARCHIVE_BYTES, MIB

with needing_extra("board"):
    import httpx

LOCAL_SERVER = "http://127.0.0.1:8000"
PATIENCE = 120
POLL_SECONDS = 1.0

ModelT = TypeVar("ModelT", bound=BaseModel)


class Client:
    """`token` is the entrant's own, and `server_token` the one that a server may ask of all."""

    def __init__(
        self,
        competition: str,
        server: str = LOCAL_SERVER,
        *,
        token: str | None = None,
        server_token: str | None = None,
    ) -> None:
        self._server = _read_address(server)
        self._root = f"{self._server}/api/competitions/{read_id(competition)}"
        self._headers = {"Entrant-Token": _read_token(token)} if token else {}
        if server_token:
            self._headers["Authorization"] = f"Bearer {_read_token(server_token)}"

    def board(self, stage: Stage | None = None) -> Board:
        """By default the final board if it is published, and otherwise the public one."""
        reply = self._ask("GET", "/board", params={"stage": stage} if stage else None)
        return parse_board(reply, f"The reply from {self._server}")

    def archive(self, sha256: str) -> bytes:
        """A ranked entry's archive, once the final board is published."""
        data = self._ask("GET", f"/archives/{_read_part(sha256)}")
        if hashlib.sha256(data).hexdigest() != sha256:
            raise BoardError(f"The file that the server gives for {sha256} has another SHA-256.")
        return data

    def submit(self, file: Path | str) -> Submission:
        """Check an archive by the 22 rules, and upload it unless the server has it already."""
        data = Path(entries.check(file).file).read_bytes()
        sha256 = hashlib.sha256(data).hexdigest()
        for earlier in self.submissions():
            if earlier.sha256 == sha256:
                return earlier
        submission = self._own(Submission, "POST", "", content=data)
        if submission.sha256 != sha256:
            raise BoardError(f"{file} changed on its way to the server. Send it again.")
        return submission

    def submissions(self) -> list[Submission]:
        """Your own, the oldest first."""
        return self._own(Submissions, "GET", "").submissions

    def submission(self, submission: str, *, wait: bool = False) -> Submission:
        """With `wait`, return only once it is scored or refused."""
        while True:
            found = self._own(Submission, "GET", f"/{_read_part(submission)}")
            if found.status != "queued" or not wait:
                return found
            time.sleep(POLL_SECONDS)

    def _own(self, kind: type[ModelT], method: str, path: str, **more: Any) -> ModelT:
        if "Entrant-Token" not in self._headers:
            raise UsageError(
                "This needs the token that the organiser issued to you. "
                "Set LONGGAME_ENTRANT_TOKEN, or give --token."
            )
        try:
            return kind.model_validate_json(self._ask(method, f"/submissions{path}", **more))
        except ValidationError:
            raise BoardError(f"{self._server} does not answer as a Longgame server.") from None

    def _ask(self, method: str, path: str, **more: Any) -> bytes:
        body = bytearray()
        try:
            with httpx.stream(
                method, self._root + path, headers=self._headers, timeout=PATIENCE, **more
            ) as reply:
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > MAX_ARCHIVE_BYTES:
                        raise BoardError(f"A reply is at most {MAX_ARCHIVE_BYTES // MIB} MiB.")
        except httpx.HTTPError as error:
            cause = str(error).removesuffix(".") or type(error).__name__
            raise BoardError(f"No answer from {self._server}: {cause}.") from None
        if not reply.is_success:
            raise self._refusal(reply, body)
        return bytes(body)

    def _refusal(self, reply: httpx.Response, body: bytearray) -> BoardError:
        if reply.status_code == httpx.codes.UNAUTHORIZED:
            return BoardError("This server asks every visitor for its token. Give --server-token.")
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            # FastAPI's own refusal, of an unknown path, says no more than its status does.
            if (detail := str(json.loads(body)["detail"])) != reply.reason_phrase:
                is_unknown = reply.status_code == httpx.codes.NOT_FOUND
                return UnknownError(detail) if is_unknown else BoardError(detail)
        # A redirect is not followed, since the tokens would go with it.
        target = (
            f" It points to {reply.headers['location']}." if reply.has_redirect_location else ""
        )
        return BoardError(
            f"{self._root} answered {reply.status_code} {reply.reason_phrase}.{target}"
        )


def _read_address(server: str) -> str:
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(server.strip())
        if url.scheme in ("http", "https") and url.host and not (url.userinfo or url.query):
            return str(url.copy_with(fragment=None)).rstrip("/")
    raise UsageError(f"A server is an address such as {LOCAL_SERVER}, with no password or query.")


def _read_token(token: str) -> str:
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise UsageError("A token is ASCII letters, digits or marks, with no spaces.")
    return token.strip()


def _read_part(text: str) -> str:
    if not is_id(text):
        raise UsageError(f"{quote(text)} is neither a submission's id nor a SHA-256.")
    return text
