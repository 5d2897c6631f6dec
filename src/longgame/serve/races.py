"""A race: several agents on one seed, a move each in every round."""

import asyncio
from collections.abc import Sequence

from longgame.core.episode import Json
from longgame.serve.shows import Show
from longgame.serve.tables import Lobby, Table, new_id


class Race(Show):
    """The lanes share their secrets, so none is stored or revealed until all have ended."""

    kind = "race"

    def __init__(self, lobby: Lobby, tables: Sequence[Table], seat: str) -> None:
        super().__init__(new_id(), lobby, tables, seat)
        self.seat = seat

    def describe(self) -> Json:
        players = [table.players[self.seat] for table in self.tables]
        lanes = [{"agent": player.spec, "oracle": player.oracle} for player in players]
        return self._common_facts() | {"lanes": lanes}

    async def play(self) -> None:
        running, number = list(range(len(self.tables))), 0
        while running:
            self.feed.add("round", number=number)
            try:
                async with asyncio.TaskGroup() as group:
                    for lane in running:
                        group.create_task(self._advance(lane, is_start=number == 0))
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None
            running, number = [i for i in running if self.tables[i].match.to_move], number + 1

    async def _advance(self, lane: int, *, is_start: bool) -> None:
        """One move of the racer, except at the start, and then its opponents' until it is due."""
        table, match = self.tables[lane], self.tables[lane].match
        if not is_start:
            self.show_move(lane, await table.let_agent_move(self.seat))
        while others := [seat for seat in match.to_move if seat != self.seat]:
            await table.let_agent_move(others[0])
        self.show_view(lane)
        if outcome := match.outcome:
            objective = outcome.objectives[self.seat]
            self.feed.add("finish", lane=lane, reason=outcome.reason, objective=objective)
