"""Where a ladder keeps the episodes that were costly to play."""

import hashlib
import json
import logging
import re
import sys
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from longgame.agents import Live
from longgame.core import AnyPlayable, Episode, RecordError, UsageError
from longgame.core.agent import Costly
from longgame.core.episode import Json
from longgame.core.files import FileKind, Saves
from longgame.core.specs import import_object, module_in
from longgame.match import read_episode, write_episode

RESULT_FILE = "ladder.json"
LADDER = FileKind.json_with("a ladder", "game", "rules_version", "opponents", "rows")
LABEL_LENGTH = 40

_log = logging.getLogger(__name__)


class EpisodeCache:
    """Without a folder from the user, episodes are kept only until their ladder is whole."""

    def __init__(self, out: Path | str | None, *, is_needed: bool) -> None:
        if out is not None and not str(out).strip():
            raise UsageError("The ladder's folder has no name.")
        self._is_kept = out is not None
        self._root = user_state_path("longgame") / "ladders" if out is None else Path(out)
        self._used: list[Path] = []
        self.resumed = 0
        self.saves = Saves()
        if is_needed or self._is_kept:
            LADDER.require_writable(self._root / RESULT_FILE)

    def folder_for(
        self,
        game: AnyPlayable,
        task: str,
        seat: str,
        specs: Mapping[str, str],
        costs: Mapping[str, Costly],
    ) -> Path:
        """Its name holds all that decides an episode but the seed, so no stale one is found."""
        # Nothing tells one lambda from the next, so its episodes are never found again.
        players: Json = {
            at: uuid.uuid4().hex if isinstance(s, Live) else s for at, s in specs.items()
        }
        players |= {at: [s, stamp] for at, s in specs.items() if (stamp := _source_of(s))}
        players |= {at: cost.identity for at, cost in costs.items()}
        options = game.options.model_dump(mode="json")
        facts = json.dumps(
            [game.name + _source_of(game.name), game.rules_version, options, task, players]
        )
        digest = hashlib.sha256(facts.encode()).hexdigest()[:16]
        return self._root / _label(task) / f"{_label(re.split('[@,]', specs[seat])[0])}-{digest}"

    def find(self, folder: Path, seed: int) -> Episode | None:
        path = _path(folder, seed)
        self._used.append(path)
        if not path.exists():
            return None
        try:
            episode = read_episode(path)
            if episode.outcome is None or episode.seed != seed:
                raise RecordError(f"{path} is not a finished episode of that seed.")
        except RecordError as error:
            raise RecordError(f"{error} Delete the file to play it again.") from None
        self.resumed += 1
        return episode

    def keep(self, folder: Path, episode: Episode) -> None:
        """A full disk does not stop the ladder, since what was paid for is still counted."""
        before = self.saves.failure
        with self.saves.attempt():
            write_episode(episode, _path(folder, episode.seed))
        if self.saves.failure is not before:
            _log.warning("%s The ladder goes on, but could not resume.", self.saves.failure)

    def place(self, *, is_whole: bool) -> str | None:
        """Where the episodes will be once the cache is closed."""
        return str(self._root) if self._is_kept or (self._used and not is_whole) else None

    def close(self, result: Json, *, is_whole: bool) -> None:
        if self._is_kept:
            text = json.dumps(result, indent=2) + "\n"
            with self.saves.attempt():
                LADDER.write(self._root / RESULT_FILE, text.encode())
        elif is_whole:
            # What could not be kept would have been deleted now.
            self.saves.failure = None
            for path in self._used:
                with suppress(OSError):
                    path.unlink()
            for folder in {path.parent for path in self._used}:
                with suppress(OSError):
                    folder.rmdir()
                    folder.parent.rmdir()


def _source_of(spec: str) -> str:
    """A digest of the module that a `py:` spec names, so that an edit to it is noticed."""
    if not spec.startswith("py:"):
        return ""
    with suppress(UsageError):
        import_object(spec, "it", "")
    file = getattr(sys.modules.get(module_in(spec)), "__file__", None)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if file else uuid.uuid4().hex


def _path(folder: Path, seed: int) -> Path:
    return folder / f"{seed}.jsonl"


def _label(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text, flags=re.A)[:LABEL_LENGTH].strip("-.") or "unnamed"
