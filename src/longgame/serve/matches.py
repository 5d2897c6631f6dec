"""A match: remote players and the server's agents at one table."""

import asyncio
import hashlib
import json
import secrets
import time

from longgame.core import Decision, Turn
from longgame.core.episode import Json
from longgame.serve.advisers import Adviser
from longgame.serve.feeds import Feed
from longgame.serve.guards import is_same_secret
from longgame.serve.observations import seen_by
from longgame.serve.refusals import LostError, RefusalError
from longgame.serve.shows import Show
from longgame.serve.tables import Lobby, Table, as_lost

AGENT_WAIT_SECONDS = 2
"""Any reply waits this long for the server's agents, so that a script's turn does not show."""


class HostedMatch(Show):
    """Nothing here counts moves across seats, since how many a seat made can be a secret."""

    kind = "match"

    def __init__(self, lobby: Lobby, table: Table, shown: str | None, *, is_private: bool) -> None:
        super().__init__(table.id, lobby, [table], shown)
        self.table, self.match = table, table.match
        remote = [seat for seat in table.players if seat not in table.desks]
        self.tokens = {seat: secrets.token_urlsafe(24) for seat in remote}
        self.spectator_pass: str | None = None
        if is_private:
            self.spectator_pass, self.gallery = secrets.token_urlsafe(24), Feed()
        self._advisers: dict[str, Adviser] = {}
        self._digests: dict[str, list[bytes]] = {seat: [] for seat in remote}
        self._deadlines: dict[str, float] = {}
        self._announced: tuple[str, ...] = ()
        self._failure: LostError | None = None

    def describe(self) -> Json:
        seats = {
            seat: {"agent": p.spec, "oracle": p.oracle, "forfeited": seat in self.table.forfeited}
            for seat, p in self.table.players.items()
        }
        to_move = () if self.lost else self._awaited()
        return self._common_facts() | {"seats": seats, "to_move": to_move}

    def feed_for(self, given_pass: str | None) -> Feed:
        if given_pass is None:
            return self.feed
        if self.spectator_pass and is_same_secret(given_pass, self.spectator_pass):
            return self.gallery
        raise RefusalError(403, "That is not the spectator pass of this match.")

    def close(self) -> None:
        for adviser in self._advisers.values():
            adviser.leave()
        super().close()

    # A remote player's side

    def seat_of(self, token: str) -> str:
        for seat, secret in self.tokens.items():
            if is_same_secret(token, secret):
                return seat
        raise RefusalError(403, "That Seat-Token belongs to no seat of this match.")

    def move(self, seat: str, turn: int, move: object) -> None:
        """Play a seat's move number `turn`, unless that very move has been played already."""
        played = self._digests[seat]
        digest = hashlib.blake2b(json.dumps(move, sort_keys=True).encode(), digest_size=16).digest()
        if turn < len(played) and played[turn] == digest:
            return
        self._require_in_play(seat)
        if turn != len(played):
            raise RefusalError(409, f"The next move of {seat} is turn {len(played)}, not {turn}.")
        self._require_turn(seat)
        played.append(digest)
        self._deadlines.pop(seat, None)
        try:
            taken = self.table.play(seat, Decision(move))
            if adviser := self._advisers.get(seat):
                adviser.hear(taken.move)
            self.show_move(0, taken)
            self._announce()
        except Exception as error:
            self._failure = as_lost(error)
            self.changed.fire()

    async def advise(self, seat: str, name: str) -> Json:
        await self.lobby.roster.load(self.match.game, {seat: name})
        self._require_in_play(seat)
        self._require_turn(seat)
        adviser = self._advisers.get(seat)
        if adviser is None or adviser.name != name:
            chosen = Adviser(self.lobby.roster.desk(self.match.game, seat, name), self.match, seat)
            if adviser:
                adviser.leave()
            adviser = self._advisers[seat] = chosen
        turn = len(self._digests[seat])
        return {"turn": turn} | await adviser.advise(self.lobby.limits.idle_seconds)

    def forfeit(self, seat: str) -> None:
        if seat not in self.table.forfeited:
            self._require_in_play(seat)
            self.table.forfeited.add(seat)
            self.tell("forfeit", seat=seat)
            self.changed.fire()

    async def view(self, seat: str, wait: float, *, recap: bool = False) -> Json:
        """What a seat sees, once it can move, or the match has ended, or `wait` seconds are up."""
        asked_at = time.monotonic()
        while self.status == "playing":
            patience = wait if self._awaited() else max(wait, AGENT_WAIT_SECONDS)
            if self._failure or not self.match.to_move:
                # Nobody hears of the end before the episode is in the database.
                await self.changed.wait(1)
            elif not self._can_move(seat) and (left := asked_at + patience - time.monotonic()) > 0:
                await self.changed.wait(left)
            else:
                break
        if self.lost:
            raise self.lost.with_traceback(None)
        seen = seen_by(self.match, seat)
        if recap:
            game, view = self.match.game, self.match.view(seat)
            seen["prompt"] = f"{game.instructions(view)}\n\n{game.describe(view)}"
        return seen | {
            "seat": seat,
            "turn": len(self._digests[seat]),
            "your_move": self._can_move(seat),
            "moves": seen["moves"] if self._can_move(seat) else (),
            "forfeited": seat in self.table.forfeited,
        }

    def _awaited(self) -> tuple[str, ...]:
        """The remote seats that are to move. Whether an agent had a turn at all can be a secret."""
        return tuple(seat for seat in self.match.to_move if seat in self.tokens)

    def _can_move(self, seat: str) -> bool:
        return seat in self.match.to_move and seat not in self.table.forfeited

    def _require_in_play(self, seat: str) -> None:
        if lost := self.lost or self._failure:
            raise lost.with_traceback(None)
        if seat in self.table.forfeited:
            raise RefusalError(409, f"The seat {seat} has forfeited, by choice or by being idle.")
        if not self.match.to_move:
            raise RefusalError(409, "The episode has ended, so there are no more moves.")

    def _require_turn(self, seat: str) -> None:
        if seat not in self.match.to_move:
            raise RefusalError(409, str(self.match.game.out_of_turn(self.match.state, seat)))

    # The server's side

    async def play(self) -> None:
        self._announce()
        table = self.table
        turn: Turn | None
        while self.match.to_move or self._failure:
            if self._failure:
                raise self._failure
            if (
                self.tokens
                and table.forfeited == set(self.tokens)
                and not any(self._digests.values())
            ):
                raise LostError("No remote player made a move.")
            if gone := [seat for seat in table.forfeited if seat not in self.match.gave_up]:
                turn = table.play(gone[0], None)
            elif seat := table.agent_to_move():
                turn = await table.let_agent_move(seat)
            else:
                await self._wait_for_players()
                continue
            self.show_move(0, turn)
            self._announce()
            await asyncio.sleep(0)

    async def _wait_for_players(self) -> None:
        seat = min(self._deadlines, key=self._deadlines.__getitem__)
        if (left := self._deadlines[seat] - time.monotonic()) > 0:
            await self.changed.wait(left)
        else:
            self.forfeit(seat)

    def _announce(self) -> None:
        """After any move: start the clocks of those to move, and tell whoever waits."""
        to_move, deadline = self.match.to_move, time.monotonic() + self.lobby.limits.idle_seconds
        self._deadlines = {seat: self._deadlines.get(seat, deadline) for seat in to_move}
        if (awaited := self._awaited()) and awaited != self._announced:
            self._announced = awaited
            self.tell("to_move", seats=awaited)
        if not to_move or self.shown in to_move:
            self.show_view(0)
        self.changed.fire()
