"""Episodes that are files in the operator's folder of runs, such as those that a ladder kept."""

from pathlib import Path
from typing import Annotated

from fastapi import Depends, Query, Response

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


def file_record(pages: AnyPagesDep, site: SiteDep, name: str) -> bytes:
    entry = choose(site.results.episodes(pages.name), name)
    assert entry is not None
    return read_for_visitors(entry.path, entry.name)


@router.get("/games/{game}/record")
def episode(record: Annotated[bytes, Depends(file_record)], name: str) -> Response:
    return replay_reply(record, name.partition("/")[2])


def read_for_visitors(path: Path, name: str) -> bytes:
    try:
        return read_record(path)
    except RecordError:
        # The error's own text holds a path of this machine.
        raise RefusalError(404, f"{name} is missing, or too large to read.") from None


def _summary(entry: IndexEntry[EpisodeHeader]) -> Json:
    """With the fields that it shares with a stored episode's, unless it is damaged."""
    names = {"id": entry.id, "name": entry.name}
    try:
        episode, _ = parse_record(read_for_visitors(entry.path, entry.name), entry.name)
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
