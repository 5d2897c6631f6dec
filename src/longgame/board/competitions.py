"""Finding a competition, and what may be said of it."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Engine, Row, func, select

from longgame.board.errors import UnknownError
from longgame.board.models import Competition, Phase, Reveal, Stage
from longgame.board.terms import is_id
from longgame.core.errors import unknown_name
from longgame.store.database import reading
from longgame.store.tables import competitions, entrants, scorings, submissions

Stored = Row[*tuple[Any, ...]]
"""A row as the database has it. A competition's holds secrets, and must never be sent or logged."""

ENTRIES = scorings.join(submissions).join(entrants)
NAMING = (
    submissions.c.id.label("submission_id"),
    entrants.c.name.label("entrant"),
    submissions.c.sha256,
    submissions.c.submitted_at,
)
"""The columns of `ENTRIES` that say whose scoring it is, and of what."""


def list_competitions(engine: Engine) -> list[Competition]:
    """The last to open comes first."""
    query = select(competitions).order_by(competitions.c.opens_at.desc(), competitions.c.id)
    with reading(engine) as connection:
        return [describe(connection, stored) for stored in connection.execute(query).all()]


def read_competition(engine: Engine, competition: str) -> Competition:
    with reading(engine) as connection:
        return describe(connection, find(connection, competition))


def find(connection: Connection, competition: str) -> Stored:
    query = select(competitions).where(competitions.c.id == competition)
    if is_id(competition) and (stored := connection.execute(query).first()):
        return stored
    known = connection.scalars(select(competitions.c.id))
    raise UnknownError(unknown_name("competition", competition, known))


def lock(connection: Connection, competition: str) -> Stored:
    """Begin a change. Those to one competition take turns, from whatever machine."""
    if is_id(competition):
        # SQLite has no FOR UPDATE, and a write that changes nothing locks either database.
        unchanged = competitions.update().values(title=competitions.c.title)
        connection.execute(unchanged.where(competitions.c.id == competition))
    return find(connection, competition)


def phase_at(stored: Stored, now: datetime) -> Phase:
    if stored.closed_at:
        return "final" if stored.published_at else "closing"
    return "upcoming" if now < stored.opens_at else "open" if now < stored.closes_at else "ended"


def banks_of(stored: Stored, stage: Stage) -> list[str]:
    return list(stored.public_banks if stage == "public" else stored.secret_banks)


def describe(connection: Connection, stored: Stored) -> Competition:
    now = datetime.now(UTC)
    sent, senders = connection.execute(
        select(func.count(), func.count(submissions.c.entrant.distinct()))
        .select_from(submissions.join(entrants))
        .where(entrants.c.competition == stored.id)
    ).one()
    reveal = Reveal(seeds=stored.secret_banks, salt=stored.salt) if stored.published_at else None
    public = {
        key: each for key, each in stored._asdict().items() if key in Competition.model_fields
    }
    return Competition(
        **public,
        phase=phase_at(stored, now),
        now=now,
        reveal=reveal,
        entries=sent,
        entrants=senders,
        waiting=count_waiting(connection, stored.id),
    )


def count_waiting(connection: Connection, competition: str) -> int:
    waiting = scorings.c.competition == competition, scorings.c.status == "queued"
    return connection.execute(select(func.count()).where(*waiting)).scalar_one()
