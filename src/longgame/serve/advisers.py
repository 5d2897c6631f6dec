"""An agent at a remote player's elbow. It sees that seat's view, and moves nothing."""

import asyncio
from dataclasses import replace

from longgame.core import AgentError, Decision, Sitting, UsageError
from longgame.core.agent import Replacement
from longgame.core.episode import Json
from longgame.match import Match
from longgame.match.match import spelled
from longgame.serve.batcher import AgentBatcher
from longgame.serve.http_errors import RefusalError

OVERRULED = "The player chose another move."


class Adviser:
    """It is asked once a turn, and remembers the episode as it would if it were playing."""

    def __init__(self, batcher: AgentBatcher, match: Match, seat: str) -> None:
        self.name = batcher.player.spec
        if batcher.agent.oracle:
            raise UsageError(f"{self.name} is an oracle, so its advice would give secrets away.")
        self._batcher, self._match = batcher, match
        self._sitting = Sitting.of(match.task, match.seed, seat)
        self._answer: asyncio.Future[Decision] | None = None
        self._advised: str | None = None
        self._replaced: Replacement | None = None

    async def advise(self, patience: float) -> Json:
        if self._answer is None:
            request = self._match.request(self._sitting.seat)
            request = replace(request, sitting=self._sitting, replaced=self._replaced)
            self._answer = self._batcher.decide(request)
        answer = self._answer
        try:
            decision = await asyncio.wait_for(asyncio.shield(answer), patience)
        except (AgentError, TimeoutError):
            if self._answer is answer:
                self._answer = None
            raise RefusalError(
                424, f"{self.name} has no advice to give here, and the server's log says why."
            ) from None
        move, action = spelled(self._match.game, decision.move)
        if self._answer is answer:
            self._advised = move
        return {"move": move, "action": action, "trace": decision.trace}

    def hear(self, move: str) -> None:
        """Take note of the move that was really played."""
        if self._answer is not None and not self._answer.done():
            self._answer.set_exception(RefusalError(409, "The seat has moved meanwhile."))
        is_overruled = self._advised not in (None, move)
        self._replaced = Replacement(move, OVERRULED) if is_overruled else None
        self._answer = self._advised = None

    def leave(self) -> None:
        self._batcher.leave(self._sitting, self._match)
