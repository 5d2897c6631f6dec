"""An open episode, and the pool that holds them all."""

import asyncio
import logging
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from longgame.core import AgentError, AnyGame, Decision, Player, Turn
from longgame.match import Match
from longgame.match.record import Recorder
from longgame.serve.agent_registry import REMOTE, AgentRegistry
from longgame.serve.batch_writer import BatchWriter, Journal
from longgame.serve.batcher import AgentBatcher
from longgame.serve.encoding import EncodedMatch, encode_compactly, members_recorder
from longgame.serve.http_errors import FULL, STOPPED, LostError, RefusalError
from longgame.serve.settings import Limits
from longgame.store import Finished, SeatResult, Summary
from longgame.store.episodes import Played

OUTAGE_SECONDS = 30
"""How far into an outage a last step waits for its commit. OpenEnv's client gives up after 60."""

_ID = re.compile("[0-9a-f]{32}")
_REMOTE_PLAYER = Player(REMOTE)
_log = logging.getLogger(__name__)


def new_id() -> str:
    return secrets.token_hex(16)


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def as_lost(error: Exception) -> LostError:
    """What a visitor may be told of a failure. An exception's own text could hold a secret."""
    if isinstance(error, LostError):
        return error
    _log.error("An episode is lost.", exc_info=error)
    return LostError("The server failed, and its log says why.")


class SessionPool:
    """What every route shares. It is used from the event loop alone, so it needs no locks."""

    def __init__(self, registry: AgentRegistry, writer: BatchWriter, limits: Limits) -> None:
        self.registry, self.writer, self.limits = registry, writer, limits
        self.sessions: set[GameSession] = set()

    def open(
        self,
        game: AnyGame,
        task: str,
        seed: int,
        *seatings: Mapping[str, str],
        chosen_seed: bool,
        encoded: bool = False,
    ) -> list["GameSession"]:
        """A session for each seating, which names every seat's agent: all of them, or none.

        An `encoded` one is quicker, and has its views only as bytes.
        """
        if len(seatings) > self.limits.open_episodes:
            raise RefusalError(
                422, f"This server holds {self.limits.open_episodes} episodes at most."
            )
        if len(self.sessions) + len(seatings) > self.limits.open_episodes or self.writer.is_full:
            raise RefusalError(503, FULL)
        sessions = []
        for names in seatings:
            match = (
                EncodedMatch(game, task, seed) if encoded else Match(game, task, seed, record=True)
            )
            batchers = {
                seat: self.registry.batcher(game, seat, name)
                for seat, name in names.items()
                if name != REMOTE
            }
            players = {
                seat: batchers[seat].player if seat in batchers else _REMOTE_PLAYER
                for seat in names
            }
            sessions.append(GameSession(self, match, players, batchers, chosen_seed))
        self.sessions.update(sessions)
        return sessions


class GameSession:
    """A match with its agents and its record. It holds a place in the pool until it is closed."""

    def __init__(
        self,
        pool: SessionPool,
        match: Match,
        players: Mapping[str, Player],
        batchers: Mapping[str, AgentBatcher],
        chosen_seed: bool,
    ) -> None:
        self.id, self.match, self._pool = new_id(), match, pool
        self.players, self.batchers, self.chosen_seed = dict(players), batchers, chosen_seed
        self.ending: Journal | None = None
        self._answer: asyncio.Future[Decision] | None = None
        self._recorder = (
            members_recorder() if isinstance(match, EncodedMatch) else Recorder(encode_compactly)
        )

    def play(self, seat: str, decision: Decision | None) -> Turn | None:
        """Play a move, or with None, forfeit for an idle seat. None if the turn is made later."""
        if decision is None:
            self.match.give_up(seat, idle=True)
        else:
            self.match.play(seat, decision)
        turn = None
        for turn in self.match.pop_turns():
            self._recorder.add(turn)
        if self._answer is not None and not self._answer.done() and not self.match.to_move:
            # The end must not wait for an agent whose move will never be played.
            self._answer.set_result(Decision(None))
        return turn

    def note_adviser(self, seat: str, name: str) -> bool:
        """Whether the seat had not had this agent's advice before."""
        player = self.players[seat]
        advisers = player.advisers or ()
        if is_new := name not in advisers:
            self.players[seat] = replace(player, advisers=(*advisers, name))
        return is_new

    def agent_to_move(self) -> str | None:
        return next((seat for seat in self.match.to_move if seat in self.batchers), None)

    async def let_agents_move(self) -> None:
        """Until the one remote seat is to move, or the episode has ended."""
        while self.batchers and (seat := self.agent_to_move()):
            await self.let_agent_move(seat, at_once=True)

    async def let_agent_move(self, seat: str, *, at_once: bool = False) -> Turn | None:
        """None if another seat's move took the turn away while the agent thought."""
        batcher, patience = self.batchers[seat], self._pool.limits.idle_seconds
        request = self.match.request(seat, oracle=batcher.agent.oracle)
        try:
            if at_once and batcher.is_quick:
                return self.play(seat, batcher.decide_at_once(request))
            self._answer = batcher.decide(request)
            async with asyncio.timeout(patience):
                decision = await self._answer
        except TimeoutError:
            raise LostError(f"The agent in seat {seat} took over {patience:g} seconds.") from None
        except AgentError:
            raise LostError(
                f"The agent in seat {seat} failed. The server's log says why."
            ) from None
        return self.play(seat, decision) if seat in self.match.to_move else None

    def stop_waiting(self) -> None:
        if self._answer is not None and not self._answer.done():
            self._answer.set_exception(LostError(STOPPED))

    def finished(self, source: str) -> Finished:
        """The summary and the record of a match that has ended."""
        episode = self.match.episode(self.players, chosen_seed=self.chosen_seed)
        assert episode.outcome is not None
        summary = Summary(
            id=self.id,
            finished_at=datetime.now(UTC),
            source=source,
            game=episode.game,
            rules_version=episode.rules_version,
            options=episode.options,
            task=episode.task,
            seed=str(episode.seed),
            turns=len(self._recorder),
            reason=episode.outcome.reason,
            truncated=episode.outcome.truncated,
            seats={seat: self._result(seat) for seat in self.players},
            chosen_seed=self.chosen_seed,
            played=self._played(),
        )
        return summary, self._recorder.finish(episode)

    async def store(self, source: str) -> None:
        """Close a session that has ended and has no journal, and wait for its commit."""
        writer = self._pool.writer
        self.ending = Journal(writer, None)
        self.ending.end([self.finished(source)])
        self.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(OUTAGE_SECONDS - writer.seconds_behind):
                await self.ending.stored()

    def close(self) -> None:
        self._recorder = Recorder()
        if self not in self._pool.sessions:
            return
        self._pool.sessions.remove(self)
        for seat, batcher in self.batchers.items():
            batcher.leave(self.match.sittings[seat], self.match)

    def _played(self) -> Played:
        remote = [player for player in self.players.values() if player.spec == REMOTE]
        if not remote:
            return "agents"
        return "assisted" if self.chosen_seed or any(p.advisers for p in remote) else "unaided"

    def _result(self, seat: str) -> SeatResult:
        player, tally = self.players[seat], self.match.tally(seat)
        return {
            "agent": player.spec,
            "oracle": player.oracle,
            "return": tally.episode_return,
            "objective": tally.objective,
            "forfeited": tally.gave_up,
            "advisers": player.advisers,
        }
