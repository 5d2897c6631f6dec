"""Stored episodes: a record, a folder of them, or the server's database."""

import os
from collections.abc import Iterator
from pathlib import Path

from longgame.core import AnyPlayable, Episode, RecordError, UsageError
from longgame.core.files import FileKind, expand_home, require_possible
from longgame.envs import is_external
from longgame.games import game_class, game_names
from longgame.match import read_episode
from longgame.match.record import FORMAT, parse_record

PAGE = 200
_SQLITE = FileKind.starting_with("a database", rb"SQLite format 3\0")
_DATABASES = ("sqlite:", "postgres:", "postgresql:", "postgresql+")


def is_stored(source: object, *, has_agent: bool) -> bool:
    """A name of both a game and a folder means the game only if an agent is to play it."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    if source in game_names():
        return Path(source).exists() and not has_agent
    return source.startswith(_DATABASES) or not is_external(source) or os.path.lexists(source)


def stored_episodes(source: str) -> Iterator[Episode]:
    if (name := source.removeprefix("sqlite:///")).startswith(_DATABASES):
        return _in_database(source)
    require_possible(path := expand_home(name))
    if not name.strip() or not path.exists():
        raise UsageError(f"'{name}' is no file, folder or game. Games: {', '.join(game_names())}.")
    if path.is_dir():
        return map(read_episode, filter(_is_record, sorted(path.rglob("*.jsonl"))))
    if path.is_file() and _SQLITE.recognises(path):
        return _in_database(str(path))
    return iter([read_episode(path)])


def rules_of(episode: Episode) -> AnyPlayable:
    if is_external(episode.game):
        # To load it would be to run whatever code, or call whatever server, the file names.
        raise RecordError(
            "An environment is never loaded from a record, so only a model's own chat can be "
            "taken from one. Give the environment as the source, to play it afresh."
        )
    return game_class(episode.game)(**episode.options)


def _is_record(path: Path) -> bool:
    """Folders hold other JSON Lines too. A damaged record is one, and is refused when read."""
    with path.open("rb") as file:
        return FORMAT.encode() in file.read(200).replace(b"\0", b"")


def _in_database(location: str) -> Iterator[Episode]:
    from longgame.store import EpisodeStore, open_database

    store, before = EpisodeStore(open_database(location)), None
    try:
        while True:
            summaries, before = store.page(PAGE, before=before)
            for summary in summaries:
                yield parse_record(store.record(summary.id) or b"", f"Episode {summary.id}")[0]
            if before is None:
                return
    finally:
        store.engine.dispose()
