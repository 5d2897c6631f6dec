"""The journals of matches and races: a setup, and then an entry for each move.

An open journal has one owner, the server that plays it, and nobody else's writes are taken. A
server that wants it writes a claim, which a living owner soon clears. One that has stood for a
while shows that the owner is gone. Unlike a lease, this needs no common clock, and cannot run out
while the database is down.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Update, delete, func, or_, select, tuple_, update

from longgame.store.database import insert_new, reading, writing
from longgame.store.episodes import EpisodeStore, Finished
from longgame.store.tables import journal_entries, journals


@dataclass(frozen=True, slots=True)
class Append:
    """What is new in one journal. Writing it again changes nothing."""

    id: str | None
    """None for episodes that have no journal."""
    setup: str | None
    """Given with the first write."""
    first: int
    """The number of the first of `entries`."""
    entries: Sequence[str]
    episodes: Sequence[Finished]
    ends: bool
    expires_at: datetime | None
    """When a journal that `ends` may be deleted, if ever."""


@dataclass(frozen=True, slots=True)
class Kept:
    setup: str
    entries: list[str]
    is_open: bool


class JournalStore:
    """One server's access. Every method blocks, and may raise `StoreError`."""

    def __init__(self, episodes: EpisodeStore) -> None:
        self._episodes, self._engine = episodes, episodes.engine
        self._owner = secrets.token_hex(16)
        self._is_mine = journals.c.is_open & (journals.c.owner == self._owner)

    def write(self, appends: Sequence[Append]) -> set[str]:
        """Commit them together. Those that another server owns are left out, and returned."""
        ids = {each.id for each in appends if each.id}
        new = [
            {"id": each.id, "setup": each.setup, "is_open": True, "owner": self._owner}
            for each in appends
            if each.setup
        ]
        with writing(self._engine) as connection:
            if new:
                connection.execute(insert_new(self._engine, journals), new)
            taken: set[str] = set()
            if ids:
                # The update also locks the rows, so that nobody takes them before the commit.
                held = self._update(journals.c.id.in_(ids), journals.c.owner == self._owner)
                taken = ids - set(connection.scalars(held.values(claim=None)))
            appends = [each for each in appends if each.id not in taken]
            if rows := [
                {"journal": each.id, "number": number, "entry": entry}
                for each in appends
                for number, entry in enumerate(each.entries, each.first)
            ]:
                connection.execute(insert_new(self._engine, journal_entries), rows)
            if finished := [one for each in appends for one in each.episodes]:
                self._episodes.insert(connection, finished)
            for each in appends:
                if each.id and each.ends:
                    ended = update(journals).where(journals.c.id == each.id)
                    connection.execute(ended.values(is_open=False, expires_at=each.expires_at))
        return taken

    def read(self, journal_id: str) -> Kept | None:
        is_kept = or_(journals.c.expires_at.is_(None), journals.c.expires_at > datetime.now(UTC))
        entries = select(journal_entries.c.entry).where(journal_entries.c.journal == journal_id)
        with reading(self._engine) as connection:
            found = select(journals).where(journals.c.id == journal_id, is_kept)
            if (row := connection.execute(found).first()) is None:
                return None
            in_order = connection.scalars(entries.order_by(journal_entries.c.number))
            return Kept(row.setup, list(in_order), row.is_open)

    def unattended(self) -> list[str]:
        """The open journals that are not this server's."""
        is_others = journals.c.owner.is_distinct_from(self._owner)
        with reading(self._engine) as connection:
            return list(
                connection.scalars(select(journals.c.id).where(journals.c.is_open, is_others))
            )

    def claim(self, ids: Sequence[str]) -> dict[str, str | None]:
        """The claim on each that is open, or None where there is no other owner to answer one."""
        claimed = self._update(journals.c.id.in_(ids), journals.c.is_open).values(
            claim=func.coalesce(journals.c.claim, secrets.token_hex(16))
        )
        with writing(self._engine) as connection:
            rows = connection.execute(claimed.returning(journals.c.owner, journals.c.claim))
            return {
                each: None if owner in (None, self._owner) else claim for each, owner, claim in rows
            }

    def release_unanswered(self, claims: Mapping[str, str | None]) -> list[str]:
        """Free the journals on which these claims still stand, and return their ids."""
        standing = [(each, claim) for each, claim in claims.items() if claim]
        freed = self._update(tuple_(journals.c.id, journals.c.claim).in_(standing))
        with writing(self._engine) as connection:
            return list(connection.scalars(freed.values(owner=None, claim=None)))

    def take(self, journal_id: str) -> bool:
        """Become the owner of an open journal, unless another server is."""
        is_free = or_(journals.c.owner.is_(None), journals.c.owner == self._owner)
        taken = self._update(journals.c.id == journal_id, journals.c.is_open, is_free)
        with writing(self._engine) as connection:
            return connection.scalar(taken.values(owner=self._owner, claim=None)) is not None

    def clear_claims(self) -> None:
        """Show that this server is alive. It writes only if another has asked."""
        is_claimed = self._is_mine & journals.c.claim.is_not(None)
        with reading(self._engine) as connection:
            if connection.execute(select(journals.c.id).where(is_claimed).limit(1)).first() is None:
                return
        with writing(self._engine) as connection:
            connection.execute(update(journals).where(is_claimed).values(claim=None))

    def release(self, journal_id: str | None = None) -> None:
        """Leave one journal, or all, for any server to take at once."""
        released = update(journals).where(self._is_mine).values(owner=None)
        with writing(self._engine) as connection:
            connection.execute(
                released.where(journals.c.id == journal_id) if journal_id else released
            )

    def delete_expired(self) -> None:
        is_expired = journals.c.expires_at <= datetime.now(UTC)
        expired = select(journals.c.id).where(is_expired)
        with writing(self._engine) as connection:
            connection.execute(
                delete(journal_entries).where(journal_entries.c.journal.in_(expired))
            )
            connection.execute(delete(journals).where(is_expired))

    @staticmethod
    def _update(*conditions: ColumnElement[bool]) -> Update:
        return update(journals).where(*conditions).returning(journals.c.id)
