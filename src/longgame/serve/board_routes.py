"""The routes of competitions. All but the upload only read, each in a thread of its own."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Header, Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import Engine

from longgame.board import competitions, standings
from longgame.board.models import Board, Competition, Competitions, Stage, Submission, Submissions
from longgame.board.sheet import as_csv
from longgame.board.submissions import Sender
from longgame.core.numbers import AS_MEANT
from longgame.serve.settings import Limits
from longgame.serve.uploads import Uploads

ZIP_TYPE, CSV_TYPE = "application/zip", "text/csv"

router = APIRouter(prefix="/api/competitions", tags=["Competitions"])


def add_competitions(app: FastAPI, engine: Engine, limits: Limits) -> None:
    app.state.engine, app.state.uploads = engine, Uploads(limits)
    app.include_router(router)


async def _engine(request: Request) -> Engine:
    engine: Engine = request.app.state.engine
    return engine


Database = Annotated[Engine, Depends(_engine)]
Id = Annotated[str, Path(alias="id")]


async def _sender(
    request: Request,
    engine: Database,
    competition: Id,
    token: Annotated[str, Header(alias="Entrant-Token")],
) -> Sender:
    return Sender(engine, competition, token, request.app.state.uploads.limits.entries_per_hour)


AsEntrant = Annotated[Sender, Depends(_sender)]


@router.get("")
def list_competitions(engine: Database) -> Competitions:
    """Every competition, the last to open first."""
    return Competitions(now=datetime.now(UTC), competitions=competitions.list_competitions(engine))


@router.get("/{id}")
def get_competition(competition: Id, engine: Database) -> Competition:
    return competitions.read_competition(engine, competition)


@router.get("/{id}/board")
def get_board(
    competition: Id,
    engine: Database,
    stage: Stage | None = None,
    limit: Annotated[int | None, Query(ge=0, lt=2**31), AS_MEANT] = None,
) -> Board:
    """By default the final board if it is published, and otherwise the public one."""
    return standings.read_board(engine, competition, stage, limit)


@router.get(
    "/{id}/board.csv", response_class=Response, responses={200: {"content": {CSV_TYPE: {}}}}
)
def download_board(competition: Id, engine: Database, stage: Stage | None = None) -> Response:
    board = standings.read_board(engine, competition, stage)
    return Response(as_csv(board), 200, _saved_as(f"{competition}-{board.stage}.csv"), CSV_TYPE)


@router.post(
    "/{id}/submissions",
    status_code=201,
    responses={200: {"model": Submission, "description": "You have sent this file before."}},
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {ZIP_TYPE: {"schema": {"type": "string", "format": "binary"}}},
        }
    },
)
async def submit(request: Request, response: Response, sender: AsEntrant) -> Submission:
    """The body is the archive. The reply comes once it is stored and queued."""
    uploads: Uploads = request.app.state.uploads
    submission, is_new = await uploads.take(request, sender)
    response.status_code = 201 if is_new else 200
    return submission


@router.get("/{id}/submissions")
def list_submissions(sender: AsEntrant) -> Submissions:
    """Your own, the oldest first."""
    return Submissions(submissions=sender.submissions())


@router.get("/{id}/submissions/{submission}")
def get_submission(submission: str, sender: AsEntrant) -> Submission:
    return sender.submission(submission)


@router.get(
    "/{id}/archives/{sha256}", response_class=Response, responses={200: {"content": {ZIP_TYPE: {}}}}
)
def download_archive(competition: Id, sha256: str, engine: Database) -> Response:
    """A ranked entry's archive, once the final board is published."""
    parts = standings.published_archive(engine, competition, sha256)
    return StreamingResponse(parts, 200, _saved_as(f"{sha256}.zip"), ZIP_TYPE)


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
