"""What an organiser does. It is all done in the database, and no route of the server can do it."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from longgame.core.extras import needing_extra

with needing_extra("serve"):
    from sqlalchemy import Connection, Executable, func, select

    from longgame.board import terms
    from longgame.board.competitions import (
        ENTRIES,
        NAMING,
        Stored,
        describe,
        find,
        list_competitions,
        lock,
        read_competition,
    )
    from longgame.board.errors import BoardError
    from longgame.board.jobs import this_evaluator
    from longgame.board.models import Board, Competition, Stage, commitment_of
    from longgame.board.queue import advance, shared_clock
    from longgame.board.standings import read_board
    from longgame.board.submissions import hash_token
    from longgame.core import UsageError
    from longgame.core.errors import quote, require_between, unknown_name
    from longgame.core.seeds import draw_seed
    from longgame.entries import BANK_WORLDS, PUBLIC_BANKS, read_banks
    from longgame.games import game_class
    from longgame.store import StoreError, open_database
    from longgame.store.database import (
        WAIT_SECONDS,
        checkpoint,
        insert_new,
        name_of,
        reading,
        writing,
    )
    from longgame.store.tables import competitions, entrants, scorings, submissions

BANKS = 3
MAX_WORLDS = 100_000
POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Entrant:
    name: str
    revoked: bool
    entries: int


@dataclass(frozen=True)
class Waiting:
    submission: str
    entrant: str
    stage: Stage
    attempts: int
    fault: str | None
    """Why the evaluator last failed at it."""


class Organiser:
    def __init__(self, db: Path | str | None = None) -> None:
        self.engine = open_database(db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    def open(
        self,
        competition: str,
        *,
        title: str,
        closes: datetime | str,
        opens: datetime | str | None = None,
        prize: str = "",
        banks: Sequence[int | str] = PUBLIC_BANKS,
        worlds: int = BANK_WORLDS,
    ) -> Competition:
        """Draw the secret banks and the salt, of which only the commitment is ever returned."""
        now = datetime.now(UTC).replace(microsecond=0)
        opens_at = now if opens is None else terms.read_time(opens, now)
        closes_at = terms.read_time(closes, opens_at)
        if closes_at <= max(now, opens_at):
            raise UsageError("The closing time must be in the future, and after the opening time.")
        require_between("The worlds in each bank", worlds, 1, MAX_WORLDS)
        if len(public := read_banks(banks, worlds)) != BANKS:
            raise UsageError(f"A competition has {BANKS} public banks, not {len(public)}.")
        secret, salt = [draw_seed("test") for _ in range(BANKS)], secrets.token_hex(32)
        new = insert_new(self.engine, competitions).values(
            id=terms.read_id(competition),
            title=terms.read_line("A title", title),
            prize=terms.read_line("A prize line", prize, least=0),
            opens_at=opens_at,
            closes_at=closes_at,
            evaluator=this_evaluator(),
            rules_version=game_class("loot-survivor").rules_version,
            worlds=worlds,
            public_banks=list(map(str, public)),
            secret_banks=list(map(str, secret)),
            salt=salt,
            commitment=commitment_of(secret, salt),
        )
        with writing(self.engine) as connection:
            if not (stored := connection.execute(new.returning(competitions)).first()):
                raise UsageError(f"There is a competition {competition} already.")
            made = describe(connection, stored)
        self._require_in_file(undo=competitions.delete().where(competitions.c.id == made.id))
        return made

    def competitions(self) -> list[Competition]:
        return list_competitions(self.engine)

    def issue(self, competition: str, *names: str) -> dict[str, str]:
        """A token for each name, all or none. One whose token was revoked keeps their entries."""
        tokens = {}
        with writing(self.engine) as connection:
            lock(connection, competition)
            for name in map(terms.read_name, names):
                token, known = secrets.token_hex(32), _named(connection, competition, name)
                if known is None:
                    change = entrants.insert().values(competition=competition, name=name)
                    connection.execute(change.values(token_hash=hash_token(token)))
                elif known.token_hash:
                    raise UsageError(f"{quote(known.name)} has a token already. Revoke it first.")
                else:
                    _set_token(connection, known, hash_token(token))
                tokens[known.name if known else name] = token
        unseen = entrants.c.token_hash.in_([hash_token(token) for token in tokens.values()])
        self._require_in_file(undo=entrants.update().where(unseen).values(token_hash=None))
        return tokens

    def revoke(self, competition: str, name: str) -> None:
        """The token stops working at once. The entries that were sent with it stay."""
        with writing(self.engine) as connection:
            lock(connection, competition)
            if (known := _named(connection, competition, terms.read_name(name))) is None:
                names = [each.name for each in _entrants(connection, competition)]
                raise UsageError(unknown_name("entrant", name, names))
            _set_token(connection, known, None)
        self._require_in_file()

    def entrants(self, competition: str) -> list[Entrant]:
        with reading(self.engine) as connection:
            found = _entrants(connection, find(connection, competition).id)
            counts = select(submissions.c.entrant, func.count()).group_by(submissions.c.entrant)
            sent = dict(connection.execute(counts).all())
        return [Entrant(each.name, not each.token_hash, sent.get(each.number, 0)) for each in found]

    def queue(self, competition: str) -> list[Waiting]:
        """The entries that are still to be scored."""
        query = select(scorings, *NAMING).select_from(ENTRIES).order_by(scorings.c.number)
        with reading(self.engine) as connection:
            its_own = scorings.c.competition == find(connection, competition).id
            return [
                Waiting(row.submission_id, row.entrant, row.stage, row.attempts, row.fault)
                for row in connection.execute(query.where(its_own, scorings.c.status == "queued"))
            ]

    def close(self, competition: str, *, early: bool = False) -> Competition:
        """Stop the uploads for good. Workers do the rest, and the last of them publishes."""
        with writing(self.engine) as connection:
            stored, now = lock(connection, competition), shared_clock(connection)
            if not stored.closed_at:
                if now < stored.closes_at and not early:
                    raise BoardError(
                        f"{competition} takes entries until {terms.spell_time(stored.closes_at)}. "
                        "To close it before then, add --early."
                    )
                this = competitions.update().where(competitions.c.id == competition)
                connection.execute(this.values(closed_at=now))
                advance(connection, competition)
            closed = describe(connection, find(connection, competition))
        self._require_in_file()
        return closed

    def final_board(
        self, competition: str, progress: Callable[[int, int], None] | None = None
    ) -> Board:
        """Wait for a closed competition's result."""
        most = 0
        while (found := read_competition(self.engine, competition)).phase == "closing":
            most = max(most, found.waiting)
            if progress:
                progress(most - found.waiting, most)
            time.sleep(POLL_SECONDS)
        self._require_in_file()
        return read_board(self.engine, competition, "final")

    def _require_in_file(self, undo: Executable | None = None) -> None:
        """Announce only what a plain copy of the database holds. `undo` lets a call be repeated."""
        if checkpoint(self.engine, WAIT_SECONDS):
            return
        if undo is not None:
            with writing(self.engine) as connection:
                connection.execute(undo)
        state = "is in force, but" if undo is None else "was taken back, since"
        raise StoreError(
            f"The change {state} a copy of {name_of(self.engine)} would lack it: another "
            "program keeps a read open there, or the disk is full. Mend that, and run this again."
        )


def _entrants(connection: Connection, competition: str) -> Sequence[Stored]:
    query = select(entrants).where(entrants.c.competition == competition)
    return connection.execute(query.order_by(entrants.c.number)).all()


def _named(connection: Connection, competition: str, name: str) -> Stored | None:
    """Whatever the letter case, which the two databases fold differently."""
    found = _entrants(connection, competition)
    return next((each for each in found if each.name.casefold() == name.casefold()), None)


def _set_token(connection: Connection, entrant: Stored, token_hash: str | None) -> None:
    this = entrants.update().where(entrants.c.number == entrant.number)
    connection.execute(this.values(token_hash=token_hash))
