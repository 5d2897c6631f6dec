"""All that a competition tells the world, as the server sends it and clients read it."""

import hashlib
from collections.abc import Iterable
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

from longgame.core import UsageError

BOARD_VERSION = 1
OBJECTIVE = "XP"
MARKS = {"random": 27.0, "public_reference": 181.0}
"""The XP of random play, and of the public competition's reference network."""

Stage = Literal["public", "final"]
Phase = Literal["upcoming", "open", "ended", "closing", "final"]
Status = Literal["queued", "scored", "refused"]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Reveal(_Model):
    seeds: list[str]
    salt: str


class Competition(_Model):
    id: str
    title: str
    prize: str
    phase: Phase
    """`ended` is past the closing time. `closing` lasts from the organiser's close until every
    valid entry is scored on the secret banks."""
    now: AwareDatetime
    """The server's clock, by which uploads are taken or refused."""
    opens_at: AwareDatetime
    closes_at: AwareDatetime
    closed_at: AwareDatetime | None
    published_at: AwareDatetime | None
    evaluator: str
    """The release that opened it."""
    rules_version: int
    """Of Loot Survivor. No worker with other rules scores an entry."""
    worlds: int
    """In each bank."""
    public_banks: list[str]
    commitment: str
    reveal: Reveal | None
    """The secret banks and the salt, once the phase is `final`."""
    entries: int
    """Every submission, refused ones too."""
    entrants: int
    """Those who have sent one."""
    waiting: int
    """The entries that are still to be scored."""


class Competitions(_Model):
    now: AwareDatetime
    competitions: list[Competition]


class Score(_Model):
    mean_xp: float
    low: float
    high: float
    """The 95% interval of the mean."""
    per_seed: dict[str, float]
    """Each bank's mean."""
    evaluator: str
    """The release that scored it."""


class Result(_Model):
    status: Status
    reason: str | None
    """Why it was refused, or why it waits for a retry."""
    score: Score | None


class Submission(Result):
    """An entry as its entrant sees it. Its own result is that of the public banks."""

    id: str
    entrant: str
    sha256: str
    submitted_at: AwareDatetime
    final: Result | None
    """On the secret banks, once they are published."""


class Submissions(_Model):
    submissions: list[Submission]


class Record(_Model):
    """An entry that beat all that were submitted before it."""

    submission: str
    entrant: str
    submitted_at: AwareDatetime
    mean_xp: float


class Row(Score):
    rank: int
    submission: str
    entrant: str
    submitted_at: AwareDatetime
    sha256: str
    tied_with_leader: bool
    """The 95% interval of its difference from rank 1, world by world, includes 0.

    It is not corrected for the number of entries, and is false for the leader.
    """
    public_xp: float | None
    """On a final board, its mean on the public banks."""


class Board(_Model):
    version: int
    competition: Competition
    stage: Stage
    banks: list[str]
    marks: dict[str, float]
    """The XP of `random` play, and of the 2026 competition's `public_reference` network."""
    ranked: int
    """How many rows there are, whatever the `limit`."""
    records: list[Record]
    rows: list[Row]

    def row(self, rank: int) -> Row:
        if not 1 <= rank <= len(self.rows):
            raise UsageError(f"The board has no rank {rank}. Its rows: {len(self.rows):,}.")
        return self.rows[rank - 1]


def commitment_of(seeds: Iterable[int], salt: str) -> str:
    """The promise of which banks will decide the result, made as in the 2026 competition.

    The seeds are in scoring order, and the salt is as it is written.
    """
    return hashlib.sha256(
        f"{','.join(map(str, seeds))}|{salt}".encode(errors="surrogatepass")
    ).hexdigest()
