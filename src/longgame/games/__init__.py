"""The games, one folder each. Ours and strangers' alike are found by entry point."""

from functools import cache
from importlib.metadata import entry_points

from longgame.core import AnyGame, Game, UsageError
from longgame.core.errors import require_known

ENTRY_POINT_GROUP = "longgame.games"


def game_names() -> list[str]:
    """The names of the installed games. None of them is imported."""
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


@cache
def game_class(name: str) -> type[AnyGame]:
    """Import the installed game called `name`."""
    require_known("game", name, game_names())
    entry = entry_points(group=ENTRY_POINT_GROUP)[name]
    try:
        found = entry.load()
    except Exception as error:
        raise UsageError(f"The game '{name}' ({entry.value}) failed to load: {error!r}") from error
    if not (isinstance(found, type) and issubclass(found, Game)):
        raise UsageError(f"The game '{name}' ({entry.value}) is not a subclass of Game.")
    return found
