"""What an evaluator is asked, and what it answers. Neither knows of any database."""

import traceback
from importlib.metadata import version
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from longgame.board.models import Score
from longgame.core import LonggameError
from longgame.core.text import printable

_Words = Annotated[str, BeforeValidator(printable)]
"""They may quote an archive, and must be fit for a log, and for PostgreSQL, which takes no NUL."""


class _Message(BaseModel):
    # They may hold secret seeds and scores, which no error's text may show.
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class ScoringJob(_Message):
    sha256: str
    banks: list[str] = Field(repr=False)
    worlds: int
    rules_version: int
    is_secret: bool


class Scored(_Message):
    score: Score
    xp: list[int]
    """Of each game, bank by bank."""


class Refused(_Message):
    """The entry's own failing, for its entrant to read."""

    reason: _Words


class Fault(_Message):
    """The evaluator's failing, for the organiser to read. The entry is tried again."""

    fault: _Words

    @classmethod
    def of(cls, error: Exception, *, is_secret: bool) -> "Fault":
        """A stranger's message might quote a secret, so only its kind and place are kept then."""
        if isinstance(error, LonggameError):
            return cls(fault=str(error))
        place = traceback.extract_tb(error.__traceback__)[-1]
        what = type(error).__name__ if is_secret else repr(error)
        return cls(fault=f"{what} in {place.filename}, line {place.lineno}.")


Verdict = Scored | Refused | Fault


def this_evaluator() -> str:
    return f"longgame {version('longgame')}"
