"""What a competition's page needs beyond the public routes."""

from typing import Literal

from fastapi import Response

from longgame.board.models import OBJECTIVE, Stage
from longgame.board.standings import read_board
from longgame.board.submissions import Sender
from longgame.serve.arena.site import chart_reply, new_router
from longgame.serve.board_routes import Database, Id

router = new_router()


@router.get("/games/competitions/limits")
async def limits() -> dict[str, int]:
    """A server cuts off an upload that is too large, and a browser may not hear why."""
    return {"archive_bytes": Sender.max_bytes}


@router.get("/games/competitions/{id}/record.{suffix}")
def record(
    competition: Id, engine: Database, suffix: Literal["json", "png"], stage: Stage | None = None
) -> Response:
    from longgame.charts.arena import record_chart

    board = read_board(engine, competition, stage, 0)
    terms = board.competition
    records = [
        {"entrant": each.entrant, "time": each.submitted_at.isoformat(), "mean": each.mean_xp}
        for each in board.records
    ]
    end = min(terms.closes_at, terms.closed_at or terms.now)
    span = terms.opens_at.isoformat(), (end if records else terms.closes_at).isoformat()
    return chart_reply(record_chart(records, board.marks, span, OBJECTIVE), suffix)
