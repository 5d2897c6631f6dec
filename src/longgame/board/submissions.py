"""Taking an entrant's archives, and telling them what became of each."""

import hashlib
import math
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from io import BufferedIOBase

from sqlalchemy import ColumnElement, Connection, Engine, select

from longgame.board.archives import keep_archive
from longgame.board.competitions import ENTRIES, NAMING, Stored, find, lock, phase_at
from longgame.board.errors import BoardError, TokenError, TooManyError, UnknownError
from longgame.board.models import Result, Score, Submission
from longgame.board.queue import enqueue
from longgame.board.terms import is_id, spell_time
from longgame.loot_learning.formats.archive import MAX_ARCHIVE_BYTES
from longgame.store.database import checkpoint, reading, writing
from longgame.store.tables import entrants, scorings, submissions

HOUR = timedelta(hours=1)
RETRYING = "The evaluator failed, and will try again. That does not count against the entry."


def hash_token(token: str) -> str:
    """A token is 256 random bits, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()


@dataclass(frozen=True)
class Sender:
    """Whoever shows this token to this competition. Every method checks it afresh."""

    engine: Engine
    competition: str
    token: str
    entries_per_hour: int
    max_bytes: int = MAX_ARCHIVE_BYTES

    def admit(self) -> int:
        """Refuse an upload that could not be taken now, before any of it is read.

        Returns how many more entries the entrant may send in this hour.
        """
        now = datetime.now(UTC)
        with reading(self.engine) as connection:
            stored = find(connection, self.competition)
            entrant = self._entrant(connection)
            _require_open(stored, now)
            return self._allowance(connection, entrant, now)

    def submit(self, file: BufferedIOBase, arrived_at: datetime) -> tuple[Submission, bool]:
        """The submission, committed and queued, and whether it is new."""
        file.seek(0)
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        with writing(self.engine) as connection:
            stored = lock(connection, self.competition)
            entrant = self._entrant(connection)
            same = submissions.c.entrant == entrant, submissions.c.sha256 == sha256
            if found := _read(connection, stored, *same):
                return found[0], False
            _require_open(stored, arrived_at)
            self._allowance(connection, entrant, arrived_at)
            keep_archive(connection, sha256, file)
            new = submissions.insert().values(
                id=secrets.token_hex(16), entrant=entrant, sha256=sha256, submitted_at=arrived_at
            )
            number = connection.execute(new.returning(submissions.c.number)).scalar_one()
            enqueue(connection, stored.id, "public", [number])
            [submission] = _read(connection, stored, *same)
        checkpoint(self.engine)
        return submission, True

    def submissions(self, *where: ColumnElement[bool]) -> list[Submission]:
        """The entrant's own, the oldest first."""
        with reading(self.engine) as connection:
            stored = find(connection, self.competition)
            own = submissions.c.entrant == self._entrant(connection)
            return _read(connection, stored, own, *where)

    def submission(self, given: str) -> Submission:
        if found := self.submissions(submissions.c.id == (given if is_id(given) else "")):
            return found[0]
        raise UnknownError("You have no submission with that id.")

    def _entrant(self, connection: Connection) -> int:
        number: int | None = connection.scalar(
            select(entrants.c.number).where(
                entrants.c.competition == self.competition,
                entrants.c.token_hash == hash_token(self.token),
            )
        )
        if number is None:
            raise TokenError(
                f"That token is no entrant's in {self.competition}, or it has been revoked. "
                "The organiser issues them."
            )
        return number

    def _allowance(self, connection: Connection, entrant: int, now: datetime) -> int:
        most = self.entries_per_hour
        recent = connection.scalars(
            select(submissions.c.submitted_at)
            .where(submissions.c.entrant == entrant, submissions.c.submitted_at > now - HOUR)
            .order_by(submissions.c.submitted_at.desc())
        ).all()
        if len(recent) >= most:
            free_at = recent[most - 1] + HOUR
            raise TooManyError(
                f"An entrant may send {most:,} entries an hour. "
                f"Your next can follow {spell_time(free_at)}.",
                math.ceil((free_at - now).total_seconds()),
            )
        return most - len(recent)


def _require_open(stored: Stored, now: datetime) -> None:
    phase = phase_at(stored, now)
    if phase == "open":
        return
    if phase == "upcoming":
        fact = f"opens at {spell_time(stored.opens_at)}"
    else:
        fact = f"closed at {spell_time(min(stored.closes_at, stored.closed_at or now))}"
    raise BoardError(f"{stored.id} {fact}, and the server's clock says {spell_time(now)}.")


def _read(connection: Connection, stored: Stored, *where: ColumnElement[bool]) -> list[Submission]:
    query = (
        select(scorings, *NAMING)
        .select_from(ENTRIES)
        .where(*where)
        .order_by(submissions.c.submitted_at, submissions.c.number)
    )
    finals = {}
    if stored.published_at:
        for row in connection.execute(query.where(scorings.c.stage == "final")):
            finals[row.submission_id] = _result(row)
    return [
        Submission(
            **vars(_result(row)),
            id=row.submission_id,
            entrant=row.entrant,
            sha256=row.sha256,
            submitted_at=row.submitted_at,
            final=finals.get(row.submission_id),
        )
        for row in connection.execute(query.where(scorings.c.stage == "public"))
    ]


def _result(row: Stored) -> Result:
    return Result(
        status=row.status,
        reason=RETRYING if row.fault else row.reason,
        score=Score.model_validate(row._asdict()) if row.status == "scored" else None,
    )
