"""Reading a board's JSON, from a server or from a file that someone kept."""

import json
from pathlib import Path

from pydantic import ValidationError

from longgame.board.errors import BoardError
from longgame.board.models import BOARD_VERSION, Board
from longgame.core.errors import first_fault
from longgame.core.files import read_within
from longgame.core.text import as_saved

MAX_BOARD_BYTES = 64 * 2**20


def load_board(path: Path | str) -> Board:
    return parse_board(read_within(path, MAX_BOARD_BYTES, BoardError), str(path))


def parse_board(data: bytes, source: str) -> Board:
    try:
        fields = json.loads(as_saved(data, source, BoardError))
    except (ValueError, RecursionError) as error:
        raise BoardError(f"{source} is not a board's JSON: {error}.") from None
    version = fields.get("version") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > BOARD_VERSION:
        raise BoardError(
            f"{source} is a board of version {version}, from a newer Longgame. "
            f"This one reads up to {BOARD_VERSION}."
        )
    try:
        return Board.model_validate(fields)
    except ValidationError as error:
        raise BoardError(f"{source} is not a board: {first_fault(error)}.") from None
