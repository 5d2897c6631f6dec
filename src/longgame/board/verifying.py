"""Checking a competition's result without trusting whoever ran it."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Literal

from longgame import entries
from longgame.board.jobs import Fault, Refused, ScoringJob
from longgame.board.models import Board, Score, commitment_of
from longgame.board.scoring import evaluate
from longgame.core import UsageError
from longgame.core.errors import quote
from longgame.core.seeds import read_seed
from longgame.entries import DECIMALS, Progress, read_banks

TOLERANCE = 0.25
"""In XP. Another processor rounds otherwise, which can flip a rare choice and so change a game."""
ROUNDING = 2 * 10.0**-DECIMALS


@dataclass(frozen=True)
class BoardCheck:
    id: str
    status: Literal["pass", "fail", "skip"]
    detail: str


def check_commitment(seeds: Sequence[int | str], salt: str, commitment: str) -> BoardCheck:
    found = commitment_of([read_seed(seed) for seed in seeds], salt)
    if found == _read_digest(commitment):
        return BoardCheck("commitment", "pass", f"The seeds and the salt give {found}.")
    return _failed("commitment", f"The seeds and the salt give {found}, not {commitment}.")


def verify(
    board: Board,
    archives: Sequence[Path | str | bytes] = (),
    *,
    commitment: str | None = None,
    tolerance: float = TOLERANCE,
    threads: int | None = None,
    progress: Progress | None = None,
) -> list[BoardCheck]:
    """Check a board's commitment and its ranking, and score each of `archives` again.

    `commitment` is the one that you noted before the close. Without it, the board's own is taken.
    """
    if not tolerance >= 0:
        raise UsageError(f"The tolerance must be 0 or more, not {tolerance}.")
    read_banks(board.banks, board.competition.worlds)
    contents = [
        each if isinstance(each, bytes) else Path(entries.check(each).file).read_bytes()
        for each in archives
    ]
    return [
        _check_promise(board, commitment),
        _check_ranking(board),
        *(_check_score(board, data, tolerance, threads, progress) for data in contents),
    ]


def _failed(check: str, detail: str) -> BoardCheck:
    return BoardCheck(check, "fail", detail)


def _read_digest(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", digest := text.strip().lower()):
        raise UsageError(f"A commitment is 64 hexadecimal digits, not {quote(text)}.")
    return digest


def _check_promise(board: Board, noted: str | None) -> BoardCheck:
    stated, reveal = board.competition.commitment, board.competition.reveal
    if noted is not None and _read_digest(noted) != stated:
        return _failed("commitment", f"The board now states another commitment, {stated}.")
    if reveal is None:
        detail = f"The seeds and the salt are not published yet. Note the commitment, {stated}."
        return BoardCheck("commitment", "fail" if board.stage == "final" else "skip", detail)
    if board.stage == "final" and board.banks != reveal.seeds:
        return _failed("commitment", "The final board's banks are not the revealed seeds.")
    check = check_commitment(reveal.seeds, reveal.salt, stated)
    if noted is None and check.status == "pass":
        return replace(check, detail=f"{check.detail} Compare it with the one that you noted.")
    return check


def _check_ranking(board: Board) -> BoardCheck:
    for rank, row in enumerate(board.rows, 1):
        if row.rank != rank:
            return _failed("ranking", f"Row {rank:,} has the rank {row.rank:,}.")
        if set(row.per_seed) != set(board.banks):
            return _failed("ranking", f"Rank {rank:,} was scored on other banks.")
        if abs(fmean(row.per_seed.values()) - row.mean_xp) > ROUNDING:
            return _failed("ranking", f"Rank {rank:,} has not the mean of its banks.")
    for above, below in pairwise(board.rows):
        if (-below.mean_xp, below.submitted_at) < (-above.mean_xp, above.submitted_at):
            return _failed("ranking", f"Rank {below.rank:,} belongs above the one before.")
    detail = f"The {board.stage} board's rows are in order, each with the mean of its banks"
    return BoardCheck("ranking", "pass", f"{detail}: {len(board.rows):,} of {board.ranked:,}.")


def _check_score(
    board: Board, archive: bytes, tolerance: float, threads: int | None, progress: Progress | None
) -> BoardCheck:
    sha256, competition = hashlib.sha256(archive).hexdigest(), board.competition
    rows = [row for row in board.rows if row.sha256 == sha256]
    if not rows:
        return _failed("score", f"No row of the {board.stage} board has the SHA-256 {sha256}.")
    job = ScoringJob(
        sha256=sha256,
        banks=board.banks,
        worlds=competition.worlds,
        rules_version=competition.rules_version,
        is_secret=False,
    )
    entry, verdict = f"Rank {rows[0].rank:,}", evaluate(job, archive, threads, progress)
    if isinstance(verdict, Fault):
        return _failed("score", f"{entry} cannot be scored here. {verdict.fault}")
    if isinstance(verdict, Refused):
        return _failed("score", f"{entry} is refused here. {verdict.reason}")
    gap = max(_widest_gap(verdict.score, row) for row in rows)
    return BoardCheck(
        "score",
        "pass" if gap <= tolerance else "fail",
        f"{entry} scores {verdict.score.mean_xp:.4f} here and {rows[0].mean_xp:.4f} on the board. "
        f"Its figures differ by at most {gap:.4f} XP, and the tolerance is {tolerance:g}.",
    )


def _widest_gap(ours: Score, theirs: Score) -> float:
    banks = [(mean, theirs.per_seed.get(bank, 0)) for bank, mean in ours.per_seed.items()]
    pairs = [(ours.mean_xp, theirs.mean_xp), (ours.low, theirs.low), (ours.high, theirs.high)]
    return max(abs(one - other) for one, other in pairs + banks)
