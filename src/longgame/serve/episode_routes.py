"""The routes of stored episodes. They wait for the database, so FastAPI gives each a thread."""

from collections import Counter
from typing import Annotated, TypeVar, get_args

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json

from longgame.core.episode import Json
from longgame.core.errors import require_known
from longgame.core.numbers import AS_MEANT
from longgame.evaluate.episodes import replay_record
from longgame.serve.http_errors import RefusalError
from longgame.serve.sessions import SessionPool, is_id
from longgame.store import Summary
from longgame.store.episodes import Played

MAX_PAGE = 200
RECORD_TYPE = "application/jsonl"

T = TypeVar("T")

router = APIRouter(prefix="/api", tags=["Episodes"])


async def _pool(request: Request) -> SessionPool:
    pool: SessionPool = request.app.state.broadcasts.pool
    return pool


async def _episode_id(given: Annotated[str, Path(alias="id")]) -> str:
    return _found(given if is_id(given) else None)


PoolDep = Annotated[SessionPool, Depends(_pool)]
EpisodeId = Annotated[str, Depends(_episode_id)]


class EpisodePage(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    episodes: list[Summary]
    next: int | None
    """The `before` of the next page, or null on the last."""


@router.get("/episodes")
def list_episodes(
    pool: PoolDep,
    game: str | None = None,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE), AS_MEANT] = 50,
    before: Annotated[int | None, Query(ge=0, lt=2**63), AS_MEANT] = None,
) -> EpisodePage:
    """Finished episodes, the newest first."""
    if game is not None:
        require_known("game", game, pool.registry.games)
    episodes, following = pool.writer.store.page(limit, before=before, game=game)
    return EpisodePage(episodes=episodes, next=following)


@router.get("/episodes/{id}")
def get_episode(episode_id: EpisodeId, pool: PoolDep) -> Summary:
    return _found(pool.writer.store.summary(episode_id))


def stored_record(episode_id: EpisodeId, pool: PoolDep) -> bytes:
    return _found(pool.writer.store.record(episode_id))


@router.get(
    "/episodes/{id}/record",
    response_class=Response,
    responses={200: {"content": {RECORD_TYPE: {}}}},
)
def download(episode_id: EpisodeId, pool: PoolDep) -> Response:
    """The episode as the file that `longgame replay` reads."""
    saved_as = {"Content-Disposition": f'attachment; filename="{episode_id}.jsonl"'}
    return Response(stored_record(episode_id, pool), 200, saved_as, RECORD_TYPE)


@router.get("/episodes/{id}/replay")
def replay(episode_id: EpisodeId, pool: PoolDep) -> Response:
    """The episode with every view whole, checked against the rules by playing it again.

    The reply has `episode`, `verified`, `problem` and `analysis`.
    """
    return replay_reply(stored_record(episode_id, pool), episode_id)


def replay_reply(record: bytes, name: str, **more: object) -> Response:
    result = replay_record(record, name)
    episode = result.episode
    fields = {name: getattr(episode, name) for name in episode.__slots__}
    reply = {
        "verified": result.verified,
        "problem": result.problem,
        "analysis": result.analysis,
        "episode": fields | {"seed": str(episode.seed), "returns": episode.returns},
    }
    return Response(to_json(reply | more), media_type="application/json")


@router.get("/counters")
def counters(pool: PoolDep) -> Json:
    """How many episodes are stored and how they ended: in all, and by how they were `played`.

    The counts are `episodes`, `wins` (heists), `deals` and `walkaways`. `games` has them by game,
    with all `endings` by reason.
    """
    played = {kind: _counted(pool, kind) for kind in get_args(Played)}
    return _counted(pool, None) | {"played": played}


def _counted(pool: SessionPool, played: Played | None) -> Json:
    stored = pool.writer.store.endings(played)
    totals, games = Counter(episodes=0), {}
    for name in sorted({*stored, *pool.registry.games}):
        endings, game = stored.get(name, {}), pool.registry.games.get(name)
        counted = game.counted_endings if game else {}
        counts = {counter: endings.get(reason, 0) for counter, reason in counted.items()}
        counts["episodes"] = sum(endings.values())
        totals.update(counts)
        games[name] = {**counts, "endings": endings}
    return {**totals, "games": games}


def _found(value: T | None) -> T:
    if value is None:
        raise RefusalError(404, "There is no such episode. Only finished ones are stored.")
    return value
