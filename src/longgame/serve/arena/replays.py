"""Episodes that are files in the operator's folder of runs, such as those that a ladder kept."""

from typing import Annotated

from fastapi import Query, Response

from longgame.core import RecordError
from longgame.core.episode import Json
from longgame.match.record import parse_record, read_record
from longgame.serve.arena.result_index import EpisodeHeader, IndexEntry, choose
from longgame.serve.arena.site import AnyPagesDep, SiteDep, new_router
from longgame.serve.episode_routes import replay_reply
from longgame.serve.http_errors import RefusalError

PAGE_SIZE = 25

router = new_router()


@router.get("/games/{game}/records")
def list_records(pages: AnyPagesDep, site: SiteDep, skip: Annotated[int, Query(ge=0)] = 0) -> Json:
    entries, end = site.results.episodes(pages.name), skip + PAGE_SIZE
    return {
        "records": [_summary(entry) for entry in entries[skip:end]],
        "next": end if end < len(entries) else None,
    }


@router.get("/games/{game}/record")
def record(pages: AnyPagesDep, site: SiteDep, name: str) -> Response:
    entry = choose(site.results.episodes(pages.name), name)
    assert entry is not None
    return replay_reply(_bytes(entry), entry.name)


def _bytes(entry: IndexEntry[EpisodeHeader]) -> bytes:
    try:
        return read_record(entry.path)
    except RecordError:
        # The error's own text holds a path of this machine.
        raise RefusalError(404, f"{entry.name} is missing, or too large to read.") from None


def _summary(entry: IndexEntry[EpisodeHeader]) -> Json:
    """With the fields that it shares with a stored episode's, unless it is damaged."""
    names = {"id": entry.id, "name": entry.name}
    try:
        episode, _ = parse_record(_bytes(entry), entry.name)
    except (RecordError, RefusalError):
        return names
    outcome, returns = episode.outcome, episode.returns
    seats = {
        seat: {
            "agent": player.spec,
            "oracle": player.oracle,
            "return": returns[seat],
            "objective": outcome and outcome.objectives.get(seat),
        }
        for seat, player in episode.agents.items()
    }
    reason = outcome.reason if outcome else "unfinished"
    return names | {
        "task": episode.task,
        "turns": len(episode.turns),
        "reason": reason,
        "seats": seats,
    }
