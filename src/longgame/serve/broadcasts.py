"""Play that the server drives and spectators follow: what a match and a race have in common."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from longgame.core import Turn
from longgame.core.episode import Json
from longgame.serve.batch_writer import Journal
from longgame.serve.http_errors import ELSEWHERE, RESTARTING, LostError, RefusalError
from longgame.serve.journal_format import Advised, JournalEntry, Loss, Moved, Setup, checksum_of
from longgame.serve.sessions import GameSession, SessionPool, as_lost
from longgame.serve.sse import EventLog
from longgame.store import Summary

_log = logging.getLogger(__name__)


class Broadcast(ABC):
    """Its events follow from its setup and its moves alone, so a replay gives the same ones."""

    kind: str

    def __init__(
        self, pool: SessionPool, sessions: Sequence[GameSession], setup: Setup, journal: Journal
    ) -> None:
        assert journal.id is not None
        self.id, self.pool, self.sessions = journal.id, pool, sessions
        self.setup, self.journal = setup, journal
        self.shown = setup.shown
        """The seat whose side spectators see, if any."""
        self.events, self.changed = EventLog(journal.flush), journal.changed
        self.seat_events = EventLog(journal.flush) if setup.pass_hash else self.events
        """The log that shows that seat. A private match keeps it apart from the public one."""
        self.lost: LostError | None = None
        self.interruption: RefusalError | None = None
        """Why this server has stopped playing it, if it is to go on from its journal."""
        self.lost_lanes: dict[int, LostError] = {}
        self.stored: list[Summary | None] = []

    @abstractmethod
    def describe(self) -> Json:
        """What anyone may know."""

    @abstractmethod
    async def play(self) -> None:
        """Return once every lane has ended or is lost."""

    @abstractmethod
    def after(self, lane: int, turn: Turn, digest: str | None) -> None:
        """Take note of a move, whether it is new or replayed, and send its events."""

    @property
    def status(self) -> str:
        return "lost" if self.lost else "finished" if self.stored else "playing"

    @property
    def has_ended(self) -> bool:
        return not self.open_lanes

    @property
    def open_lanes(self) -> set[int]:
        lanes = {lane for lane, session in enumerate(self.sessions) if session.match.to_move}
        return lanes - self.lost_lanes.keys()

    @property
    def event_logs(self) -> set[EventLog]:
        return {self.events, self.seat_events}

    def begin(self) -> None:
        self.tell("start", **self.describe())

    def keep(self, lane: int, turn: Turn | None, digest: str | None = None) -> None:
        """Add a new move to the journal, and show it."""
        if turn is not None:
            stream = self.sessions[lane].match.sittings[turn.seat].stream.counter
            self.journal.add(Moved.of(lane, turn, stream, digest).encode())
            self.after(lane, turn, digest)

    def replay(self, entry: JournalEntry) -> None:
        match entry:
            case Moved(lane=lane, seat=seat):
                session = self.sessions[lane]
                is_idle = entry.gave_up == "forfeited"
                turn = session.play(seat, None if is_idle else entry.decision())
                if turn is None or checksum_of(turn) != entry.checksum:
                    raise ValueError("The view or the reward differs.")
                session.match.sittings[seat].stream.counter = entry.stream
                self.after(lane, turn, entry.digest)
            case Advised():
                self.sessions[0].note_adviser(entry.seat, entry.agent)
            case Loss():
                self.lost = LostError(entry.cause)

    def tell(self, kind: str, **fields: object) -> None:
        """Send an event that anyone may hear."""
        for events in self.event_logs:
            events.add(kind, **fields)

    def conclude(self, stored: list[Summary | None]) -> None:
        if self.lost:
            self.tell("lost", detail=str(self.lost))
        else:
            self.stored = stored
            outcomes = [session.match.outcome for session in self.sessions]
            self.tell("end", episodes=stored, outcomes=outcomes)

    def close(self) -> None:
        for events in self.event_logs:
            events.close()
        self.changed.fire()
        for session in self.sessions:
            session.close()

    async def run(self) -> None:
        try:
            await self.play()
            finished = [
                None if lane in self.lost_lanes else session.finished(self.kind)
                for lane, session in enumerate(self.sessions)
            ]
            summaries = [each[0] if each else None for each in finished]
            # A finished race's link is the only way to its lanes, so that journal stays.
            expiry = None if self.kind == "race" else self._expiry()
            self.journal.end([each for each in finished if each], expiry)
            await self.journal.stored()
            self.conclude(summaries)
        except asyncio.CancelledError:
            self.interruption = RefusalError(503, RESTARTING)
        except Exception as error:
            if self.journal.is_taken:
                _log.warning("Another server has taken over the %s %s.", self.kind, self.id)
                self.interruption = RefusalError(503, ELSEWHERE)
            else:
                self._lose(as_lost(error))
        finally:
            self.close()

    def _lose(self, error: LostError) -> None:
        _log.info("The %s %s: %s", self.kind, self.id, error)
        # Its traceback would keep the whole broadcast alive until the next full garbage collection.
        self.lost = error.with_traceback(None)
        if not self.journal.has_ended:
            self.journal.add(Loss(cause=error.cause).encode())
            self.journal.end((), self._expiry())
        self.conclude([])

    def _expiry(self) -> datetime:
        return datetime.now(UTC) + timedelta(seconds=self.pool.limits.idle_seconds)

    def _common_facts(self) -> Json:
        return {
            "id": self.id,
            "game": self.setup.game,
            "task": self.setup.task,
            "options": self.setup.options,
            "chosen_seed": self.setup.chosen_seed,
            "shown": self.shown,
            "status": self.status,
            "episodes": self.stored,
        }

    def show_view(self, lane: int) -> None:
        if self.shown is not None:
            match = self.sessions[lane].match
            sight, components = match.sight(self.shown), match.earned(self.shown)
            self.seat_events.add(
                "view", lane=lane, view=sight.view, text=sight.text, components=components
            )

    def show_move(self, lane: int, turn: Turn) -> None:
        """Other seats' moves may be secret. They show only as far as the shown seat sees them."""
        if turn.seat == self.shown:
            self.seat_events.add(
                "move",
                lane=lane,
                move=turn.move,
                action=turn.action,
                error=turn.error,
                trace=turn.trace,
                gave_up=turn.gave_up,
            )


def setup_of(sessions: Sequence[GameSession], **more: object) -> Setup:
    match = sessions[0].match
    return Setup.model_validate(
        {
            "game": match.game.name,
            "rules_version": match.game.rules_version,
            "options": match.game.options.model_dump(mode="json"),
            "task": match.task,
            "seed": match.seed,
            "chosen_seed": sessions[0].chosen_seed,
            "lanes": {session.id: session.players for session in sessions},
            **more,
        }
    )
