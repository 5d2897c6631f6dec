"""Calling agents from threads, so that a slow one holds up only its own episodes."""

import asyncio
import logging
from functools import partial
from typing import Any

from longgame.core import Agent, AgentError, Decision, Outcome, Player, Request, Sitting
from longgame.core.agent import Lost
from longgame.match import Match
from longgame.match.loop import ask
from longgame.serve.threads import in_thread

_log = logging.getLogger(__name__)

Farewell = tuple[Sitting, Any, Outcome]


class Desk:
    """One agent, called by one thread at a time. Requests that wait together make one batch.

    A model on another server is the exception: each request goes at once, and waits for no other.
    """

    def __init__(self, name: str, agent: Agent) -> None:
        self.agent, self.player = agent, Player(name, agent.oracle)
        self._waiting: dict[asyncio.Future[Decision], Request] = {}
        self._farewells: list[Farewell] = []
        self._begun: set[Sitting] = set()
        self._worker: asyncio.Task[None] | None = None
        self._calls: set[asyncio.Task[None]] = set()

    def decide(self, request: Request) -> asyncio.Future[Decision]:
        answer: asyncio.Future[Decision] = asyncio.get_running_loop().create_future()
        if self.agent.costly and self.agent.costly.is_remote:
            call = asyncio.create_task(self._answer({answer: request}, []))
            self._calls.add(call)
            call.add_done_callback(self._calls.discard)
            return answer
        self._waiting[answer] = request
        # If the agent is stuck, the requests that have given up on it must not pile up.
        answer.add_done_callback(lambda done: self._waiting.pop(done, None))
        self._wake()
        return answer

    def leave(self, sitting: Sitting, match: Match) -> None:
        """Tell the agent that an episode is over, so that it can drop its memory of it."""
        if sitting in self._begun:
            self._begun.remove(sitting)
            if type(self.agent).end is not Agent.end:
                abandoned = Outcome("abandoned", dict.fromkeys(match.game.seats, 0.0), True)
                view = match.view(sitting.seat)
                self._farewells.append((sitting, view, match.outcome or abandoned))
                self._wake()

    def _wake(self) -> None:
        if self._worker is None:
            self._worker = asyncio.create_task(self._work())

    async def _work(self) -> None:
        while self._waiting or self._farewells:
            batch = {
                answer: request for answer, request in self._waiting.items() if not answer.done()
            }
            farewells, self._farewells, self._waiting = self._farewells, [], {}
            await self._answer(batch, farewells)
        self._worker = None

    async def _answer(
        self, batch: dict[asyncio.Future[Decision], Request], farewells: list[Farewell]
    ) -> None:
        new = [r.sitting for r in batch.values() if r.sitting not in self._begun]
        self._begun.update(new)
        decisions = await in_thread(partial(self._call, farewells, new, list(batch.values())))
        for index, answer in enumerate(batch):
            if answer.done():
                continue
            if decisions and isinstance(lost := decisions[index].move, Lost):
                _log.error("The agent %s failed. %s", self.player.spec, lost.reason)
            elif decisions:
                answer.set_result(decisions[index])
                continue
            answer.set_exception(AgentError(self.player.spec))

    def _call(
        self, farewells: list[Farewell], new: list[Sitting], requests: list[Request]
    ) -> list[Decision] | None:
        """The decisions, or None if the agent failed. Why it did is for the log alone."""
        for farewell in farewells:
            try:
                self.agent.end(*farewell)
            except BaseException:
                _log.exception("The agent %s failed after an episode.", self.player.spec)
        try:
            for sitting in new:
                self.agent.begin(sitting)
            return list(ask(self.agent, requests[0].sitting.seat, requests)) if requests else []
        except BaseException:
            _log.exception("The agent %s failed.", self.player.spec)
            return None
