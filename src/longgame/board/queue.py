"""The queue of entries to score, in the database.

A worker holds an entry on a lease, which it renews as it works. If it dies, the lease runs out and
another takes the entry. Only the latest attempt may report, so each entry has exactly one result.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, Engine, func, select

from longgame.board.competitions import ENTRIES, NAMING, banks_of, count_waiting, find, lock
from longgame.board.jobs import Fault, Refused, Scored, ScoringJob, Verdict
from longgame.board.models import Stage
from longgame.board.standings import mark_ties, on_board
from longgame.store.database import reading, writing
from longgame.store.tables import Moment, competitions, scorings

LEASE_SECONDS = 30.0
LONGEST_RETRY_SECONDS = 300


@dataclass(frozen=True)
class Claim:
    """One attempt at one scoring."""

    engine: Engine
    number: int
    attempt: int
    competition: str
    stage: Stage
    submission: str
    job: ScoringJob

    def renew(self) -> bool:
        """Extend the lease. False if the entry has gone to another worker."""
        with writing(self.engine) as connection:
            return self._put_off(connection, LEASE_SECONDS)

    def release(self) -> None:
        """Hand the entry back, so that the next worker need not wait for the lease."""
        with writing(self.engine) as connection:
            self._put_off(connection, 0)

    def report(self, verdict: Verdict) -> bool:
        """False, with nothing changed, if the entry has gone to another worker."""
        with writing(self.engine) as connection:
            lock(connection, self.competition)
            match verdict:
                case Fault(fault=fault):
                    wait = min(2**self.attempt, LONGEST_RETRY_SECONDS)
                    return self._put_off(connection, wait, fault=fault)
                case Refused(reason=reason):
                    if not self._change(connection, status="refused", fault=None, reason=reason):
                        return False
                case Scored(score=score, xp=xp):
                    if not self._change(connection, status="scored", fault=None, **vars(score)):
                        return False
                    mark_ties(connection, self.competition, self.stage, self.number, xp)
            advance(connection, self.competition)
            return True

    def _put_off(self, connection: Connection, seconds: float, **values: object) -> bool:
        due_at = shared_clock(connection) + timedelta(seconds=seconds)
        return self._change(connection, due_at=due_at, **values)

    def _change(self, connection: Connection, **values: object) -> bool:
        ours = scorings.update().where(
            scorings.c.number == self.number,
            scorings.c.attempts == self.attempt,
            scorings.c.status == "queued",
        )
        return connection.execute(ours.values(values)).rowcount == 1


def enqueue(connection: Connection, competition: str, stage: Stage, numbers: Sequence[int]) -> None:
    waiting = scorings.insert().values(
        competition=competition,
        stage=stage,
        status="queued",
        attempts=0,
        due_at=shared_clock(connection),
    )
    if numbers:
        connection.execute(waiting, [{"submission": number} for number in numbers])


def claim_next(engine: Engine) -> Claim | None:
    """Take the entry that has been due for the longest, in any competition.

    One at which the evaluator has failed comes last, since it may take an hour to fail again.
    """
    with reading(engine) as connection:
        now = shared_clock(connection)
        due = select(scorings.c.number).where(
            scorings.c.status == "queued", scorings.c.due_at <= now
        )
        # An idle worker only reads, and so never keeps SQLite's one writer waiting.
        if connection.scalar(due.limit(1)) is None:
            return None
    first = due.order_by(scorings.c.fault.is_not(None), scorings.c.due_at, scorings.c.number).limit(
        1
    )
    with writing(engine) as connection:
        number = connection.scalar(
            scorings.update()
            .where(scorings.c.number == first.with_for_update(skip_locked=True).scalar_subquery())
            .values(attempts=scorings.c.attempts + 1, due_at=now + timedelta(seconds=LEASE_SECONDS))
            .returning(scorings.c.number)
        )
        if number is None:
            return None
        taken = connection.execute(
            select(scorings, *NAMING).select_from(ENTRIES).where(scorings.c.number == number)
        ).one()
        stored = find(connection, taken.competition)
    job = ScoringJob(
        sha256=taken.sha256,
        banks=banks_of(stored, taken.stage),
        worlds=stored.worlds,
        rules_version=stored.rules_version,
        is_secret=taken.stage == "final",
    )
    return Claim(engine, number, taken.attempts, stored.id, taken.stage, taken.submission_id, job)


def advance(connection: Connection, competition: str) -> None:
    """Once closed, queue each valid entry for the secret banks, and publish when none waits.

    The caller holds the competition's lock.
    """
    if not find(connection, competition).closed_at:
        return
    finals = select(scorings.c.submission).where(
        scorings.c.competition == competition, scorings.c.stage == "final"
    )
    valid = select(scorings.c.submission).where(on_board(competition, "public"))
    enqueue(connection, competition, "final", sorted(connection.scalars(valid.except_(finals))))
    if not count_waiting(connection, competition):
        this = competitions.update().where(competitions.c.id == competition)
        connection.execute(this.values(published_at=shared_clock(connection)))


def shared_clock(connection: Connection) -> datetime:
    """The database's time, since workers' clocks may differ. SQLite's users share a machine."""
    if connection.dialect.name == "sqlite":
        return datetime.now(UTC)
    return connection.execute(select(func.clock_timestamp(type_=Moment))).scalar_one()
