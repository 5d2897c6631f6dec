"""A board as CSV."""

import csv
import io
import re

from longgame.board.models import Board

# A spreadsheet takes a cell that begins with anything but a letter for a formula, a number or a
# date if it can. Where it splits at semicolons, a cell begins after each of those too.
_NOT_PLAIN_TEXT = re.compile(r"^(?![^\W\d_])|(?<=;)(?=[\s\"]*[=+\-@])")


def as_csv(board: Board) -> str:
    records = {record.submission for record in board.records}
    means = ["rank", "entrant", "mean_xp", "low", "high", "tied_with_leader", "set_record"]
    facts = ["submitted_at", "sha256", "submission", "evaluator"]
    banks = [f"bank_{bank}" for bank in board.banks]
    columns = [*means, *banks, *(["public_xp"] if board.stage == "final" else []), *facts]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore")
    writer.writeheader()
    for row in board.rows:
        writer.writerow(
            row.model_dump(mode="json")
            | {f"bank_{bank}": mean for bank, mean in row.per_seed.items()}
            | {key: _NOT_PLAIN_TEXT.sub("'", getattr(row, key)) for key in ("entrant", "evaluator")}
            | {"set_record": row.submission in records}
        )
    return text.getvalue()
