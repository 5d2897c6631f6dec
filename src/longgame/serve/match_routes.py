"""The routes of matches and races."""

import secrets
from collections.abc import Awaitable, Callable
from typing import Annotated, cast

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from longgame.agents import fill_seats
from longgame.core import UsageError
from longgame.core.episode import Json
from longgame.core.errors import require_known
from longgame.serve import schemas
from longgame.serve.agent_registry import REMOTE
from longgame.serve.broadcast_registry import BroadcastRegistry
from longgame.serve.broadcasts import Broadcast
from longgame.serve.episode_routes import PoolDep
from longgame.serve.http_errors import FinishedError, RefusalError
from longgame.serve.matches import HostedMatch
from longgame.serve.races import Race
from longgame.serve.sessions import is_id
from longgame.serve.sse import EventLog

MAX_WAIT_SECONDS = 60

router = APIRouter(prefix="/api")


def _broadcasts(request: Request) -> BroadcastRegistry:
    return cast(BroadcastRegistry, request.app.state.broadcasts)


def _named(kind: type[Broadcast]) -> Callable[..., Awaitable[Broadcast]]:
    async def find(request: Request, key: Annotated[str, Path(alias="id")]) -> Broadcast:
        broadcasts = _broadcasts(request)
        if isinstance(broadcast := await broadcasts.find(key), kind):
            return broadcast
        store = broadcasts.pool.writer.store
        if is_id(key) and await run_in_threadpool(store.summary, key) is not None:
            raise FinishedError([key])
        raise RefusalError(404, f"There is no such {kind.kind}. It may have been lost long ago.")

    return find


MatchDep = Annotated[HostedMatch, Depends(_named(HostedMatch))]
RaceDep = Annotated[Race, Depends(_named(Race))]
SeatToken = Annotated[str, Header(alias="Seat-Token")]
LastEventId = Annotated[int, Header(alias="Last-Event-ID", ge=0)]
Wait = Annotated[
    float,
    Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for your move or the end."),
]
_EVENTS: dict[int | str, Json] = {
    200: {"content": {"text/event-stream": {}}},
    204: {"description": "It has ended, and there are no more events."},
}


@router.post("/matches", status_code=201, response_model=schemas.CreatedMatch, tags=["Matches"])
async def create_match(body: schemas.NewMatch, request: Request, pool: PoolDep) -> Json:
    game = pool.registry.game(body.game, body.options or {})
    seating = fill_seats(game, {game.seats[0]: REMOTE, **(body.seats or {})})
    remote = [seat for seat, name in seating.items() if name == REMOTE]
    shown = body.show if body.show is not None or remote else game.seats[0]
    if shown is not None:
        require_known(f"{game.name} seat", shown, game.seats)
        if not body.private and (others := [seat for seat in remote if seat != shown]):
            raise UsageError(
                f"Spectators cannot be shown {shown}, since {others[0]} could watch. "
                "Make the match private, and give its pass only to those who may see."
            )
    elif body.private:
        raise UsageError("A private match needs `show`: the seat that its pass shows.")
    await pool.registry.load(game, seating)
    [session] = body.open(pool, game, seating)
    tokens = {seat: secrets.token_urlsafe(24) for seat in remote}
    spectator_pass = secrets.token_urlsafe(24) if body.private else None
    match = HostedMatch.new(pool, session, shown, tokens, spectator_pass, body.fields)
    await _broadcasts(request).start(match)
    return await _facts(match) | {"tokens": tokens, "spectator_pass": spectator_pass}


@router.get("/matches/{id}", response_model=schemas.MatchFacts, tags=["Matches"])
async def get_match(match: MatchDep) -> Json:
    return await _facts(match)


@router.get("/matches/{id}/view", response_model=schemas.SeatView, tags=["Matches"])
async def view(match: MatchDep, token: SeatToken, wait: Wait = 0, recap: bool = False) -> Response:
    """What your seat sees. With `recap`, the prompt holds the instructions and the whole view."""
    return _reply(await match.view(match.seat_of(token), wait, recap=recap))


@router.post("/matches/{id}/moves", response_model=schemas.SeatView, tags=["Matches"])
async def move(match: MatchDep, token: SeatToken, body: schemas.Move, wait: Wait = 0) -> Response:
    """Move, and get your next view. Sending the same request again does not move again."""
    seat = match.seat_of(token)
    match.move(seat, body.turn, body.move)
    return _reply(await match.view(seat, wait))


@router.post("/matches/{id}/advice", response_model=schemas.Advice, tags=["Matches"])
async def advise(match: MatchDep, token: SeatToken, body: schemas.AdviceRequest) -> Json:
    """The move that an agent would make in your place, from your view alone. Nothing is played."""
    return await match.advise(match.seat_of(token), body.agent)


@router.post("/matches/{id}/forfeit", response_model=schemas.SeatView, tags=["Matches"])
async def forfeit(match: MatchDep, token: SeatToken, wait: Wait = 0) -> Response:
    """Give up, in turn or not. Your seat is settled at once."""
    seat = match.seat_of(token)
    match.forfeit(seat)
    return _reply(await match.view(seat, wait))


@router.get("/matches/{id}/events", response_class=Response, responses=_EVENTS, tags=["Matches"])
async def watch_match(
    request: Request, match: MatchDep, seen: LastEventId = 0, spectator_pass: str | None = None
) -> Response:
    return _stream(request, match.events_for(spectator_pass), seen)


@router.post("/races", status_code=201, response_model=schemas.RaceFacts, tags=["Races"])
async def create_race(body: schemas.NewRace, request: Request, pool: PoolDep) -> Json:
    game = pool.registry.game(body.game, body.options or {})
    if REMOTE in body.agents:
        raise UsageError("Only the server's agents race. A remote player needs a match.")
    seatings = [body.seating(game, agent) for agent in body.agents]
    await pool.registry.load(game, *seatings)
    race = Race.new(pool, body.open(pool, game, *seatings), body.seat_in(game))
    await _broadcasts(request).start(race)
    return await _facts(race)


@router.get("/races/{id}", response_model=schemas.RaceFacts, tags=["Races"])
async def get_race(race: RaceDep) -> Json:
    return await _facts(race)


@router.get("/races/{id}/events", response_class=Response, responses=_EVENTS, tags=["Races"])
async def watch_race(request: Request, race: RaceDep, seen: LastEventId = 0) -> Response:
    return _stream(request, race.events, seen)


def _reply(seen: Json) -> Response:
    """A `SeatView`, less the fields that the match did not choose."""
    return Response(to_json(seen, inf_nan_mode="null"), media_type="application/json")


async def _facts(broadcast: Broadcast) -> Json:
    facts = broadcast.describe()
    await broadcast.journal.flush()
    return facts


def _stream(request: Request, events: EventLog, seen: int) -> Response:
    count = len(events.entries)
    if seen > count:
        raise UsageError(f"The Last-Event-ID is {seen}, but the last event so far is {count}.")
    if seen == count and events.is_closed:
        # This status stops a browser from reconnecting for ever.
        return Response(status_code=204)
    return _broadcasts(request).stream(events, seen)
