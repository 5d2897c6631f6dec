"""Calling agents from threads, so that one that is slow or fails in an episode harms no other."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any
from weakref import WeakSet

from longgame.core import Agent, AgentError, Decision, Outcome, Player, Request, Sitting
from longgame.core.agent import Lost
from longgame.match import Match
from longgame.match.loop import ask
from longgame.serve.settings import Limits
from longgame.serve.threads import in_thread

STUCK_SECONDS = 10
"""A call that takes longer than this, or than a tenth of the idle limit, is left to itself."""

QUICK_SECONDS = 0.002
"""A default opponent that takes less over a move, on average, is not worth a trip to a thread."""
MOVES_AVERAGED = 16

idle_seconds = ContextVar("idle_seconds", default=Limits().idle_seconds)
"""The limit of the server that is running."""

_log = logging.getLogger(__name__)

Answer = asyncio.Future[Decision]
Call = Callable[[], None]


class AgentBatcher:
    """One agent, called by one thread at a time unless a call is stuck.

    A call that fails may already have changed the agent's memory of each episode in it, or spent
    money on them. So each request is a call of its own, except for these agents:

    - One that sets `retryable` gets the requests that wait together as a batch. If that fails,
      their random streams are put back, and it is asked each alone.
    - A model in this process gets batches, and is never asked twice.
    - A model on another server is sent each request at once, and waits for no other.
    """

    def __init__(self, name: str, agent: Agent, *, is_default: bool = False) -> None:
        self._is_trusted = is_default and not agent.costly
        self._pace = 2 * QUICK_SECONDS
        """The running mean of a move's seconds. An agent has to show that it is quick."""
        self.agent, self.player = agent, Player(name, agent.oracle)
        self._is_retryable = agent.retryable
        self._waiting: dict[Answer, Request] = {}
        self._farewells: list[Call] = []
        self._begun: WeakSet[Sitting] = WeakSet()
        self._worker: asyncio.Task[None] | None = None
        self._threads: set[asyncio.Task[None]] = set()

    @property
    def is_quick(self) -> bool:
        """Whether it may be called on the event loop, as its game's rules are."""
        return self._is_trusted and self._pace < QUICK_SECONDS and not self._threads

    def decide_at_once(self, request: Request) -> Decision:
        decisions = self._ask([request]) if self._begin(request.sitting) else None
        if not (decisions and self._is_move(decisions[0])):
            raise AgentError(self.player.spec)
        return decisions[0]

    def decide(self, request: Request) -> Answer:
        answer: Answer = asyncio.get_running_loop().create_future()
        if self.agent.costly and self.agent.costly.is_remote:
            self._start(partial(self._answer, {answer: request}))
        else:
            self._waiting[answer] = request
            self._wake()
        return answer

    def leave(self, sitting: Sitting, match: Match) -> None:
        """Tell the agent that an episode is over, so that it can drop its memory of it."""
        if type(self.agent).end is not Agent.end:
            abandoned = Outcome("abandoned", dict.fromkeys(match.game.seats, 0.0), True)
            view = match.view(sitting.seat)
            self._farewells.append(partial(self._end, sitting, view, match.outcome or abandoned))
            self._wake()

    def _wake(self) -> None:
        if self._worker is None:
            self._worker = asyncio.create_task(self._work())

    def _start(self, call: Call) -> asyncio.Task[None]:
        thread = asyncio.create_task(in_thread(call))
        self._threads.add(thread)
        thread.add_done_callback(self._threads.discard)
        return thread

    async def _work(self) -> None:
        while self._waiting or self._farewells:
            calls, waiting = deque(self._farewells), self._waiting
            self._farewells, self._waiting = [], {}
            if self._is_retryable or self.agent.costly:
                calls.append(partial(self._answer, waiting))
            else:
                calls.extend(partial(self._answer, dict([each])) for each in waiting.items())
            while calls and self.is_quick:
                calls.popleft()()
            while calls:
                calls = await self._call_in_turn(calls)
        self._worker = None

    async def _call_in_turn(self, calls: deque[Call]) -> deque[Call]:
        """Make the calls in one thread. If one is stuck, return those that wait behind it."""
        called_at, patience = time.monotonic(), min(STUCK_SECONDS, idle_seconds.get() / 10)

        def call_all() -> None:
            nonlocal called_at
            for call in _drain(calls):
                called_at = time.monotonic()
                call()

        thread = self._start(call_all)
        while not thread.done() and (left := called_at + patience - time.monotonic()) > 0:
            await asyncio.wait([thread], timeout=left)
        return deque(_drain(calls))

    # These may run in threads, and never raise. Why an agent failed is for the log alone.

    def _answer(self, waiting: dict[Answer, Request]) -> None:
        batch = {}
        for answer, request in waiting.items():
            if answer.done():
                continue
            if self._begin(request.sitting):
                batch[answer] = request
            else:
                self._deliver(answer, None)
        if not batch:
            return
        counters = [request.sitting.stream.counter for request in batch.values()]
        decisions = self._ask(list(batch.values()))
        for index, (answer, request) in enumerate(batch.items()):
            if decisions is None and self._is_retryable and len(batch) > 1:
                request.sitting.stream.counter = counters[index]
                self._answer({answer: request})
            else:
                self._deliver(answer, decisions[index] if decisions else None)

    def _begin(self, sitting: Sitting) -> bool:
        if sitting not in self._begun:
            try:
                self.agent.begin(sitting)
            except BaseException:
                _log.exception("The agent %s failed before an episode.", self.player.spec)
                return False
            self._begun.add(sitting)
        return True

    def _ask(self, requests: Sequence[Request]) -> list[Decision] | None:
        started = time.monotonic()
        try:
            return list(ask(self.agent, requests[0].sitting.seat, requests))
        except BaseException:
            _log.exception("The agent %s failed.", self.player.spec)
            return None
        finally:
            seconds = (time.monotonic() - started) / len(requests)
            self._pace += (seconds - self._pace) / MOVES_AVERAGED

    def _end(self, sitting: Sitting, view: Any, outcome: Outcome) -> None:
        if sitting in self._begun:
            self._begun.discard(sitting)
            try:
                self.agent.end(sitting, view, outcome)
            except BaseException:
                _log.exception("The agent %s failed after an episode.", self.player.spec)

    def _deliver(self, answer: Answer, decision: Decision | None) -> None:
        # The loop may have closed meanwhile.
        with suppress(RuntimeError):
            answer.get_loop().call_soon_threadsafe(self._settle, answer, decision)

    def _settle(self, answer: Answer, decision: Decision | None) -> None:
        """Back on the event loop."""
        if answer.done():
            return
        if decision is not None and self._is_move(decision):
            answer.set_result(decision)
        else:
            answer.set_exception(AgentError(self.player.spec))

    def _is_move(self, decision: Decision) -> bool:
        if isinstance(decision.move, Lost):
            _log.error("The agent %s failed. %s", self.player.spec, decision.move.reason)
        return not isinstance(decision.move, Lost)


def _drain(calls: deque[Call]) -> Iterator[Call]:
    """Two threads may do this at once, and each call goes to one of them."""
    with suppress(IndexError):
        while True:
            yield calls.popleft()
