"""One seat of a game as an OpenEnv environment."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any, NoReturn

from openenv.core.env_server import Action, Environment, Observation, State
from openenv.core.env_server.types import EnvironmentMetadata
from pydantic import Field, ValidationError

from longgame.core import AnyGame, Decision, UsageError
from longgame.core.episode import Json
from longgame.core.errors import require_known
from longgame.core.seeds import SPLITS
from longgame.serve.deals import SeatedDeal
from longgame.serve.observations import Seen, seen_by
from longgame.serve.refusals import RefusalError, explain_faults
from longgame.serve.roster import REMOTE
from longgame.serve.saving import Journal
from longgame.serve.sessions import GameSession, SessionPool, as_lost
from longgame.serve.sockets import bind_to_socket

OUTAGE_SECONDS = 30
"""How far into an outage a last step waits for its commit. OpenEnv's client gives up after 60."""
NO_EPISODE = (
    "Call reset before step. If an episode was under way, it is lost and was not scored: "
    "its connection dropped or was idle too long, or an earlier reply said why."
)


class Reset(SeatedDeal):
    episode_id: Annotated[str, Field(max_length=255)] | None = None


class SeatObservation(Observation, Seen):  # type: ignore[misc]
    pass


class SeatState(State):  # type: ignore[misc]
    """Any client can read this, so it holds no secret before the end."""

    task: str | None = None
    seat: str | None = None
    done: bool = False
    seed: str | None = None
    stored_as: str | None = None


class GameEnvironment(Environment):  # type: ignore[misc]
    SUPPORTS_CONCURRENT_SESSIONS = True
    # OpenEnv would otherwise keep a thread for each session, though all play is on the loop.
    REQUIRES_SINGLE_THREAD_EXECUTOR = True

    def __init__(self, pool: SessionPool, game: AnyGame) -> None:
        super().__init__()
        self._pool, self._game = pool, game
        self._session: GameSession | None = None
        self._seat = ""
        self._label: str | None = None
        self._ending: Journal | None = None
        self._loop: asyncio.AbstractEventLoop | None = None

    async def reset_async(self, /, **arguments: Any) -> SeatObservation:
        self._loop = None if bind_to_socket(self) else asyncio.get_running_loop()
        # Even a refused reset ends the last episode, or a trainer could step on in it unawares.
        self.leave()
        try:
            request = Reset.model_validate(arguments)
            game = self._pool.roster.game(self._game.name, request.options or {})
            seating = request.seating(game, REMOTE)
            await self._pool.roster.load(game, seating)
            [session] = request.open(self._pool, game, seating)
        except ValidationError as error:
            raise UsageError(explain_faults(error.errors())) from None
        except (UsageError, RefusalError):
            raise
        except Exception as error:
            raise as_lost(error) from None
        self._session, self._seat, self._label = session, request.seat_in(game), request.episode_id
        return SeatObservation(**await self._advance(session, None))

    async def step_async(self, action: Action, **_: Any) -> SeatObservation:
        return SeatObservation(**await self.play(action.move))

    async def play(self, move: object) -> Json:
        if self._session is None:
            raise UsageError(NO_EPISODE)
        if self._ending:
            raise UsageError("The episode has ended, so there are no more moves. Call reset.")
        return await self._advance(self._session, Decision(move))

    async def _advance(self, session: GameSession, decision: Decision | None) -> Json:
        try:
            if decision is not None:
                session.play(self._seat, decision)
            while session.batchers and (seat := session.agent_to_move()):
                await session.let_agent_move(seat)
            seen = seen_by(session.match, self._seat)
            if seen["done"]:
                self._ending = ending = Journal(self._pool.saver, None)
                ending.end([session.finished("openenv")])
                session.close()
                with suppress(TimeoutError):
                    async with asyncio.timeout(OUTAGE_SECONDS - self._pool.saver.seconds_behind):
                        await ending.stored()
        except Exception as error:
            self.leave()
            raise as_lost(error) from None
        return seen

    def leave(self) -> None:
        session, self._session, self._ending = self._session, None, None
        if session is not None:
            session.close()

    def close(self) -> None:
        # OpenEnv calls this from a thread. A session that is bound to a socket ends with that.
        if self._loop is not None:
            self._loop.call_soon_threadsafe(self.leave)

    def reset(self, *arguments: Any, **named: Any) -> NoReturn:
        raise NotImplementedError("OpenEnv calls reset_async.")

    def step(self, *arguments: Any, **named: Any) -> NoReturn:
        raise NotImplementedError("OpenEnv calls step_async.")

    @property
    def state(self) -> SeatState:
        if (session := self._session) is None:
            return SeatState()
        return SeatState(
            episode_id=self._label or session.id,
            step_count=session.match.moves_made(self._seat),
            task=session.match.task,
            seat=self._seat,
            done=self._ending is not None,
            seed=str(session.match.seed) if self._ending else None,
            stored_as=session.id if self._ending and self._ending.is_stored else None,
        )

    def get_metadata(self) -> EnvironmentMetadata:
        game = self._game
        tasks = "".join(f"- `{task}`: {summary}\n" for task, summary in game.tasks.items())
        return EnvironmentMetadata(
            name=game.name,
            description=game.summary,
            version=str(game.rules_version),
            readme_content=f"Seats: {', '.join(game.seats)}.\n\nTasks:\n\n{tasks}",
        )

    # OpenEnv's task API. A task is the arguments of a reset.

    def list_splits(self) -> list[str]:
        return list(SPLITS)

    def list_tasks(self, split: str) -> list[Json]:
        require_known("split", split, SPLITS)
        return [{"task": task, "split": split} for task in self._game.tasks]

    def num_tasks(self, split: str) -> int:
        return len(self.list_tasks(split))

    def get_task(self, split: str, index: int) -> Json:
        return self.list_tasks(split)[index]

    def get_task_range(self, split: str, start: int | None, stop: int | None) -> list[Json]:
        return self.list_tasks(split)[start:stop]
