"""The audit page: a recorded report, or a quick one that is made now, and its episodes."""

import json
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Response
from starlette.concurrency import run_in_threadpool

from longgame.audit import audit
from longgame.core import AnyGame, RecordError
from longgame.serve.arena.game_pages import GamePages
from longgame.serve.arena.replays import read_for_visitors
from longgame.serve.arena.result_index import AuditRecord, IndexEntry, choose
from longgame.serve.arena.site import AnyPagesDep, SiteDep, new_router
from longgame.serve.episode_routes import replay_reply
from longgame.serve.http_errors import RefusalError

FRESH = "fresh"
MISSING = "That episode of the audit is missing, or cannot be read."
TRANSCRIPT = b'{"format": "longgame-openenv-transcript"'
QUICK_EPISODES, QUICK_STEPS, QUICK_SECONDS = 80, 10_000, 30

router = new_router()


@dataclass(frozen=True)
class AuditView:
    entries: list[IndexEntry[AuditRecord]]
    entry: IndexEntry[AuditRecord] | None
    record: AuditRecord | None
    episodes: dict[str, bytes]
    """Those of an audit that was made now. A recorded one has them in its folder."""


async def _shown(pages: AnyPagesDep, site: SiteDep, source: str | None = None) -> AuditView:
    entries = await run_in_threadpool(site.results.audits, pages.name)
    if source == FRESH and isinstance(pages, GamePages):
        return AuditView(entries, None, *await site.jobs.result(_quick_audit, pages.game))
    entry = choose(entries, source)
    return AuditView(entries, entry, entry.content if entry else None, {})


ViewDep = Annotated[AuditView, Depends(_shown)]


def _quick_audit(game: AnyGame) -> tuple[AuditRecord, dict[str, bytes]]:
    result = audit(
        game,
        tasks=list(game.tasks)[:1],
        seat=game.seats[0],
        episodes=QUICK_EPISODES,
        steps=QUICK_STEPS,
        seconds=QUICK_SECONDS,
    )
    files = {f"episodes/{name}": file for c in result.checks for name, file in c.episodes.items()}
    return AuditRecord.model_validate(result.to_json()), files


@router.get("/games/{game}/audit")
async def page(pages: AnyPagesDep, site: SiteDep, shown: ViewDep) -> Response:
    return site.page(pages, "audit", shown=shown)


def audit_record(shown: ViewDep, file: str) -> bytes:
    if not shown.record or all(file not in check.episodes for check in shown.record.checks):
        raise RefusalError(404, MISSING)
    if shown.entry is None:
        return shown.episodes[file]
    path = shown.entry.path / "episodes" / file.rpartition("/")[2]
    return read_for_visitors(path, "That episode of the audit")


@router.get("/games/{game}/audit/episode")
def episode(data: Annotated[bytes, Depends(audit_record)], file: str) -> Response:
    try:
        if not data.startswith(TRANSCRIPT):
            return replay_reply(data, file)
        # A server under audit may have sent numbers that JSON does not allow.
        exchanges = [json.loads(line, parse_constant=str) for line in data.splitlines()[1:]]
        return Response(json.dumps({"exchanges": exchanges}), media_type="application/json")
    except (RecordError, ValueError, RecursionError):
        raise RefusalError(404, MISSING) from None
