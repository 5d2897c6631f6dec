"""A match: remote players and the server's agents in one session."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from typing import Self

from longgame.core import Decision, GiveUp, Turn
from longgame.core.episode import Json
from longgame.core.game import require_game
from longgame.match.giving_up import is_giving_up
from longgame.serve.advisers import Adviser
from longgame.serve.batch_writer import Journal
from longgame.serve.broadcasts import Broadcast, setup_of
from longgame.serve.http_errors import LostError, RefusalError
from longgame.serve.journal_format import Advised, Setup
from longgame.serve.middleware import is_same_secret
from longgame.serve.schemas import seen_by
from longgame.serve.sessions import GameSession, SessionPool, as_lost
from longgame.serve.sse import EventLog

AGENT_WAIT_SECONDS = 2
"""Any reply waits this long for the server's agents, so that a script's turn does not show."""
NOT_STORED_YET = "The episode has ended, and is kept until the database answers. Ask again shortly."


class HostedMatch(Broadcast):
    """Nothing here counts moves across seats, since how many a seat made can be a secret."""

    kind = "match"

    def __init__(
        self, pool: SessionPool, sessions: Sequence[GameSession], setup: Setup, journal: Journal
    ) -> None:
        super().__init__(pool, sessions, setup, journal)
        self.session, self.match = sessions[0], sessions[0].match
        self._advisers: dict[str, Adviser] = {}
        self._digests: dict[str, list[str]] = {seat: [] for seat in setup.token_hashes}
        """For each remote seat, of the moves that it has sent."""
        self._deadlines: dict[str, float] = {}
        self._announced: tuple[str, ...] = ()
        self._failure: LostError | None = None

    @classmethod
    def new(
        cls,
        pool: SessionPool,
        session: GameSession,
        shown: str | None,
        tokens: Mapping[str, str],
        spectator_pass: str | None,
        fields: list[str] | None,
    ) -> Self:
        setup = setup_of(
            [session],
            kind=cls.kind,
            shown=shown,
            token_hashes={seat: _hash(token) for seat, token in tokens.items()},
            pass_hash=spectator_pass and _hash(spectator_pass),
            fields=fields,
        )
        match = cls(pool, [session], setup, Journal(pool.writer, session.id, setup.encode()))
        match.begin()
        return match

    def describe(self) -> Json:
        seats = {
            seat: {"agent": p.spec, "oracle": p.oracle, "forfeited": seat in self.match.gave_up}
            for seat, p in self.session.players.items()
        }
        to_move = () if self.lost else self._awaited()
        return self._common_facts() | {"seats": seats, "to_move": to_move}

    def events_for(self, given_pass: str | None) -> EventLog:
        if given_pass is None:
            return self.events
        if self.setup.pass_hash and is_same_secret(_hash(given_pass), self.setup.pass_hash):
            return self.seat_events
        raise RefusalError(403, "That is not the spectator pass of this match.")

    def close(self) -> None:
        for adviser in self._advisers.values():
            adviser.leave()
        super().close()

    # A remote player's side

    def seat_of(self, token: str) -> str:
        for seat, known in self.setup.token_hashes.items():
            if is_same_secret(_hash(token), known):
                return seat
        raise RefusalError(403, "That Seat-Token belongs to no seat of this match.")

    def move(self, seat: str, turn: int, move: object) -> None:
        """Play a seat's move number `turn`, unless that very move has been played already."""
        played = self._digests[seat]
        digest = _hash(json.dumps(move, sort_keys=True))
        if turn < len(played) and played[turn] == digest:
            return
        self._require_in_play(seat)
        if turn != len(played):
            raise RefusalError(409, f"The next move of {seat} is turn {len(played)}, not {turn}.")
        if not is_giving_up(self.match.game, move):
            self._require_turn(seat)
        self._play(seat, Decision(move), digest)

    def forfeit(self, seat: str) -> None:
        if seat not in self.match.gave_up:
            self._require_in_play(seat)
            self._play(seat, Decision(GiveUp()))

    def _play(self, seat: str, decision: Decision | None, digest: str | None = None) -> None:
        try:
            self.keep(0, self.session.play(seat, decision), digest)
        except Exception as error:
            self._failure = as_lost(error)
            self.changed.fire()

    async def advise(self, seat: str, name: str) -> Json:
        game = require_game(self.match.game)
        await self.pool.registry.load(game, {seat: name})
        self._require_in_play(seat)
        self._require_turn(seat)
        adviser = self._advisers.get(seat)
        if adviser is None or adviser.name != name:
            chosen = Adviser(self.pool.registry.batcher(game, seat, name), self.match, seat)
            if adviser:
                adviser.leave()
            adviser = self._advisers[seat] = chosen
        turn = len(self._digests[seat])
        advice = await adviser.advise(self.pool.limits.idle_seconds)
        if self.session.note_adviser(seat, name):
            self.journal.add(Advised(seat=seat, agent=name).encode())
        await self.journal.flush()
        return {"turn": turn} | advice

    async def view(self, seat: str, wait: float, *, recap: bool = False) -> Json:
        """What a seat sees, once it can move, or the match has ended, or `wait` seconds are up."""
        asked_at = time.monotonic()
        while self.status == "playing" and not self.interruption:
            patience = wait if self._awaited() else max(wait, AGENT_WAIT_SECONDS)
            left = asked_at + patience - time.monotonic()
            if self._failure or self.has_ended:
                # Nobody hears of the end before the episode is in the database.
                if left <= 0 and self.pool.writer.is_failing:
                    raise RefusalError(503, NOT_STORED_YET)
                await self.changed.wait(1)
            elif seat not in self.match.to_move and left > 0:
                await self.changed.wait(left)
            else:
                break
        if refusal := self.lost or self.interruption:
            raise refusal.with_traceback(None)
        seen = seen_by(self.match, seat, self.setup.fields)
        if recap:
            game, view = self.match.game, self.match.view(seat)
            seen["prompt"] = f"{game.instructions(view)}\n\n{game.describe(view)}"
        seen |= {
            "seat": seat,
            "turn": len(self._digests[seat]),
            "your_move": seat in self.match.to_move,
            "forfeited": seat in self.match.gave_up,
        }
        await self.journal.flush()
        return seen

    def seconds_left(self, seat: str) -> float | None:
        """Until the seat is forfeited for being idle, if it is to move."""
        deadline = self._deadlines.get(seat)
        return None if deadline is None else deadline - time.monotonic()

    def _awaited(self) -> tuple[str, ...]:
        """The remote seats that are to move. Whether an agent had a turn at all can be a secret."""
        return tuple(seat for seat in self.match.to_move if seat in self._digests)

    def _require_in_play(self, seat: str) -> None:
        if refusal := self.lost or self._failure or self.interruption:
            raise refusal.with_traceback(None)
        if seat in self.match.gave_up:
            raise RefusalError(409, f"The seat {seat} has forfeited, by choice or by being idle.")
        if not self.match.to_move:
            raise RefusalError(409, "The episode has ended, so there are no more moves.")

    def _require_turn(self, seat: str) -> None:
        if seat not in self.match.to_move:
            raise RefusalError(409, str(self.match.game.out_of_turn(self.match.state, seat)))

    # The server's side

    def begin(self) -> None:
        super().begin()
        self._announce()

    def after(self, lane: int, turn: Turn, digest: str | None) -> None:
        seat = turn.seat
        if digest:
            self._digests[seat].append(digest)
        self._deadlines.pop(seat, None)
        if adviser := self._advisers.get(seat):
            adviser.hear(turn.move)
        if turn.gave_up and seat in self._digests:
            self.tell("forfeit", seat=seat, reason=turn.gave_up)
        self.show_move(0, turn)
        self._announce()

    async def play(self) -> None:
        while self.match.to_move and not self._failure:
            self.journal.require_held()
            if seat := self.session.agent_to_move():
                self.keep(0, await self.session.let_agent_move(seat))
            else:
                await self._wait_for_players()
        if self._failure:
            raise self._failure

    async def _wait_for_players(self) -> None:
        seat = min(self._deadlines, key=self._deadlines.__getitem__)
        if (left := self._deadlines[seat] - time.monotonic()) > 0:
            await self.changed.wait(left)
        elif all(self.match.gave_up.get(s) == "forfeited" for s in self._digests if s != seat) and (
            not any(self._digests.values())
        ):
            raise LostError("No remote player made a move.")
        else:
            self._play(seat, None)

    def _announce(self) -> None:
        """After any move: start the clocks of those to move, and tell whoever waits."""
        to_move, deadline = self.match.to_move, time.monotonic() + self.pool.limits.idle_seconds
        self._deadlines = {seat: self._deadlines.get(seat, deadline) for seat in to_move}
        if (awaited := self._awaited()) and awaited != self._announced:
            self._announced = awaited
            self.tell("to_move", seats=awaited)
        if not to_move or self.shown in to_move:
            self.show_view(0)
        self.changed.fire()


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
