"""A worker: it takes entries from the queue, one at a time, and has its evaluator score them."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from longgame.core.extras import needing_extra

with needing_extra("serve"):
    from pydantic import ValidationError
    from sqlalchemy import Engine

    from longgame.board import queue
    from longgame.board.archives import archive_bytes
    from longgame.board.evaluator import DEFAULT_MEGABYTES, DEFAULT_SECONDS, Allowance, Evaluator
    from longgame.board.jobs import Fault, Refused, Scored, Verdict
    from longgame.core import UsageError
    from longgame.core.errors import first_fault
    from longgame.store import StoreError, open_database
    from longgame.store.database import name_of

POLL_SECONDS = 0.5
TROUBLE_SECONDS = 5
MOST_REFUSALS = 12
"""How often in a row a database that takes other writes is offered the same verdict."""
IDLE_SECONDS = 120
"""An evaluator that has had nothing to do for this long is ended, to free its memory."""
RENEWALS_PER_LEASE = 4
STOP_SECONDS = 5

_log = logging.getLogger(__name__)


def work(
    db: Path | str | None = None,
    *,
    seconds: float = DEFAULT_SECONDS,
    megabytes: int = DEFAULT_MEGABYTES,
    threads: int | None = None,
) -> None:
    """Score the entries of every competition in a database, until Ctrl-C."""
    try:
        allowance = Allowance(seconds=seconds, megabytes=megabytes, threads=threads)
    except ValidationError as error:
        raise UsageError(f"{first_fault(error)}.") from None
    engine = open_database(db)
    _log.info("Scoring the entries in %s. Ctrl-C stops it.", name_of(engine))
    with suppress(KeyboardInterrupt), working(engine, allowance) as thread:
        thread.join()
    engine.dispose()


@contextmanager
def working(engine: Engine, allowance: Allowance) -> Iterator[Thread]:
    """A worker in a thread, which only waits: for the database, or for its evaluator's process."""
    worker = _Worker(engine, allowance)
    thread = Thread(target=worker.run, name="longgame-worker", daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        worker.stopping.set()
        worker.stopped.wait(STOP_SECONDS)


class _Worker:
    def __init__(self, engine: Engine, allowance: Allowance) -> None:
        self.engine, self.evaluator = engine, Evaluator(allowance)
        self.stopping, self.stopped = Event(), Event()

    def run(self) -> None:
        busy_at = time.monotonic()
        with closing(self.evaluator):
            while not self.stopping.is_set():
                try:
                    if claim := queue.claim_next(self.engine):
                        self._score(claim)
                        busy_at = time.monotonic()
                        continue
                    if time.monotonic() > busy_at + IDLE_SECONDS:
                        self.evaluator.close()
                    self.stopping.wait(POLL_SECONDS)
                except Exception as error:
                    self._pause(error)
        self.stopped.set()

    def _evaluate(self, claim: queue.Claim) -> Verdict | None:
        """None if the worker is told to stop, or the entry goes to another."""
        renewed_at = time.monotonic()

        def is_wanted() -> bool:
            nonlocal renewed_at
            if time.monotonic() > renewed_at + queue.LEASE_SECONDS / RENEWALS_PER_LEASE:
                renewed_at = time.monotonic()
                # The work goes on while the database is away. The report shows if it still counts.
                with suppress(StoreError):
                    return claim.renew()
            return not self.stopping.is_set()

        # Over a slow link, fetching alone can outlast a lease.
        parts = []
        for part in archive_bytes(self.engine, claim.job.sha256):
            if not is_wanted():
                return None
            parts.append(part)
        return self.evaluator.run(claim.job, b"".join(parts), is_wanted)

    def _score(self, claim: queue.Claim) -> None:
        verdict = self._evaluate(claim)
        if verdict is None:
            claim.release()
            return
        refusals = 0
        while True:
            try:
                if claim.report(verdict):
                    _tell(claim, verdict)
                return
            except StoreError as error:
                if refusals >= MOST_REFUSALS:
                    # It is this verdict that the database refuses, and other entries are waiting.
                    verdict = Fault(fault="The database refused its result. The log says why.")
                if self._pause(error):
                    return
            try:
                claim.renew()
                refusals += 1
            except StoreError:
                refusals = 0

    def _pause(self, error: Exception) -> bool:
        """Returns whether the worker was told to stop meanwhile."""
        _log.error("The worker will try again. %s", Fault.of(error, is_secret=True).fault)
        return self.stopping.wait(TROUBLE_SECONDS)


def _tell(claim: queue.Claim, verdict: Verdict) -> None:
    entry = f"{claim.competition}: {claim.submission}"
    match verdict:
        case Fault(fault=fault):
            _log.warning("%s waits for a retry. %s", entry, fault)
        case _ if claim.job.is_secret:
            _log.info("%s has played the secret banks.", entry)
        case Refused(reason=reason):
            _log.info("%s is refused. %s", entry, reason)
        case Scored(score=score):
            _log.info("%s scored %.1f XP.", entry, score.mean_xp)
