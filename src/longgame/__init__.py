"""Long-horizon games with rewards you can trust, and a ladder that ranks agents on them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from longgame.core import AnyGame

__all__ = ["make"]


def make(name: str, /, **options: object) -> "AnyGame":
    """Return the installed game called `name`, with its options set."""
    # Imported here so that `longgame --help` loads none of it.
    from longgame.games import game_class

    return game_class(name)(**options)
