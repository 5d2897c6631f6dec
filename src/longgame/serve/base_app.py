"""A FastAPI application that works offline, tells no third party, and refuses plainly."""

import logging
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline

from longgame.board.errors import BoardError, TokenError, TooManyError, UnknownError
from longgame.core import UsageError
from longgame.serve.http_errors import DATABASE_DOWN, RefusalError, explain_faults
from longgame.store import StoreError

_BOARD_STATUSES = {TokenError: 403, UnknownError: 404}
_log = logging.getLogger(__name__)


def new_app(title: str, description: str, version: str, **more: Any) -> FastAPI:
    app = FastAPIOffline(
        title=title,
        description=description,
        version=version,
        redoc_url=None,
        # Swagger's page would otherwise send the API's address to its online validator.
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        **more,
    )
    for kind in (
        RefusalError,
        RequestValidationError,
        BoardError,
        UsageError,
        StoreError,
        Exception,
    ):
        app.add_exception_handler(kind, _answer)
    return app


async def _answer(request: Request, error: Exception) -> JSONResponse:
    return as_refusal(error).response()


def as_refusal(error: Exception) -> RefusalError:
    match error:
        case RefusalError():
            refusal = error
        case RequestValidationError():
            refusal = RefusalError(422, explain_faults(error.errors()))
        case TooManyError():
            refusal = RefusalError(429, str(error), error.wait_seconds)
        case BoardError():
            refusal = RefusalError(_BOARD_STATUSES.get(type(error), 409), str(error))
        case UsageError():
            refusal = RefusalError(422, str(error))
        case StoreError():
            _log.error("%s", error)
            refusal = RefusalError(503, DATABASE_DOWN)
        case _:
            refusal = RefusalError(500, "The server failed, and its log says why.")
    return refusal
