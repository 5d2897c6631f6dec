"""A model competition: uploads, a live board, secret banks, and a result that anyone can check.

`organiser` and `worker` work on the database. `client` and `verifying` need only HTTP.
"""

from longgame.board.errors import BoardError

__all__ = ["BoardError"]
