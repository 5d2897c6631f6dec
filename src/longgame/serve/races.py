"""A race: several agents on one seed, a move each in every round."""

import asyncio
from collections.abc import Sequence
from typing import Self

from longgame.core import Turn
from longgame.core.episode import Json
from longgame.serve.batch_writer import Journal
from longgame.serve.broadcasts import Broadcast, setup_of
from longgame.serve.http_errors import LostError
from longgame.serve.journal_format import JournalEntry, Loss, Setup
from longgame.serve.sessions import GameSession, SessionPool, as_lost, new_id


class Race(Broadcast):
    """The lanes share their secrets, so none is stored or revealed until all have ended.

    In each round a racer moves, except in the first, and then its opponents do until it is due.
    A lane that fails is lost alone, and the race only if every lane is.
    """

    kind = "race"

    def __init__(
        self, pool: SessionPool, sessions: Sequence[GameSession], setup: Setup, journal: Journal
    ) -> None:
        super().__init__(pool, sessions, setup, journal)
        assert setup.shown is not None
        self.seat = setup.shown
        self._round = 0
        self._busy = set(range(len(sessions)))
        """The lanes that have not finished the round."""
        self._due: set[int] = set()
        """Those whose racer has yet to move in it."""

    @classmethod
    def new(cls, pool: SessionPool, sessions: Sequence[GameSession], seat: str) -> Self:
        setup = setup_of(sessions, kind=cls.kind, shown=seat)
        race = cls(pool, sessions, setup, Journal(pool.writer, new_id(), setup.encode()))
        race.begin()
        return race

    def describe(self) -> Json:
        players = [session.players[self.seat] for session in self.sessions]
        causes = {lane: str(error) for lane, error in self.lost_lanes.items()}
        lanes = [
            {"agent": player.spec, "oracle": player.oracle, "lost": causes.get(lane)}
            for lane, player in enumerate(players)
        ]
        return self._common_facts() | {"lanes": lanes}

    def begin(self) -> None:
        super().begin()
        self.events.add("round", number=0)
        for lane in range(len(self.sessions)):
            self._finish_round(lane)

    def after(self, lane: int, turn: Turn, digest: str | None) -> None:
        self.show_move(lane, turn)
        self._due.discard(lane)
        self._finish_round(lane)

    def replay(self, entry: JournalEntry) -> None:
        if isinstance(entry, Loss) and entry.lane is not None:
            self._lose_lane(entry.lane, entry.cause)
        else:
            super().replay(entry)

    async def play(self) -> None:
        while self._busy:
            self.journal.require_held()
            try:
                async with asyncio.TaskGroup() as group:
                    for lane in sorted(self._busy):
                        group.create_task(self._advance(lane, self._round))
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None
        if len(self.lost_lanes) == len(self.sessions):
            raise LostError(self.lost_lanes[0].cause)

    async def _advance(self, lane: int, number: int) -> None:
        while self._round == number and (seat := self._next_seat(lane)):
            try:
                turn = await self.sessions[lane].let_agent_move(seat)
            except Exception as error:
                cause = as_lost(error).cause
                self.journal.add(Loss(cause=cause, lane=lane).encode())
                self._lose_lane(lane, cause)
            else:
                self.keep(lane, turn)

    def _lose_lane(self, lane: int, cause: str) -> None:
        self.lost_lanes[lane] = LostError(cause)
        self._finish_round(lane)
        self.sessions[lane].close()

    def _next_seat(self, lane: int) -> str | None:
        if lane in self.lost_lanes:
            return None
        if lane in self._due:
            return self.seat
        return next((seat for seat in self.sessions[lane].match.to_move if seat != self.seat), None)

    def _finish_round(self, lane: int) -> None:
        """If a lane has no more to do in this round, show it. The last one starts the next."""
        if self._next_seat(lane):
            return
        self.show_view(lane)
        if error := self.lost_lanes.get(lane):
            self.events.add("lane_lost", lane=lane, detail=str(error))
        elif outcome := self.sessions[lane].match.outcome:
            objective = outcome.objectives[self.seat]
            self.events.add("finish", lane=lane, reason=outcome.reason, objective=objective)
        self._busy.remove(lane)
        if not self._busy and not self.has_ended:
            self._round += 1
            self._busy = self.open_lanes
            self._due = set(self._busy)
            self.events.add("round", number=self._round)
